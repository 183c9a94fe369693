// SPDX-License-Identifier: LGPL-2.1-or-later
/* From the terms between a PMU's slashes to an event. */
#include <stdlib.h>
#include <string.h>

#include "newer_perf.h"
#include "pmu.h"

/* An event in the making. */
struct encoding {
	const struct lkp_spec *spec;
	const char *pmu;
	struct kinperf_event event;
	char label[LKP_NAME_SIZE];
	struct lkp_scale scale;
};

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
	const char *before = strchr(format, ':');
	uint64_t mask = 0;
	char *at;

	do {
		unsigned long low = strtoul(before + 1, &at, 10);
		unsigned long high = *at == '-' ? strtoul(at + 1, &at, 10) : low;

		for (unsigned long bit = low; bit <= high && bit < 64; bit++)
			mask |= 1ULL << bit;
		before = at;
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

static int fail_unknown_term(const struct encoding *encoding, const struct lkp_term *term)
{
	const char *key = term->key;
	struct lkp_nearest nearest = { .wanted = key };
	const char *advice = term->value ? "" : lkp_advise_on_vendor(key);

	lkp_walk_directory(lkp_consider_entry, &nearest, LKP_PMUS "/%s/format", encoding->pmu);
	lkp_walk_directory(lkp_consider_entry, &nearest, LKP_PMUS "/%s/events", encoding->pmu);
	lkp_consider_name("config", "name", &nearest);
	lkp_consider_name("period", "freq", &nearest);
	return lkp_fail(encoding->spec->error, EINVAL,
			"unknown term '%.64s' in '%.128s'; %s" LKP_PMUS "/%s has the terms%s", key,
			encoding->spec->text, lkp_ask_nearest(&nearest).text, encoding->pmu,
			advice);
}

/* As in cpu_atom/cycles/: the PMU's type goes into the top of the config. */
static bool apply_generic_name(struct encoding *encoding, const char *name)
{
	struct kinperf_event generic, *event = &encoding->event;
	char cpus[LKP_NAME_SIZE];

	if (!lkp_find_generic(name, &generic) || lkp_event_is_generic(event) ||
	    (generic.type != PERF_TYPE_HARDWARE && generic.type != PERF_TYPE_HW_CACHE))
		return false;
	if (!lkp_read_line(cpus, LKP_PMUS "/%s/cpus", encoding->pmu))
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
	if (lkp_read_pmu_file(encoding->pmu, "format", term->key, format))
		return apply_format(encoding, term, format);
	if (!term->value && lkp_parse_raw(term->key, &raw)) {
		encoding->event.config = raw;
		return 1;
	}
	if (!term->value && apply_generic_name(encoding, term->key))
		return 1;
	return fail_unknown_term(encoding, term);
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
	int result = lkp_read_scale(spec, encoding->pmu, name, &encoding->scale);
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
	if (!name || lkp_read_pmu_file(pmu, "format", name, format))
		return FIELDS;
	if (lkp_read_alias(pmu, name, alias))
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

int lkp_add_pmu_event(const struct lkp_spec *spec, const char *pmu, const char *alias,
		      const char *name)
{
	struct encoding encoding = { .spec = spec, .pmu = pmu };
	char line[LKP_NAME_SIZE];
	int result = lkp_read_line(line, LKP_PMUS "/%s/type", pmu);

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
