// SPDX-License-Identifier: LGPL-2.1-or-later
#include "backend/raw_syscall.h"
#include "backend/route.h"
#include "libkinperf.h"

int kinperf_perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			    unsigned long flags)
{
	/* Under the preload library, syscall() would lead back to the backend. */
	static const struct lkp_policy policy = { .syscall = lkp_raw_syscall };

	return lkp_route(&policy, &(struct lkp_request){ attr, pid, cpu, group_fd, flags });
}
