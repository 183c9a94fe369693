// SPDX-License-Identifier: LGPL-2.1-or-later
/* The terms between an event's slashes, and those among them that every event takes. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"

/* 0x makes it hexadecimal. A leading 0 does not make it octal, as it does not in perf. */
bool lkp_parse_number(const char *text, int base, uint64_t *number)
{
	char *end;

	if (!isxdigit((unsigned char)*text))
		return false;
	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? base : 16);
	return !errno && !*end;
}

bool lkp_next_term(const char **terms, struct lkp_term *term)
{
	const char *at = *terms;
	char *copy = term->key;
	bool quoted = false;

	if (!*at)
		return false;
	term->value = NULL;
	for (; *at && (quoted || *at != ','); at++) {
		if (*at == '\'') {
			quoted = !quoted;
		} else if (*at == '=' && !term->value) {
			*copy++ = '\0';
			term->value = copy;
		} else {
			*copy++ = *at;
		}
	}
	*copy = '\0';
	*terms = *at ? at + 1 : at;
	return true;
}

int lkp_term_number(const struct lkp_spec *spec, const struct lkp_term *term, uint64_t *number)
{
	*number = 1;
	if (!term->value || lkp_parse_number(term->value, 10, number))
		return 0;
	return lkp_fail(
		spec->error, EINVAL,
		"'%.64s' is no value for %.64s in '%.128s'; give a decimal or 0x number of up to 64 bits",
		term->value, term->key, spec->text);
}

static int set_sampling(const struct lkp_spec *spec, const struct lkp_term *term,
			struct kinperf_event *event, uint32_t frequency_flag)
{
	uint64_t number;
	int result = lkp_term_number(spec, term, &number);

	if (result)
		return result;
	event->sample_period = number;
	event->flags = (event->flags & ~KINPERF_EVENT_FREQUENCY) | (number ? frequency_flag : 0);
	return 1;
}

static int set_config(const struct lkp_spec *spec, const struct lkp_term *term, __u64 *config)
{
	uint64_t number;
	int result = lkp_term_number(spec, term, &number);

	*config = number;
	return result ? result : 1;
}

int lkp_apply_common_term(const struct lkp_spec *spec, const struct lkp_term *term,
			  struct kinperf_event *event, char name[LKP_NAME_SIZE])
{
	if (!strcasecmp(term->key, "config"))
		return set_config(spec, term, &event->config);
	if (!strcasecmp(term->key, "config1"))
		return set_config(spec, term, &event->config1);
	if (!strcasecmp(term->key, "config2"))
		return set_config(spec, term, &event->config2);
	if (!strcasecmp(term->key, "period"))
		return set_sampling(spec, term, event, 0);
	if (!strcasecmp(term->key, "freq"))
		return set_sampling(spec, term, event, KINPERF_EVENT_FREQUENCY);
	if (strcasecmp(term->key, "name") != 0)
		return 0;
	if (!term->value || !*term->value)
		return lkp_fail(spec->error, EINVAL,
				"the name in '%.128s' is empty; write name=LABEL", spec->text);
	strcpy(name, term->value);
	return 1;
}

int lkp_append(const struct lkp_spec *spec, struct kinperf_event event, const char *name,
	       const char *label)
{
	struct kinperf_events *events = spec->events;

	event.size = sizeof(event);
	if (kinperf_events_add(events, &event, *label ? label : name))
		return lkp_fail_system(spec->error, ENOMEM, "add an event");
	events->labels[events->count - 1].has_modifiers = !*label && *spec->suffix;
	return 1;
}

int lkp_append_with_terms(const struct lkp_spec *spec, struct kinperf_event event, const char *name)
{
	const char *terms = spec->terms;
	char label[LKP_NAME_SIZE] = "";
	struct lkp_term term;

	while (lkp_next_term(&terms, &term)) {
		int result = lkp_apply_common_term(spec, &term, &event, label);

		if (result < 0)
			return result;
		if (!result)
			return lkp_fail(
				spec->error, EINVAL,
				"unknown term '%.64s' in '%.128s'; this event takes name, period, freq, config, config1 and config2",
				term.key, spec->text);
	}
	if (event.type == KINPERF_TYPE_TOOL && event.config > KINPERF_TOOL_SYSTEM_TIME)
		return lkp_fail(spec->error, EINVAL,
				"'%.128s' has no such config; remove that term", spec->text);
	return lkp_append(spec, event, name, label);
}
