/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random calls on kinperf's device and families, valid and not, from threads that share their fds.
 * A result that the ABI does not allow ends the process with a message.
 */
#ifndef HELPERS_CALLS_H
#define HELPERS_CALLS_H

#include "machine.h"

struct call_tally {
	long calls, refused, families, joined, mappings;
};

/* Once in a process. Its families take only these tasks and its own. */
void calls_prepare(const pid_t *tasks, int nr_tasks);
void call_at_random(struct call_tally *into);

#endif
