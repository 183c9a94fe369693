// SPDX-License-Identifier: GPL-2.0
/* Rows: a system call that does next to nothing, while its tracepoints are counted. */
#include <unistd.h>

#include "measure.h"

#define TRACEPOINTS "syscalls:sys_*_getppid"

static void make_calls(long count, void *unused __attribute__((unused)))
{
	while (count--)
		getppid();
}

static double time_calls(struct observer observer)
{
	double figure = time_each(make_calls, NULL);

	observer_finish(observer);
	return figure;
}

double row_syscall_member(const struct peer *peer)
{
	struct expected calls = { TRACEPOINTS, settings.operations };

	return time_calls(observe_caller(peer, calls));
}

double row_syscall_outsider(const struct peer *peer)
{
	return time_calls(observe_others(peer, TRACEPOINTS));
}
