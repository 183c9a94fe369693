/* SPDX-License-Identifier: GPL-2.0 */
/* From -e options to a list that a family can be created with. */
#ifndef KINPERF_TOOL_FAMILY_EVENTS_H
#define KINPERF_TOOL_FAMILY_EVENTS_H

#include <libkinperf.h>

#define SOFTWARE_DEFAULTS "task-clock,context-switches,cpu-migrations,page-faults"
#define RESOURCE_EVENTS                                                            \
	"task-clock,user-clock,system-clock,runqueue-time,iowait-time,sleep-time," \
	"read-bytes,write-bytes,disk-read-bytes,disk-write-bytes,rss,peak-rss"
#define NO_RESOURCES \
	"the loaded module is too old to count waits, memory and bytes; load this release's module"

/* Append one -e option, or a subcommand's defaults. *@events starts as NULL. Dies on a bad name. */
void events_append(struct kinperf_events **events, const char *text);
/* Likewise, but leave out each event that counts the same as an earlier one. */
void events_append_new(struct kinperf_events *events, const char *text);
/* The index of the one event that @name stands for, which is appended if need be. @flag gave it. */
size_t events_find_or_append(struct kinperf_events *events, const char *name, const char *flag);
/* The index of the first event that counts @resource, or -1. */
ssize_t events_find_resource(const struct kinperf_events *events, enum kinperf_resource resource);

/* A copy of the event at @index, which must exist. */
struct kinperf_event events_get(const struct kinperf_events *events, size_t index);
bool events_is_clock(const struct kinperf_events *events, size_t index);
/* Whether it may need one of a PMU's counters. */
bool event_is_hardware(const struct kinperf_event *event);

/* Append the event at @index of @from, with its name and scale. */
void events_copy(struct kinperf_events *to, struct kinperf_events *from, size_t index);

/* Give KINPERF_EVENT_EXCLUDE_* to each event that obeys filters and has none. Names stay. */
void events_exclude(struct kinperf_events *events, uint32_t flags);

/*
 * Add :u for a caller without privilege, and say so; also note typed filters that counting ignores.
 * Call it after setting sample periods.
 */
void events_apply_rights(struct kinperf_events *events);

/* Whether the module has the resource events. If not, one warning says so for all of them. */
bool events_check_resources(void);
/* Whether the refusal of the event @name means that this machine lacks it. */
bool events_warn_if_unsupported(const char *name, const struct kinperf_error *error);

/*
 * All that a caller that measures no tool event needs before family_create(): refuse the tool events,
 * apply rights, and drop unsupported events with a warning, into @unsupported unless that is NULL.
 * Dies if none is left.
 */
void events_prepare(struct kinperf_events *events, struct kinperf_events *unsupported);

#endif
