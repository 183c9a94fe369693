/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a process's waits in which none of its threads was busy, and no child of it lived. */
#ifndef KINPERF_TOOL_BREAKDOWN_IDLE_H
#define KINPERF_TOOL_BREAKDOWN_IDLE_H

#include "columns.h"

/* Of one or more processes. A wait that the family does not count is 0. */
struct process_times {
	uint64_t alive;
	uint64_t with_children;
	/* Over all threads */
	uint64_t running;
	uint64_t runqueue;
	uint64_t iowait;
	uint64_t sleep;
	uint64_t offcpu;
};

static inline uint64_t time_less(uint64_t time, uint64_t part)
{
	return time > part ? time - part : 0;
}

/* Any @kind but a wait's changes nothing. */
void process_times_set_wait(struct process_times *times, enum column_kind kind, uint64_t time);
void process_times_add(struct process_times *sum, const struct process_times *times);
/* That part of COLUMN_SLEEP or COLUMN_OFFCPU. */
uint64_t process_times_idle(const struct process_times *times, enum column_kind kind);

#endif
