/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording or a report says about the machine that made it. */
#ifndef KINPERF_TOOL_UTIL_MACHINE_H
#define KINPERF_TOOL_UTIL_MACHINE_H

#include <stdint.h>
#include <sys/utsname.h>

#define CPU_TEXT_SIZE 128

struct machine {
	struct utsname system;
	uint32_t nr_cpus, nr_online_cpus;
	char cpu_name[CPU_TEXT_SIZE];
	char cpu_id[CPU_TEXT_SIZE]; /* in perf's form for the architecture */
	uint64_t wall_time, record_time; /* one moment on both clocks */
};

void machine_describe(struct machine *machine);

#endif
