/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LKP_EVENTS_H
#define LKP_EVENTS_H

#include "libkinperf.h"

/* Room for the text of one event, with its NUL. */
#define LKP_NAME_SIZE 512

#define LKP_FILTERS (KINPERF_EVENT_EXCLUDE_USER | KINPERF_EVENT_EXCLUDE_KERNEL)
#define LKP_GUEST_FLAGS (KINPERF_EVENT_WITH_GUEST | KINPERF_EVENT_EXCLUDE_HOST)
#define LKP_GUEST_ONLY (KINPERF_EVENT_WITH_GUEST | KINPERF_EVENT_EXCLUDE_HOST)

/* What a PMU says of one count of a named event. */
struct lkp_scale {
	double factor; /* 0 if it gives none */
	char unit[32];
};

struct lkp_label {
	char *name; /* with room for ":u" to be added */
	bool has_modifiers; /* the name ends where a further modifier needs no colon */
	bool filter_typed; /* which the flags do not show for :uk */
	bool host_typed; /* likewise for :H, which a group's :G then adds to */
	bool pinned;
	struct lkp_scale scale;
};

struct kinperf_events {
	/*
	 * kinperf_events_at() hands these out, and a caller may copy one into a struct of the first
	 * released size and pass that back. So each claims that size, whatever follows it.
	 */
	struct kinperf_event *array;
	struct lkp_label *labels;
	size_t count;
	size_t capacity;
};

/* With its true size. */
struct kinperf_event lkp_whole_event(const struct kinperf_events *events, size_t index);
struct kinperf_events *lkp_events_copy(const struct kinperf_events *events);
void lkp_events_truncate(struct kinperf_events *events, size_t count);
/* Whether it is of a type that callers without privilege may use. */
bool lkp_event_is_generic(const struct kinperf_event *event);
/* Whether a PMU's driver counts it, rather than the kernel's core or the module. */
bool lkp_event_is_on_pmu(const struct kinperf_event *event);
/* Its usual name, or else its type and config as the parser takes them. */
void lkp_describe_event(const struct kinperf_event *event, char name[LKP_NAME_SIZE]);

#endif
