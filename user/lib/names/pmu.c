// SPDX-License-Identifier: LGPL-2.1-or-later
/* Events that a PMU describes in sysfs: by the fields under format/, or the names under events/. */
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"

#define PMUS LKP_SYSFS "/bus/event_source/devices"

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

/* Whether the PMU has the file. The name that the user typed never becomes part of a path. */
static bool read_pmu_file(const char *pmu, const char *directory, const char *name,
			  char line[LKP_NAME_SIZE])
{
	struct search search = { .wanted = name };

	return lkp_walk_directory(match_entry, &search, PMUS "/%s/%s", pmu, directory) == 1 &&
	       !lkp_read_line(line, PMUS "/%s/%s/%s", pmu, directory, search.found);
}

/* Files such as NAME.scale and NAME.unit describe an alias, and are not one. */
static bool is_alias_name(const char *name)
{
	static const char *const suffixes[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	const char *dot = strrchr(name, '.');

	for (size_t i = 0; dot && i < ARRAY_SIZE(suffixes); i++)
		if (!strcasecmp(dot, suffixes[i]))
			return false;
	return true;
}

static bool read_alias(const char *pmu, const char *name, char terms[LKP_NAME_SIZE])
{
	return is_alias_name(name) && read_pmu_file(pmu, "events", name, terms);
}

/* An event in the making. */
struct encoding {
	const struct lkp_spec *spec;
	const char *pmu;
	struct kinperf_event event;
	char label[LKP_NAME_SIZE];
	struct lkp_scale scale;
};

static bool read_alias_trait(const char *pmu, const char *alias, const char *trait,
			     char line[LKP_NAME_SIZE])
{
	char name[2 * LKP_NAME_SIZE];

	snprintf(name, sizeof(name), "%s.%s", alias, trait);
	return read_pmu_file(pmu, "events", name, line);
}

static int apply_scale(struct encoding *encoding, const char *alias)
{
	struct lkp_scale *scale = &encoding->scale;
	char line[LKP_NAME_SIZE], *end;
	locale_t plain;

	if (read_alias_trait(encoding->pmu, alias, "unit", line))
		snprintf(scale->unit, sizeof(scale->unit), "%.*s", (int)sizeof(scale->unit) - 1,
			 line);
	if (!read_alias_trait(encoding->pmu, alias, "scale", line))
		return 0;
	/* The caller's locale may have a decimal comma. */
	plain = newlocale(LC_ALL_MASK, "C", NULL);
	if (!plain)
		return lkp_fail_system(encoding->spec->error, errno, "read an event's scale");
	scale->factor = strtod_l(line, &end, plain);
	freelocale(plain);
	if (!*end && isnormal(scale->factor) && scale->factor > 0)
		return 0;
	return lkp_fail(
		encoding->spec->error, EINVAL,
		"sysfs gives '%.128s' the scale '%.32s', which is no positive number; give the event by its terms",
		encoding->spec->text, line);
}

static __u64 *config_field(struct kinperf_event *event, const char *format)
{
	if (!strncmp(format, "config:", strlen("config:")))
		return &event->config;
	if (!strncmp(format, "config1:", strlen("config1:")))
		return &event->config1;
	return strncmp(format, "config2:", strlen("config2:")) ? NULL : &event->config2;
}

/* The bits of a format such as "config:0-7,32". */
static uint64_t format_mask(const char *format)
{
	char *at = strchr(format, ':');
	uint64_t mask = 0;

	do {
		unsigned long low = strtoul(at + 1, &at, 10);
		unsigned long high = *at == '-' ? strtoul(at + 1, &at, 10) : low;

		for (unsigned long bit = low; bit <= high && bit < 64; bit++)
			mask |= 1ULL << bit;
	} while (*at == ',');
	return mask;
}

static int apply_format(struct encoding *encoding, const struct lkp_term *term, const char *format)
{
	const struct lkp_spec *spec = encoding->spec;
	__u64 *field = config_field(&encoding->event, format);
	uint64_t value, mask;
	int result = lkp_term_number(spec, term, &value);

	if (result)
		return result;
	if (!field)
		return lkp_fail(
			spec->error, EOPNOTSUPP,
			"%.64s in '%.128s' is beyond config2, where kinperf's events end; remove it",
			term->key, spec->text);
	mask = format_mask(format);
	if (!term->value && __builtin_popcountll(mask) > 1)
		return lkp_fail(spec->error, EINVAL,
				"%.64s in '%.128s' needs a value; write %.64s=VALUE", term->key,
				spec->text, term->key);
	*field &= ~mask;
	for (uint64_t bits = mask; bits; bits &= bits - 1, value >>= 1)
		if (value & 1)
			*field |= bits & -bits;
	if (value)
		return lkp_fail(spec->error, EINVAL,
				"%.64s in '%.128s' is too large; use at most %llu", term->key,
				spec->text, (1ULL << __builtin_popcountll(mask)) - 1);
	return 1;
}

static int consider_entry(const struct dirent *entry, void *nearest)
{
	return is_alias_name(entry->d_name) ? lkp_consider_name(entry->d_name, NULL, nearest) : 0;
}

static int fail_unknown_term(const struct encoding *encoding, const char *key)
{
	struct lkp_nearest nearest = { .wanted = key };

	lkp_walk_directory(consider_entry, &nearest, PMUS "/%s/format", encoding->pmu);
	lkp_walk_directory(consider_entry, &nearest, PMUS "/%s/events", encoding->pmu);
	lkp_consider_name("config", "name", &nearest);
	lkp_consider_name("period", "freq", &nearest);
	return lkp_fail(encoding->spec->error, EINVAL,
			"unknown term '%.64s' in '%.128s'; %s" PMUS "/%s has the terms", key,
			encoding->spec->text, lkp_ask_nearest(&nearest).text, encoding->pmu);
}

/* As in cpu_atom/cycles/: the PMU's type goes into the top of the config. */
static bool apply_generic_name(struct encoding *encoding, const char *name)
{
	struct kinperf_event generic, *event = &encoding->event;
	char cpus[LKP_NAME_SIZE];

	if (!lkp_find_generic(name, &generic) || lkp_event_is_generic(event) ||
	    (generic.type != PERF_TYPE_HARDWARE && generic.type != PERF_TYPE_HW_CACHE))
		return false;
	if (!lkp_read_line(cpus, PMUS "/%s/cpus", encoding->pmu))
		generic.config |= (uint64_t)event->type << PERF_PMU_TYPE_SHIFT;
	else if (event->type != PERF_TYPE_RAW)
		return false;
	event->type = generic.type;
	event->config = generic.config;
	return true;
}

static int apply_term(struct encoding *encoding, const struct lkp_term *term)
{
	int result = lkp_apply_common_term(encoding->spec, term, &encoding->event, encoding->label);
	char format[LKP_NAME_SIZE];
	uint64_t raw;

	if (result)
		return result;
	if (read_pmu_file(encoding->pmu, "format", term->key, format))
		return apply_format(encoding, term, format);
	if (!term->value && lkp_parse_raw(term->key, &raw)) {
		encoding->event.config = raw;
		return 1;
	}
	if (!term->value && apply_generic_name(encoding, term->key))
		return 1;
	return fail_unknown_term(encoding, term->key);
}

/* An alias is written NAME or event=NAME. NULL for a term that cannot be one. */
static const char *alias_name(const struct lkp_term *term)
{
	uint64_t number;

	if (!term->value)
		return term->key;
	if (strcasecmp(term->key, "event") != 0 || lkp_parse_number(term->value, 10, &number))
		return NULL;
	return term->value;
}

static bool has_value(const char *terms, const char *key)
{
	struct lkp_term term;

	while (lkp_next_term(&terms, &term))
		if (!alias_name(&term) && !strcasecmp(term.key, key))
			return true;
	return false;
}

static int apply_alias(struct encoding *encoding, const char *name, const char *terms)
{
	const struct lkp_spec *spec = encoding->spec;
	int result = apply_scale(encoding, name);
	struct lkp_term term;

	while (result >= 0 && lkp_next_term(&terms, &term)) {
		if (has_value(spec->terms, term.key))
			continue;
		if (term.value && !strcmp(term.value, "?"))
			return lkp_fail(spec->error, EINVAL,
					"'%.128s' needs a parameter; add %.64s=VALUE", spec->text,
					term.key);
		result = apply_term(encoding, &term);
	}
	return result;
}

/* Terms apply in this order wherever they stand, so that each refines those before it. */
enum stage {
	WHOLE_CONFIGS,
	ALIASES,
	FIELDS
};

/* A term of the user's, with what sysfs says about it. */
struct staged_term {
	struct lkp_term term;
	enum stage stage;
	char alias[LKP_NAME_SIZE]; /* with ALIASES, its terms */
};

static enum stage stage_of(const char *pmu, const struct lkp_term *term, char alias[LKP_NAME_SIZE])
{
	const char *name = alias_name(term);
	char format[LKP_NAME_SIZE];
	uint64_t raw;

	if (!strncasecmp(term->key, "config", strlen("config")))
		return WHOLE_CONFIGS;
	if (!name || read_pmu_file(pmu, "format", name, format))
		return FIELDS;
	if (read_alias(pmu, name, alias))
		return ALIASES;
	return lkp_parse_raw(name, &raw) ? WHOLE_CONFIGS : FIELDS;
}

static int apply_stage(struct encoding *encoding, const struct staged_term *terms, size_t count,
		       enum stage stage)
{
	int result = 0;

	for (size_t i = 0; result >= 0 && i < count; i++)
		if (terms[i].stage == stage)
			result = stage == ALIASES ?
					 apply_alias(encoding, alias_name(&terms[i].term),
						     terms[i].alias) :
					 apply_term(encoding, &terms[i].term);
	return result;
}

/* @alias is NULL, or has the terms of the event's own name, which come before the user's aliases. */
static int apply_terms(struct encoding *encoding, const char *alias)
{
	const char *text = encoding->spec->terms;
	struct staged_term *terms;
	size_t count = 0, room = 1;
	int result;

	for (const char *at = text; *at; at++)
		room += *at == ',';
	terms = calloc(room, sizeof(*terms));
	if (!terms)
		return lkp_fail_system(encoding->spec->error, ENOMEM, "parse the events");
	for (; count < room && lkp_next_term(&text, &terms[count].term); count++)
		terms[count].stage =
			stage_of(encoding->pmu, &terms[count].term, terms[count].alias);

	result = apply_stage(encoding, terms, count, WHOLE_CONFIGS);
	if (result >= 0 && alias)
		result = apply_alias(encoding, encoding->spec->name, alias);
	if (result >= 0)
		result = apply_stage(encoding, terms, count, ALIASES);
	if (result >= 0)
		result = apply_stage(encoding, terms, count, FIELDS);
	free(terms);
	return result;
}

static int add_event(const struct lkp_spec *spec, const char *pmu, const char *alias,
		     const char *name)
{
	struct encoding encoding = { .spec = spec, .pmu = pmu };
	char line[LKP_NAME_SIZE];
	int result = lkp_read_line(line, PMUS "/%s/type", pmu);

	if (result)
		return lkp_fail_system(spec->error, -result, "read a PMU's type from sysfs");
	encoding.event.type = strtoul(line, NULL, 10);
	result = apply_terms(&encoding, alias);
	if (result >= 0)
		result = lkp_append(spec, encoding.event, name, encoding.label);
	if (result >= 0)
		spec->events->labels[spec->events->count - 1].scale = encoding.scale;
	return result;
}

int lkp_add_pmu_terms(const struct lkp_spec *spec)
{
	struct search pmu = { .wanted = spec->name };
	int result = lkp_walk_directory(match_entry, &pmu, PMUS);

	if (result < 0)
		return lkp_fail_system(spec->error, -result, "read " PMUS);
	return result ? add_event(spec, pmu.found, NULL, spec->text) : 0;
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

	search->matches += read_alias(pmu->d_name, search->spec->name, terms);
	return 0;
}

static int add_alias(const struct dirent *pmu, void *context)
{
	struct alias_search *search = context;
	const struct lkp_spec *spec = search->spec;
	char terms[LKP_NAME_SIZE], name[2 * LKP_NAME_SIZE];

	if (!read_alias(pmu->d_name, spec->name, terms))
		return 0;
	/* On a hybrid machine, the names must tell the PMUs' events apart. */
	snprintf(name, sizeof(name), "%s/%s/%s", pmu->d_name, spec->name, spec->suffix);
	search->result =
		add_event(spec, pmu->d_name, terms, search->matches > 1 ? name : spec->text);
	return search->result < 0;
}

int lkp_add_pmu_alias(const struct lkp_spec *spec)
{
	struct alias_search search = { .spec = spec };
	int result = lkp_walk_directory(count_alias, &search, PMUS);

	if (search.matches)
		result = lkp_walk_directory(add_alias, &search, PMUS);
	return result < 0 ? lkp_fail_system(spec->error, -result, "read " PMUS) : search.result;
}

int lkp_fail_unknown_pmu(const struct lkp_spec *spec)
{
	struct lkp_nearest nearest = { .wanted = spec->name };

	lkp_walk_directory(consider_entry, &nearest, PMUS);
	lkp_list_generic(KINPERF_KIND_SOFTWARE, lkp_consider_name, &nearest);
	lkp_list_generic(KINPERF_KIND_HARDWARE, lkp_consider_name, &nearest);
	return lkp_fail(spec->error, EINVAL,
			"unknown PMU or event '%.128s'; %s" PMUS " has this machine's PMUs",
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

	if (!is_alias_name(alias->d_name))
		return 0;
	snprintf(name, sizeof(name), "%s/%s/", listing->pmu, alias->d_name);
	return listing->visit(name, NULL, listing->context);
}

static int list_pmu(const struct dirent *pmu, void *context)
{
	struct listing *listing = context;

	listing->pmu = pmu->d_name;
	return lkp_walk_directory(list_alias, listing, PMUS "/%s/events", pmu->d_name);
}

int lkp_list_pmu_aliases(kinperf_name_fn *visit, void *context)
{
	struct listing listing = { .visit = visit, .context = context };

	return lkp_walk_directory(list_pmu, &listing, PMUS);
}
