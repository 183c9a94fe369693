/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's kinds of CPU, and the CPUs that are set apart. */
#ifndef KINPERF_TOOL_DOCTOR_CPUS_H
#define KINPERF_TOOL_DOCTOR_CPUS_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_TRIAL_CPUS 2

struct cpu_kind {
	char *pmu; /* NULL where the machine names no kinds */
	/* The first and the last of its CPUs on which this process may run and count. */
	int cpus[MAX_TRIAL_CPUS];
	size_t nr_cpus;
};

/* Returns at least one. */
struct cpu_kind *cpu_kinds_find(size_t *count);
void cpu_kinds_free(struct cpu_kind *kinds, size_t count);
bool all_cpus_are_excluded(void);
/* Keep the calling thread on @cpu. */
bool run_on(int cpu);

/* A line for each of excluded_cpus, isolcpus and nohz_full that is in use. */
void report_cpus_set_apart(void);

#endif
