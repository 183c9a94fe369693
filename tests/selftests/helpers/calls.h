/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random calls on kinperf's device and families, valid and not, from threads that share their fds.
 * A result that the ABI does not allow ends the process with a message.
 */
#ifndef HELPERS_CALLS_H
#define HELPERS_CALLS_H

#include "machine.h"

/* Successes that take several lucky draws. Only a long run is sure to have each. */
enum rarity {
	FAMILY_WITH_RESOURCE,
	FAMILY_WITH_OFFCPU_SAMPLES,
	FAMILY_WITH_COMMAND_LINES,
	FAMILY_THAT_SHARES_PMU,
	FAMILY_WITH_SYSCALLS,
	FAMILY_WITH_MINOR_FAULTS,
	CGROUP_TARGET,
	CGROUP_MOVE,
	WAITS_SAMPLED,
	BACKEND_EVENT,
	BACKEND_RING_USE,
	NR_RARITIES
};

extern const char *const rarity_names[NR_RARITIES];

struct call_tally {
	long calls, refused, families, joined, mappings;
	long rarities[NR_RARITIES];
};

/*
 * Once in a process, after cgroup_create(). Its families take only these tasks and its own. As root
 * it also moves these tasks between cgroups.
 */
void calls_prepare(const pid_t *tasks, int nr_tasks);
void call_at_random(struct call_tally *into);

#endif
