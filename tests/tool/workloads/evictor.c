// SPDX-License-Identifier: GPL-2.0
/*
 * Take every hardware counter from a family in mid-run. Pinned events that were opened first win,
 * so it opens them disabled, prints "ready", and enables them at a line on stdin: "taken".
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MORE_THAN_ANY_PMU_HAS 32

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = 1,
		.disabled = 1,
	};

	setlinebuf(stdout);
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		for (int i = 0; i < MORE_THAN_ANY_PMU_HAS; i++)
			if (syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0) < 0)
				err(1, "perf_event_open");
	puts("ready");
	getchar();
	if (prctl(PR_TASK_PERF_EVENTS_ENABLE))
		err(1, "prctl");
	puts("taken");
	getchar();
	return 0;
}
