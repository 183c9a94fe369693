/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of figure in a row. Counts add up over tasks and over time, and levels do not. */
#ifndef KINPERF_TOOL_BREAKDOWN_COLUMNS_H
#define KINPERF_TOOL_BREAKDOWN_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum column_kind {
	COLUMN_SUM, /* any count that has no kind of its own */
	COLUMN_RUNQUEUE,
	COLUMN_IOWAIT,
	COLUMN_SLEEP,
	COLUMN_OFFCPU,
	COLUMN_RSS,
	COLUMN_PEAK,
};

/* These follow the events, in this order. */
enum extra_column {
	EXTRA_TIME_ENABLED,
	/* Booked to each process's leader */
	EXTRA_TIME_ALIVE,
	EXTRA_TIME_WITH_CHILDREN,
	/* A program's idle time, booked to one stint for each name that its threads have */
	EXTRA_IDLE_SLEEP,
	EXTRA_IDLE_OFFCPU,
	NR_EXTRA_COLUMNS,
};

/* In a family that shares the PMU, each event's time running comes next, and then its turn time. */
static inline size_t column_of_time_running(size_t nr_events, size_t event)
{
	return nr_events + NR_EXTRA_COLUMNS + event;
}

static inline size_t column_of_turn_time(size_t nr_events, size_t event)
{
	return column_of_time_running(nr_events, nr_events + event);
}

static inline bool column_is_level(enum column_kind kind)
{
	return kind == COLUMN_RSS || kind == COLUMN_PEAK;
}

struct levels {
	uint64_t rss;
	uint64_t peak;
};

#endif
