// SPDX-License-Identifier: GPL-2.0
/*
 * hog FREE: takes all but FREE of each CPU's hardware counters with native pinned events, once a
 * line comes on stdin, and keeps them until its end. The events are opened first and enabled then,
 * because only an older pinned event takes a counter from a younger one.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_EVENTS 1000

static int events[MAX_EVENTS], nr_events;

static int open_pinned(int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
}

static void reserve(int cpu, long leave_free)
{
	const int first = nr_events;
	uint64_t count;

	/* A pinned event that got no counter reads as the end of a file. */
	for (int fd; nr_events < MAX_EVENTS && (fd = open_pinned(cpu)) >= 0;) {
		if (read(fd, &count, sizeof(count)) <= 0) {
			close(fd);
			break;
		}
		events[nr_events++] = fd;
	}
	for (; leave_free && nr_events > first; leave_free--)
		close(events[--nr_events]);
	for (int i = first; i < nr_events; i++)
		ioctl(events[i], PERF_EVENT_IOC_DISABLE, 0);
}

int main(int argc, char **argv)
{
	char line[16];

	if (argc != 2)
		errx(2, "usage: hog FREE");
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
		reserve(cpu, strtol(argv[1], NULL, 10));
	dprintf(STDOUT_FILENO, "ready\n");
	while (fgets(line, sizeof(line), stdin)) {
		for (int i = 0; i < nr_events; i++)
			ioctl(events[i], PERF_EVENT_IOC_ENABLE, 0);
		dprintf(STDOUT_FILENO, "done\n");
	}
	return 0;
}
