/* SPDX-License-Identifier: GPL-2.0 */
/* The events that stat reports, where each one's figure comes from, and their limits. */
#ifndef KINPERF_TOOL_STAT_SELECTION_H
#define KINPERF_TOOL_STAT_SELECTION_H

#include "config.h"

enum event_source {
	SOURCE_FAMILY,
	SOURCE_TOOL,
	SOURCE_UNSUPPORTED
};

struct planned_event {
	const char *name;
	struct kinperf_event event;
	enum event_source source;
	size_t index; /* in the family, with SOURCE_FAMILY */
	const char *limit_text; /* its tightest --limit, or NULL */
	uint64_t limit;
};

struct plan {
	struct planned_event *events;
	size_t nr_events;
	struct kinperf_events *family_events; /* never empty */
};

/* Completes config->events with defaults and limited events, and borrows its names. May die. */
void plan_make(struct plan *plan, struct stat_config *config);
void plan_free(struct plan *plan);

/* "msec", "ns" or "". */
const char *planned_unit(const struct planned_event *planned);
/* A count in that unit. */
long double planned_scale(const struct planned_event *planned, long double count);

#endif
