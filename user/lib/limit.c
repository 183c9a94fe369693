// SPDX-License-Identifier: LGPL-2.1-or-later
#include "limit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "error.h"
#include "family.h"

#define PARAMETERS "/sys/module/kinperf/parameters/"
/* The module's bound is out of any request's reach. */
#define UNBOUNDED 0

/* The module does not report its bounds, so tests/compat/ceilings.c holds these to it. */
static const struct limit_text {
	const char *parameter;
	const char *cause;
	const char *remedy;
	const char *change; /* of the parameter, as the other remedy */
	uint32_t bound; /* past which the module does not let it be changed */
} limit_texts[] = {
	[KINPERF_LIMIT_USER_FAMILIES] = { "max_user_families",
					  "this user has too many families open", "close one",
					  "raise", UNBOUNDED },
	[KINPERF_LIMIT_USER_LOCKED_KB] = { "max_user_locked_kb",
					   "the rings would lock too many KiB of memory",
					   "use smaller rings", "raise 'ulimit -l' and",
					   UNBOUNDED },
	[KINPERF_LIMIT_FAMILY_EVENTS] = { "max_family_events", "too many events for one family",
					  "ask for fewer", "raise", 640 },
	[KINPERF_LIMIT_TASK_FAMILIES] = { "max_task_families", "a task is in too many families",
					  "close one of them", "raise", 64 },
	[KINPERF_LIMIT_COUNTERS] = { "max_counters",
				     "too many counters are in use, of which a user may create a quarter",
				     "ask for fewer events, close other families", "raise",
				     UNBOUNDED },
	[KINPERF_LIMIT_SAMPLE_RATE] = { "max_sample_rate", "too many samples a second",
					"use a lower frequency or a longer period", "raise",
					10000000 },
	[KINPERF_LIMIT_PUBLISH_US] = { "min_publish_us",
				       "the publish interval is too few microseconds",
				       "use a longer one", "lower", 20 },
	[KINPERF_LIMIT_MEMBERS] = { "max_members", "too many tasks are members of families",
				    "attach fewer, close other families", "raise", UNBOUNDED },
	[KINPERF_LIMIT_FAMILY_OVERLAPS] = { "max_family_overlaps",
					    "families overlap in too many ways",
					    "close some of them", "raise", 65536 },
	[KINPERF_LIMIT_SAMPLED_EVENTS] = { "max_sampled_events", "too many events are sampled",
					   "sample fewer", "raise", 64 },
	[KINPERF_LIMIT_TURN_EVENTS] = { "max_turn_events", "too many hardware events take turns",
					"ask for fewer", "raise", 640 },
};

static uint64_t sample_rate(const struct kinperf_event *event)
{
	if (event->flags & KINPERF_EVENT_FREQUENCY)
		return event->sample_period;
	return kinperf_event_is_clock(event) && event->sample_period ?
		       1000000000 / event->sample_period :
		       0;
}

/* Those that come on top of max_family_events. Only their names tell them from other tracepoints. */
static size_t count_system_calls(const struct kinperf_create *request,
				 const struct kinperf_events *events,
				 const struct kinperf_info *info)
{
	size_t count = 0;

	if (!(info->features & KINPERF_FEATURE_SYSCALLS) ||
	    request->sample_parts & KINPERF_SAMPLE_TOTALS)
		return 0;
	for (size_t i = 0; i < events->count; i++)
		count += events->array[i].type == PERF_TYPE_TRACEPOINT &&
			 !(events->array[i].flags & KINPERF_EVENT_EXCLUDE_USER) &&
			 !strncasecmp(events->labels[i].name, "syscalls:", strlen("syscalls:"));
	return MIN(count, KINPERF_SYSCALL_EVENTS);
}

uint64_t lkp_limit_needed(const struct kinperf_create *request, const struct kinperf_events *events,
			  const struct kinperf_info *info)
{
	uint64_t sampled = 0, rate = 0;

	for (size_t i = 0; i < events->count; i++) {
		sampled += events->array[i].sample_period != 0;
		rate = MAX(rate, sample_rate(&events->array[i]));
	}
	switch (request->refusal.limit) {
	case KINPERF_LIMIT_FAMILY_EVENTS:
		return events->count - count_system_calls(request, events, info);
	case KINPERF_LIMIT_SAMPLED_EVENTS:
		return sampled;
	case KINPERF_LIMIT_SAMPLE_RATE:
		return rate;
	case KINPERF_LIMIT_PUBLISH_US:
		return (request->publish_interval ?: KINPERF_DEFAULT_PUBLISH_INTERVAL) / 1000;
	default:
		return 0;
	}
}

static bool change_would_help(const struct kinperf_refusal *refusal, uint64_t needed)
{
	const uint32_t bound = limit_texts[refusal->limit].bound;

	if (refusal->limit == KINPERF_LIMIT_PUBLISH_US)
		return needed >= bound;
	return bound == UNBOUNDED || (refusal->value < bound && needed <= bound);
}

int lkp_explain_limit(struct kinperf_error *error, const struct kinperf_refusal *refusal,
		      uint64_t needed, const char *subject)
{
	const struct limit_text *text;
	char asked[32] = "";

	if (!refusal->limit || refusal->limit >= ARRAY_SIZE(limit_texts))
		return lkp_fail(
			error, EDQUOT,
			"%s: past the module's limit number %u, which is %u; see " PARAMETERS,
			subject, refusal->limit, refusal->value);
	text = &limit_texts[refusal->limit];
	if (needed)
		snprintf(asked, sizeof(asked), "%" PRIu64 ", and ", needed);
	if (!change_would_help(refusal, needed))
		return lkp_fail(error, EDQUOT,
				"%s: %s (%sthe limit is %u); %s, since %s cannot be set past %u",
				subject, text->cause, asked, refusal->value, text->remedy,
				text->parameter, text->bound);
	return lkp_fail(error, EDQUOT, "%s: %s (%sthe limit is %u); %s, or %s " PARAMETERS "%s",
			subject, text->cause, asked, refusal->value, text->remedy, text->change,
			text->parameter);
}
