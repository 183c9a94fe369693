/* SPDX-License-Identifier: GPL-2.0 */
/* The events that stat reports, where each one's figure comes from, and their budgets. */
#ifndef KINPERF_TOOL_STAT_SELECTION_H
#define KINPERF_TOOL_STAT_SELECTION_H

#include "config.h"

enum event_source {
	SOURCE_FAMILY,
	SOURCE_TOOL,
	SOURCE_UNSUPPORTED
};

struct selected_event {
	const char *name;
	struct kinperf_event event;
	enum event_source source;
	bool by_default; /* no option asked for it */
	size_t index; /* in the family, with SOURCE_FAMILY */
	const char *budget_text; /* its tightest --limit, or NULL */
	uint64_t budget;
};

struct selection {
	struct selected_event *events;
	size_t nr_events;
	struct kinperf_events *family_events; /* never empty */
};

/* Completes config->events with defaults and events that have a budget, and borrows its names. May die. */
void selection_make(struct selection *selection, struct stat_config *config);
void selection_free(struct selection *selection);

/* "msec", "ns" or "". */
const char *selected_unit(const struct selected_event *selected);
/* A count in that unit. */
long double selected_scale(const struct selected_event *selected, long double count);

#endif
