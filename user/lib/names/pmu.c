// SPDX-License-Identifier: LGPL-2.1-or-later
/* Events that a PMU describes in sysfs: by the fields under format/, or the names under events/. */
#include <stdio.h>

#include "pmu.h"

int lkp_add_pmu_terms(const struct lkp_spec *spec)
{
	char pmu[NAME_MAX + 1];
	int result = lkp_find_pmu(spec->name, pmu);

	if (result < 0)
		return lkp_fail_system(spec->error, -result, "read " LKP_PMUS);
	return result ? lkp_add_pmu_event(spec, pmu, NULL, spec->text) : 0;
}

struct alias_search {
	const struct lkp_spec *spec;
	int matches;
	int result;
};

static int count_alias(const struct dirent *pmu, void *context)
{
	struct alias_search *search = context;
	char terms[LKP_NAME_SIZE];

	search->matches += lkp_read_alias(pmu->d_name, search->spec->name, terms);
	return 0;
}

static int add_alias(const struct dirent *pmu, void *context)
{
	struct alias_search *search = context;
	const struct lkp_spec *spec = search->spec;
	char terms[LKP_NAME_SIZE], name[2 * LKP_NAME_SIZE];

	if (!lkp_read_alias(pmu->d_name, spec->name, terms))
		return 0;
	/* On a hybrid machine, the names must tell the PMUs' events apart. */
	snprintf(name, sizeof(name), "%s/%s/%s", pmu->d_name, spec->name, spec->suffix);
	search->result = lkp_add_pmu_event(spec, pmu->d_name, terms,
					   search->matches > 1 ? name : spec->text);
	return search->result < 0;
}

int lkp_add_pmu_alias(const struct lkp_spec *spec)
{
	struct alias_search search = { .spec = spec };
	int result = lkp_walk_directory(count_alias, &search, LKP_PMUS);

	if (search.matches)
		result = lkp_walk_directory(add_alias, &search, LKP_PMUS);
	return result < 0 ? lkp_fail_system(spec->error, -result, "read " LKP_PMUS) : search.result;
}

int lkp_fail_unknown_pmu(const struct lkp_spec *spec)
{
	struct lkp_nearest nearest = { .wanted = spec->name };

	lkp_walk_directory(lkp_consider_entry, &nearest, LKP_PMUS);
	lkp_list_generic(KINPERF_KIND_SOFTWARE, lkp_consider_name, &nearest);
	lkp_list_generic(KINPERF_KIND_HARDWARE, lkp_consider_name, &nearest);
	return lkp_fail(spec->error, EINVAL,
			"unknown PMU or event '%.128s'; %s" LKP_PMUS " has this machine's PMUs",
			spec->name, lkp_ask_nearest(&nearest).text);
}

struct listing {
	kinperf_name_fn *visit;
	void *context;
	const char *pmu;
};

static int list_alias(const struct dirent *alias, void *context)
{
	const struct listing *listing = context;
	char name[2 * LKP_NAME_SIZE];

	if (!lkp_is_alias_name(alias->d_name))
		return 0;
	snprintf(name, sizeof(name), "%s/%s/", listing->pmu, alias->d_name);
	return listing->visit(name, NULL, listing->context);
}

static int list_pmu(const struct dirent *pmu, void *context)
{
	struct listing *listing = context;

	listing->pmu = pmu->d_name;
	return lkp_walk_directory(list_alias, listing, LKP_PMUS "/%s/events", pmu->d_name);
}

int lkp_list_pmu_aliases(kinperf_name_fn *visit, void *context)
{
	struct listing listing = { .visit = visit, .context = context };

	return lkp_walk_directory(list_pmu, &listing, LKP_PMUS);
}
