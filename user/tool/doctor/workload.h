/* SPDX-License-Identifier: GPL-2.0 */
/* The process tree that --verify measures. */
#ifndef KINPERF_TOOL_DOCTOR_WORKLOAD_H
#define KINPERF_TOOL_DOCTOR_WORKLOAD_H

#include <stdint.h>
#include <sys/types.h>

#include "cpus.h"

#define CHILDREN_A_ROUND 2

/* What each child does. */
struct work {
	unsigned int milliseconds;
	bool touches_pages;
};

/* Where a workload runs, and how fast. */
struct site {
	const struct cpu_kind *kind;
	uint64_t steps_a_millisecond;
	uint64_t switch_time; /* what it takes to wake another process, wait, and be woken */
};

struct workload {
	const struct site *site;
	struct work work;
	pid_t leader;
	int socket;
};

/* Move this process to the kind's first CPU, and time things there. These all die on failure. */
struct site site_enter(const struct cpu_kind *kind);

/* Fork a leader, which waits. */
struct workload workload_start(const struct site *site, struct work work);
/*
 * The leader forks its children in turn, and each works on each of the site's CPUs. Meanwhile the
 * caller does some of the same work as an outsider. The children live on until the end, because
 * native perf stops counting a task earlier in its exit than kinperf does.
 */
void workload_run_round(const struct workload *workload);
void workload_end(const struct workload *workload);

#endif
