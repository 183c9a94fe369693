// SPDX-License-Identifier: GPL-2.0
#include "random_request.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "native.h"
#include "random.h"
#include "resource.h"

#define MOST_EVENTS 4
#define LARGEST_RING (64 * 1024)
/* Whatever size a damaged request claims, the kernel reads or writes no more than a page. */
#define BUFFER_SIZE (64 * 1024)

void *damaged_copy(const void *request, size_t size)
{
	static __thread __u64 buffer[BUFFER_SIZE / sizeof(__u64)];
	unsigned char *copy = memcpy(buffer, request, size);

	memset(copy + size, 0, sizeof(struct kinperf_info));
	if (one_in(5))
		copy[random_below(size + 8)] ^= 1 << random_below(8);
	return copy;
}

void *random_pointer(void *good)
{
	const uintptr_t bad[] = { 0, 1, -4096L, -1L };

	return one_in(200) ? (void *)random_of(bad) : good;
}

static struct kinperf_event random_resource(bool may_sample)
{
	if (may_sample && one_in(3))
		return RESOURCE(OFFCPU_TIME, USER_ONLY, .sample_period = 5 * MS);
	return EVENT(KINPERF_TYPE_RESOURCE, random_below(NR_RESOURCES));
}

/* Few kinds, so that families meet on one counter, and enough to overfill the PMU. */
static struct kinperf_event random_hardware(bool may_sample)
{
	const __u64 configs[] = { PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS };
	const __u32 places[] = { 0, KINPERF_EVENT_WITH_GUEST,
				 KINPERF_EVENT_WITH_GUEST | KINPERF_EVENT_EXCLUDE_HOST };

	if (may_sample && one_in(4))
		return HARDWARE(CPU_CYCLES, USER_ONLY, .sample_period = (1 + one_in(2)) * 20 * MS);
	return EVENT(PERF_TYPE_HARDWARE, random_of(configs),
		     .flags = random_of(places) | !one_in(4) * KINPERF_EVENT_EXCLUDE_KERNEL);
}

/* Calls that the targets and the callers make, of which some never return. */
static const char *const syscall_names[] = {
	"sys_enter_clone", "sys_exit_clone",  "sys_enter_exit", "sys_enter_execve",
	"sys_exit_execve", "sys_enter_ioctl", "sys_exit_ioctl", "sys_exit_read",
};
static long long syscall_ids[sizeof(syscall_names) / sizeof(syscall_names[0])];

/* All of syscalls:*. Only long runs have them, since an emulator is slow to look them up. */
static struct kinperf_event every_syscall[KINPERF_SYSCALL_EVENTS];
static __u32 nr_every_syscall;

static void list_every_syscall(void)
{
	glob_t ids;

	must(!glob("/sys/kernel/tracing/events/syscalls/sys_*/id", 0, NULL, &ids));
	must(ids.gl_pathc <= KINPERF_SYSCALL_EVENTS);
	for (size_t i = 0; i < ids.gl_pathc; i++)
		every_syscall[i] =
			EVENT(PERF_TYPE_TRACEPOINT, read_number("", "%s", ids.gl_pathv[i]));
	nr_every_syscall = ids.gl_pathc;
	globfree(&ids);
}

void random_requests_prepare(void)
{
	if (scaled(false, true))
		list_every_syscall();
	for (size_t i = 0; i < sizeof(syscall_ids) / sizeof(syscall_ids[0]); i++) {
		char name[64];

		snprintf(name, sizeof(name), "syscalls/%s", syscall_names[i]);
		syscall_ids[i] = tracepoint_id(name);
		must(syscall_ids[i] >= 0);
	}
}

static struct kinperf_event random_event(bool may_sample)
{
	const struct kinperf_event counted[] = {
		USER_FAULTS,
		SOFTWARE(TASK_CLOCK),
		SOFTWARE(CONTEXT_SWITCHES),
		SOFTWARE(CPU_MIGRATIONS),
		SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY),
		SOFTWARE(PAGE_FAULTS_MAJ, USER_ONLY),
	};
	const struct kinperf_event sampled[] = {
		SOFTWARE(PAGE_FAULTS, USER_ONLY, .sample_period = 1 + random_below(9)),
		SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY, .sample_period = 1 + random_below(9)),
		SOFTWARE(CPU_CLOCK, .flags = random_below(3), .sample_period = 5 * MS),
	};
	const struct kinperf_event doubtful[] = {
		SOFTWARE(PAGE_FAULTS, .flags = random_below(128), .sample_period = random_below(3)),
		SOFTWARE(CPU_CLOCK, .sample_period = random_word() >> random_below(64)),
		SOFTWARE(TASK_CLOCK, .reserved = random_below(2), .config1 = random_below(2)),
		SOFTWARE(MAX),
		EVENT(KINPERF_TYPE_RESOURCE, random_below(NR_RESOURCES + 2),
		      .flags = random_below(8), .sample_period = random_word() >> random_below(64)),
		HARDWARE(CPU_CYCLES, USER_ONLY, .sample_period = random_below(2) * 10 * MS),
		EVENT(PERF_TYPE_TRACEPOINT, UINT32_MAX),
		EVENT(PERF_TYPE_BREAKPOINT, 0),
		EVENT(INT32_MAX, random_word()),
	};

	if (one_in(10))
		return random_of(doubtful);
	/* With a filter, it takes a counter like any other tracepoint. */
	if (one_in(geteuid() ? 100 : 8))
		return EVENT(PERF_TYPE_TRACEPOINT, random_of(syscall_ids),
			     .flags = one_in(4) * KINPERF_EVENT_EXCLUDE_USER);
	if (one_in(3))
		return random_hardware(may_sample);
	if (one_in(3))
		return random_resource(may_sample);
	return may_sample && one_in(2) ? random_of(sampled) : random_of(counted);
}

static __u32 random_records(void)
{
	return random_below(16) | one_in(2) * KINPERF_RECORDS_ARGUMENTS |
	       one_in(8) * (KINPERF_RECORDS_EXEC_COUNTS | KINPERF_RECORDS_MEMBER);
}

struct kinperf_create *random_create_request(void)
{
	static __thread struct kinperf_event events[MOST_EVENTS];
	const bool has_rings = !one_in(3);
	const __u32 parts = has_rings ? random_below(16) : 0;
	struct kinperf_create *request = RANDOM_REQUEST(
		struct kinperf_create, .flags = random_below(16), .follow = random_below(3),
		.nr_events = 1 + random_below(MOST_EVENTS),
		.publish_interval = random_below(3) * 20 * MS,
		.records = has_rings * random_records(), .sample_parts = parts,
		.ring_size = has_rings * getpagesize() << random_below(3),
		.watermark = has_rings * random_below(1024),
		.stack_size = parts & KINPERF_SAMPLE_USER_STACK ? 8 * random_below(64) : 0);

	for (int i = 0; i < MOST_EVENTS; i++) {
		events[i] = random_event(has_rings);
		events[i].flags |= one_in(i ? 3 : 50) * KINPERF_EVENT_GROUPED;
	}
	request->events = (uintptr_t)random_pointer(events);
	/* These would be valid, but past the array or more than the guest's memory. */
	if (request->nr_events > MOST_EVENTS)
		request->nr_events = UINT32_MAX;
	if (request->ring_size > LARGEST_RING)
		request->ring_size |= 1;
	if (nr_every_syscall && one_in(15))
		*request = *REQUEST(EVENT_ARRAY(every_syscall, nr_every_syscall),
				    .flags = random_below(8));
	return request;
}
