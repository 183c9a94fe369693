// SPDX-License-Identifier: GPL-2.0
#include "native.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

struct perf_event_attr native_attr(struct kinperf_event event)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = event.type,
		.config = event.config,
		.config1 = event.config1,
		.config2 = event.config2,
		.exclude_user = !!(event.flags & KINPERF_EVENT_EXCLUDE_USER),
		.exclude_kernel = !!(event.flags & KINPERF_EVENT_EXCLUDE_KERNEL),
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

int try_native_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int native_open(struct kinperf_event event, pid_t pid)
{
	struct perf_event_attr attr = native_attr(event);
	int fd;

	attr.inherit = 1;
	fd = try_native_open(&attr, pid, -1);
	must(fd >= 0);
	return fd;
}

struct native_count native_read(int fd)
{
	struct native_count count;

	must(read(fd, &count, sizeof(count)) == sizeof(count));
	return count;
}

bool native_supports(struct kinperf_event event)
{
	struct perf_event_attr attr = native_attr(event);
	int fd = try_native_open(&attr, 0, -1);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

int rival_open(int cpu, bool enabled)
{
	struct perf_event_attr attr = native_attr(HARDWARE(INSTRUCTIONS));
	int fd;

	attr.pinned = 1;
	attr.disabled = !enabled;
	fd = try_native_open(&attr, -1, cpu);
	must(fd >= 0);
	return fd;
}

int free_counters(int cpu)
{
	struct native_count count;
	int rivals[64], opened = 0;

	/* A pinned event that got no counter reads as end of file. */
	do {
		must(opened < 64);
		rivals[opened] = rival_open(cpu, true);
	} while (read(rivals[opened++], &count, sizeof(count)) > 0);
	for (int i = 0; i < opened; i++)
		close(rivals[i]);
	return opened - 1;
}

bool native_has_inherit_thread(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .inherit = 1, .inherit_thread = 1
	};
	const int fd = try_native_open(&attr, 0, -1);

	return fd >= 0 && !close(fd);
}

long long tracepoint_id(const char *name)
{
	return read_number("", "/sys/kernel/tracing/events/%s/id", name);
}

struct kinperf_event tracepoint_event(const char *name)
{
	long long id = tracepoint_id(name);

	must(id >= 0);
	return EVENT(PERF_TYPE_TRACEPOINT, id);
}

struct kinperf_event getppid_calls(void)
{
	return EVENT(PERF_TYPE_TRACEPOINT, tracepoint_event("syscalls/sys_enter_getppid").config,
		     KERNEL_ONLY);
}
