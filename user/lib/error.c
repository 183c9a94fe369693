// SPDX-License-Identifier: LGPL-2.1-or-later
/* Filling in a struct kinperf_error, and the words for causes that any call can meet. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "error.h"

int lkp_fail(struct kinperf_error *error, int code, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return -code;
	error->code = code;
	error->refusal = (struct kinperf_refusal){ .event = -1, .cpu = -1 };
	va_start(arguments, format);
	vsnprintf(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
	/* Quoted text must neither break the line nor steer a terminal. */
	for (char *at = error->message; *at; at++)
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			*at = '?';
	return -code;
}

static const char *next_step(int code)
{
	switch (code) {
	case ENOMEM:
		return "free some memory, or raise the limit of the process or its cgroup";
	case EMFILE:
		return "close some files, or raise the limit with 'ulimit -n'";
	case ENFILE:
		return "close some files, or raise the sysctl fs.file-max";
	case EAGAIN:
		return "end some processes, or raise 'ulimit -u' or the cgroup's pids.max";
	case EINTR:
		return "try again";
	case EPERM:
	case EACCES:
	case ENOSYS:
		return "check whether a seccomp filter or a security module forbids it";
	case EBADF:
		return "do not close the family's fd before kinperf_close()";
	case E2BIG:
	case ENOTTY:
		return "the module is older than this library; update it and load it again";
	default:
		return "run 'kinperf doctor', and look at the kernel log";
	}
}

int lkp_fail_system(struct kinperf_error *error, int code, const char *action)
{
	char buffer[64];

	return lkp_fail(error, code, "cannot %s: %s; %s", action,
			strerror_r(code, buffer, sizeof(buffer)), next_step(code));
}

const char *kinperf_cause_text(uint32_t cause)
{
	switch (cause) {
	case KINPERF_CAUSE_HOTPLUG:
		return "a CPU came online or went offline; measure again while the CPUs stay as they are";
	case KINPERF_CAUSE_SUSPEND:
		return "the machine was suspended; measure again while it stays awake";
	case KINPERF_CAUSE_ABSENT:
		return "the event does not exist on every CPU; use taskset to stay on those that have it";
	case KINPERF_CAUSE_EVICTED:
		return "another user of the PMU took its hardware counter; stop that user or ask for fewer hardware events";
	case KINPERF_CAUSE_NO_COUNTER:
		return "no counter was free after hotplug or resume; measure again, with fewer hardware events";
	case KINPERF_CAUSE_LOST_TASK:
		return "a new task could not be recorded; free some memory or raise /sys/module/kinperf/parameters/max_members";
	case KINPERF_CAUSE_TURNS:
		return "it took turns with other hardware events; for an exact count, ask for fewer of them";
	case KINPERF_CAUSE_EXCLUDED_CPU:
		return "kinperf is told to keep its counters off that CPU; use taskset to stay on others, or change /sys/module/kinperf/parameters/excluded_cpus";
	default:
		return "the module gave a cause that this library does not know; update libkinperf";
	}
}
