/* SPDX-License-Identifier: GPL-2.0 */
/* What top collects of one interval. */
#ifndef KINPERF_TOOL_TOP_SNAPSHOT_H
#define KINPERF_TOOL_TOP_SNAPSHOT_H

#include "breakdown/breakdown.h"
#include "run/run.h"

#define TOP_VIEWS (BREAKDOWN_COMM + 1)
#define TOP_HISTORY 120

/* The whole family's figures for one event. */
struct top_event {
	uint64_t total;
	uint64_t exited; /* the part of @total from tasks that are gone */
	bool has_gap;
	double history[TOP_HISTORY]; /* rates a second, or a level's peaks; newest first */
};

/* All that the screen can show of one interval, so that a paused screen can still change view. */
struct top_snapshot {
	uint64_t time_ns; /* since the run began */
	double seconds; /* the interval's length; 0 in the first snapshot */
	size_t nr_intervals; /* 0 in the first snapshot, which has no rates */
	struct kinperf_status status;
	uint64_t lost_records;
	double births; /* a second */
	double exits;
	struct breakdown_table *tables[TOP_VIEWS];
	struct top_event events[];
};

/* @previous is NULL for the first. */
struct top_snapshot *top_snapshot_take(const struct run *run, const struct kinperf_events *events,
				       struct breakdown *breakdown,
				       const struct top_snapshot *previous);
void top_snapshot_free(struct top_snapshot *snapshot);
/* Members so far. One that has moved into a cgroup twice counts twice. */
uint64_t top_tasks(const struct kinperf_status *status);
/* Those of them that have exited. */
uint64_t top_exits(const struct kinperf_status *status);

#endif
