/* SPDX-License-Identifier: GPL-2.0 */
/* The events that stat reports, where each one's figure comes from, and their budgets. */
#ifndef KINPERF_TOOL_STAT_SELECTION_H
#define KINPERF_TOOL_STAT_SELECTION_H

#include "config.h"
#include "resources.h"

/* In place of an event's index. */
#define SORT_BY_WALL SIZE_MAX
#define SORT_BY_NOTHING (SIZE_MAX - 1)

enum event_source {
	SOURCE_FAMILY,
	SOURCE_TOOL,
	SOURCE_UNSUPPORTED,
	SOURCE_LEFT_OUT, /* an extra that gets no line */
};

struct selected_event {
	const char *name;
	struct kinperf_event event;
	enum event_source source;
	size_t group; /* the index of its leader, or its own */
	double scale; /* these two are its PMU's, for the table */
	const char *unit;
	bool is_pinned;
	bool is_extra; /* a hardware event that is there by default, or for -d */
	bool is_typed; /* after -e */
	bool by_default; /* no option named it */
	bool in_block; /* --resources added it, so the table gives it no line of its own */
	size_t index; /* in the family, with SOURCE_FAMILY */
	const char *budget_text; /* its tightest --limit, or NULL */
	uint64_t budget;
};

struct selection {
	struct selected_event *events;
	size_t nr_events;
	struct kinperf_events *family_events; /* never empty */
	bool is_settled; /* a family has been created with them */
	bool needs_turns; /* an event that is no extra was refused a counter of its own */
	size_t resources[NR_RESOURCES]; /* with --resources, the index of each one's event */
	size_t sort; /* the event that orders a breakdown's rows */
};

/* Completes config->events with those that other options need, and borrows its names. May die. */
void selection_make(struct selection *selection, struct stat_config *config);
/* Bring family_events, the indexes and the sort up to date after a change of source. May die. */
void selection_update(struct selection *selection, const struct stat_config *config);
void selection_free(struct selection *selection);

bool selected_is_resource(const struct selected_event *selected);
/* Whether it grows while a parent waits for its children. */
bool selected_includes_sleep(const struct selected_event *selected);
bool selected_is_in_msec(const struct selected_event *selected);
/* For -x and -j: "msec", "ns", "bytes" or "". */
const char *selected_unit(const struct selected_event *selected);
/* A count in that unit. */
long double selected_scale(const struct selected_event *selected, long double count);

#endif
