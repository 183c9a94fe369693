// SPDX-License-Identifier: LGPL-2.1-or-later
/* The letters that may follow an event or a group, as in cycles:uG. */
#include <string.h>

#include "names.h"

/* W, for a weak group, changes nothing. */
#define SUPPORTED_MODIFIERS "ukUKGHDW"
#define UNSUPPORTED_MODIFIERS "hpPISeb"
#define MODIFIER_ADVICE "u (user mode), k (kernel mode), G (guest), H (host) or D (pinned)"

static const char all_modifiers[] = SUPPORTED_MODIFIERS UNSUPPORTED_MODIFIERS;

bool lkp_are_modifiers(const char *text)
{
	return !text[strspn(text, all_modifiers)];
}

bool lkp_are_sure_modifiers(const char *text)
{
	return !text[strspn(text, SUPPORTED_MODIFIERS)];
}

static int check_modifiers(const char *modifiers, size_t length, const char *text,
			   struct kinperf_error *error)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr(UNSUPPORTED_MODIFIERS, modifiers[i]))
			return lkp_fail(
				error, EOPNOTSUPP,
				"kinperf does not have perf's modifier '%c', in '%.200s'; remove it, or use " MODIFIER_ADVICE,
				modifiers[i], text);
		if (!strchr(all_modifiers, modifiers[i]))
			return lkp_fail(error, EINVAL,
					"unknown modifier '%.*s' in '%.200s'; use " MODIFIER_ADVICE,
					length < 32 ? (int)length : 32, modifiers, text);
	}
	return 0;
}

/* The first filter chooses a mode, and each later one adds one. */
static void allow_mode(struct kinperf_event *event, struct lkp_label *label, uint32_t exclusion)
{
	if (!label->filter_typed && !(event->flags & LKP_FILTERS))
		event->flags |= LKP_FILTERS;
	event->flags &= ~exclusion;
	label->filter_typed = true;
}

static void apply_modifier(struct kinperf_event *event, struct lkp_label *label, char modifier)
{
	switch (modifier) {
	case 'u':
	case 'U':
		allow_mode(event, label, KINPERF_EVENT_EXCLUDE_USER);
		break;
	case 'k':
	case 'K':
		allow_mode(event, label, KINPERF_EVENT_EXCLUDE_KERNEL);
		break;
	case 'G':
		event->flags |= label->host_typed ? KINPERF_EVENT_WITH_GUEST : LKP_GUEST_ONLY;
		break;
	case 'H':
		event->flags &= ~KINPERF_EVENT_EXCLUDE_HOST;
		label->host_typed = true;
		break;
	case 'D':
		label->pinned = true;
		break;
	}
}

int lkp_apply_modifiers(struct kinperf_events *events, size_t first, const char *modifiers,
			size_t length, const char *text, struct kinperf_error *error)
{
	const int result = check_modifiers(modifiers, length, text, error);

	for (const char *known = all_modifiers; !result && *known; known++)
		if (memchr(modifiers, *known, length))
			for (size_t i = first; i < events->count; i++)
				apply_modifier(&events->array[i], &events->labels[i], *known);
	return result;
}
