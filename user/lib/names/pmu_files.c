// SPDX-License-Identifier: LGPL-2.1-or-later
/* The files in which sysfs describes a PMU. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmu.h"

struct search {
	const char *wanted;
	char found[NAME_MAX + 1];
};

static int match_entry(const struct dirent *entry, void *context)
{
	struct search *search = context;

	if (strcasecmp(entry->d_name, search->wanted) != 0)
		return 0;
	strcpy(search->found, entry->d_name);
	return 1;
}

int lkp_find_pmu(const char *name, char pmu[NAME_MAX + 1])
{
	struct search search = { .wanted = name };
	const int result = lkp_walk_directory(match_entry, &search, LKP_PMUS);

	strcpy(pmu, search.found);
	return result;
}

/* The name that the user typed never becomes part of a path. */
bool lkp_read_pmu_file(const char *pmu, const char *directory, const char *name,
		       char line[LKP_NAME_SIZE])
{
	struct search search = { .wanted = name };

	return lkp_walk_directory(match_entry, &search, LKP_PMUS "/%s/%s", pmu, directory) == 1 &&
	       !lkp_read_line(line, LKP_PMUS "/%s/%s/%s", pmu, directory, search.found);
}

/* Files such as NAME.scale and NAME.unit describe an alias, and are not one. */
bool lkp_is_alias_name(const char *name)
{
	static const char *const suffixes[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	const char *dot = strrchr(name, '.');

	for (size_t i = 0; dot && i < ARRAY_SIZE(suffixes); i++)
		if (!strcasecmp(dot, suffixes[i]))
			return false;
	return true;
}

bool lkp_read_alias(const char *pmu, const char *name, char terms[LKP_NAME_SIZE])
{
	return lkp_is_alias_name(name) && lkp_read_pmu_file(pmu, "events", name, terms);
}

int lkp_consider_entry(const struct dirent *entry, void *nearest)
{
	return lkp_is_alias_name(entry->d_name) ? lkp_consider_name(entry->d_name, NULL, nearest) :
						  0;
}

static bool read_alias_trait(const char *pmu, const char *alias, const char *trait,
			     char line[LKP_NAME_SIZE])
{
	char name[2 * LKP_NAME_SIZE];

	snprintf(name, sizeof(name), "%s.%s", alias, trait);
	return lkp_read_pmu_file(pmu, "events", name, line);
}

int lkp_read_scale(const struct lkp_spec *spec, const char *pmu, const char *alias,
		   struct lkp_scale *scale)
{
	char line[LKP_NAME_SIZE], *end;
	locale_t plain;

	if (read_alias_trait(pmu, alias, "unit", line))
		snprintf(scale->unit, sizeof(scale->unit), "%.*s", (int)sizeof(scale->unit) - 1,
			 line);
	if (!read_alias_trait(pmu, alias, "scale", line))
		return 0;
	/* The caller's locale may have a decimal comma. */
	plain = newlocale(LC_ALL_MASK, "C", NULL);
	if (!plain)
		return lkp_fail_system(spec->error, errno, "read an event's scale");
	scale->factor = strtod_l(line, &end, plain);
	freelocale(plain);
	if (!*end && isnormal(scale->factor) && scale->factor > 0)
		return 0;
	return lkp_fail(
		spec->error, EINVAL,
		"sysfs gives '%.128s' the scale '%.32s', which is no positive number; give the event by its terms",
		spec->text, line);
}
