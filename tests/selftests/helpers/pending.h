/* SPDX-License-Identifier: GPL-2.0 */
/* A call that might never return, made by a process of its own so that the test can go on. */
#ifndef HELPERS_PENDING_H
#define HELPERS_PENDING_H

#include "user.h"

#define ROOT_USER 0

/* A call gets this long while a test holds the kernel up, which the kernel soon complains of. */
#define HOLDUP_PATIENCE (15 * SECOND)

struct pending {
	pid_t pid;
	__u64 deadline;
	struct outcome {
		long result;
		bool has_begun, has_returned;
	} * outcome;
};

/* Its process shares the test's open families, and keeps them open until the call returns. */
struct pending pending_start(uid_t user, long (*call)(void *argument), void *argument);

bool pending_has_returned(const struct pending *pending);
/* Whether it comes to return, or to sleep in that system call, before its patience runs out. */
bool pending_returns(const struct pending *pending);
bool pending_sleeps_in(const struct pending *pending, long system_call);
/* Sends SIGKILL. Whether that ends the process before its patience runs out. */
bool pending_can_be_killed(const struct pending *pending);

/* Once nothing holds the call up: reaps its process, and gives what it returned. */
long pending_finish(const struct pending *pending);

#endif
