/* SPDX-License-Identifier: GPL-2.0 */
/* One event of native perf, inherited by a process tree. Nothing here goes through the library. */
#ifndef KINPERF_TOOL_DOCTOR_NATIVE_H
#define KINPERF_TOOL_DOCTOR_NATIVE_H

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

#include "cpus.h"

/* An inherited event can be mapped only if it has a CPU, which also selects a hybrid machine's PMU. */
struct native {
	int fds[MAX_TRIAL_CPUS];
	struct perf_event_mmap_page *rings[MAX_TRIAL_CPUS];
	size_t count;
};

struct native_request {
	uint32_t type;
	uint64_t config;
	bool user_only;
	uint64_t period; /* 0 to only count */
};

struct reading {
	uint64_t value;
	uint64_t time_enabled;
	uint64_t time_running;
};

struct native_samples {
	uint64_t count;
	bool is_short; /* some were lost or throttled */
};

/* Returns 0, or an errno with nothing left open. @pid 0 is this process. */
int native_open(struct native *native, const struct native_request *request, pid_t pid,
		const struct cpu_kind *kind);
void native_close(struct native *native);
/* Dies on failure. */
struct reading native_read(const struct native *native);
struct native_samples native_count_samples(const struct native *native);

#endif
