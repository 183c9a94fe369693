// SPDX-License-Identifier: GPL-2.0
#include "family.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

void list_distinct_events(struct kinperf_event events[DISTINCT_EVENTS])
{
	const __u32 filters[] = { KINPERF_EVENT_EXCLUDE_KERNEL, KINPERF_EVENT_EXCLUDE_USER, 0 };
	const __u64 configs[] = { PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN,
				  PERF_COUNT_SW_PAGE_FAULTS_MAJ, PERF_COUNT_SW_ALIGNMENT_FAULTS,
				  PERF_COUNT_SW_EMULATION_FAULTS };

	for (int i = 0; i < DISTINCT_EVENTS; i++)
		events[i] = EVENT(PERF_TYPE_SOFTWARE, configs[i % 5], .flags = filters[i / 5]);
}

int device_open(void)
{
	int fd = open(KINPERF_DEVICE, O_RDWR | O_CLOEXEC);

	must(fd >= 0);
	return fd;
}

int try_ioctl(int fd, unsigned long command, void *argument)
{
	int result = ioctl(fd, command, argument);

	return result < 0 ? -errno : result;
}

struct kinperf_info device_info(void)
{
	struct kinperf_info info = { .size = sizeof(info) };
	int device = device_open();

	must(!ioctl(device, KINPERF_IOC_INFO, &info));
	close(device);
	return info;
}

void await_teardowns(void)
{
	const long long max_counters = parameter("max_counters");

	/* Before it refuses a counter, CREATE waits for the families that might give one back. */
	set_parameter("max_counters", 0);
	must(try_create(REQUEST(EVENTS(EVENT(PERF_TYPE_TRACEPOINT, 0)))) == -EDQUOT);
	set_parameter("max_counters", max_counters);
}

bool no_family_is_left(void)
{
	const bool are_all_closed = eventually(device_info().nr_families == 0);

	await_teardowns();
	return are_all_closed;
}

int try_create(struct kinperf_create *request)
{
	int device = device_open();
	int fd = try_ioctl(device, KINPERF_IOC_CREATE, request);

	close(device);
	return fd;
}

static const void *mapped_at(const struct family *family, __u64 offset)
{
	return (const char *)family->map + offset;
}

struct family family_map(int fd)
{
	struct family family = { .fd = fd };
	struct kinperf_mapping *first, layout;

	first = mmap(NULL, sizeof(*first), PROT_READ, MAP_SHARED, fd, 0);
	must(first != MAP_FAILED);
	layout = *first;
	munmap(first, sizeof(*first));

	family.map = mmap(NULL, layout.length, PROT_READ, MAP_SHARED, fd, 0);
	must(family.map != MAP_FAILED);
	family.status = mapped_at(&family, layout.status_offset);
	if (layout.tail_length) {
		family.tails = mmap(NULL, layout.tail_length, PROT_READ | PROT_WRITE, MAP_SHARED,
				    fd, layout.tail_offset);
		must(family.tails != MAP_FAILED);
	}
	return family;
}

struct family family_create(struct kinperf_create *request)
{
	int fd = try_create(request);

	must(fd >= 0);
	return family_map(fd);
}

void family_close(struct family *family)
{
	if (family->tails)
		must(!munmap(family->tails, family->map->tail_length));
	must(!munmap((void *)family->map, family->map->length));
	must(!close(family->fd));
	*family = (struct family){ .fd = -1 };
}

int try_attach(const struct family *family, pid_t target, enum kinperf_scope scope)
{
	struct kinperf_attach request = { .size = sizeof(request),
					  .target = target,
					  .scope = scope };

	return try_ioctl(family->fd, KINPERF_IOC_ATTACH, &request) ?: (int)request.joined;
}

int family_attach(const struct family *family, pid_t target, enum kinperf_scope scope)
{
	int joined = try_attach(family, target, scope);

	must(joined >= 0);
	return joined;
}

void family_enable(const struct family *family)
{
	must(!ioctl(family->fd, KINPERF_IOC_ENABLE, 0));
}

void family_disable(const struct family *family)
{
	must(!ioctl(family->fd, KINPERF_IOC_DISABLE, 0));
}

void family_ack(const struct family *family)
{
	must(!ioctl(family->fd, KINPERF_IOC_ACK, 0));
}

int try_read(const struct family *family, struct totals *totals)
{
	__u64 turn_time[MAX_EVENTS] = {};
	size_t turns_size = 0;
	ssize_t length;

	memset(totals, 0, sizeof(*totals));
	length = read(family->fd, totals, sizeof(*totals));
	if (length < 0)
		return -errno;
	must(totals->size == offsetof(struct totals, event));
	if (family->map && family->map->slot_turns_offset)
		turns_size = totals->nr_events * sizeof(turn_time[0]);
	must((size_t)length ==
	     totals->size + totals->nr_events * sizeof(totals->event[0]) + turns_size);
	/* They come straight after the last event. */
	memcpy(turn_time, &totals->event[totals->nr_events], turns_size);
	memset(&totals->event[totals->nr_events], 0, turns_size);
	memcpy(totals->turn_time, turn_time, turns_size);
	return 0;
}

struct totals family_read(const struct family *family)
{
	struct totals totals;

	must(!try_read(family, &totals));
	return totals;
}

__u64 family_count(const struct family *family, int event)
{
	return family_read(family).event[event].value;
}

static const void *in_slot(const struct family *family, int cpu, __u64 offset)
{
	return mapped_at(family,
			 family->map->slot_offset + cpu * family->map->slot_stride + offset);
}

const struct kinperf_gap *family_gap(const struct family *family, int cpu, int event)
{
	const struct kinperf_gap *gaps = in_slot(family, cpu, family->map->slot_gaps_offset);

	return &gaps[event];
}

struct totals family_slot(const struct family *family, int cpu)
{
	const struct kinperf_slot *slot = in_slot(family, cpu, 0);
	const __u64 *values = in_slot(family, cpu, family->map->slot_values_offset);
	const __u64 *turn_time = in_slot(family, cpu, family->map->slot_turns_offset);
	struct totals totals = { offsetof(struct totals, event), family->map->nr_events };
	__u32 sequence;

	must(totals.nr_events <= MAX_EVENTS);
	do {
		sequence = load(slot->sequence);
		totals.time_enabled = slot->time_enabled;
		for (__u32 i = 0; i < totals.nr_events; i++) {
			totals.event[i].value = values[i];
			totals.event[i].time_running =
				totals.time_enabled - family_gap(family, cpu, i)->time;
			totals.turn_time[i] = family->map->slot_turns_offset ? turn_time[i] : 0;
		}
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (sequence & 1 || sequence != load(slot->sequence));
	return totals;
}

struct totals family_mapped(const struct family *family)
{
	struct totals sum = family_slot(family, 0);

	for (__u32 cpu = 1; cpu < family->map->nr_cpus; cpu++) {
		struct totals slot = family_slot(family, cpu);

		sum.time_enabled += slot.time_enabled;
		for (__u32 i = 0; i < sum.nr_events; i++) {
			sum.event[i].value += slot.event[i].value;
			sum.event[i].time_running += slot.event[i].time_running;
			sum.turn_time[i] += slot.turn_time[i];
		}
	}
	return sum;
}

const struct kinperf_event_status *family_event_status(const struct family *family, int event)
{
	const struct kinperf_mapping *map = family->map;

	return mapped_at(family, map->event_status_offset + event * map->event_status_stride);
}

const struct kinperf_ring_state *family_ring_state(const struct family *family, int cpu)
{
	const struct kinperf_mapping *map = family->map;

	return mapped_at(family, map->ring_state_offset + cpu * map->ring_state_stride);
}

static int poll_for(const struct family *family, int conditions, int timeout_ms)
{
	struct pollfd entry = { .fd = family->fd, .events = conditions };

	while (poll(&entry, 1, timeout_ms) < 0)
		must(errno == EINTR);
	return entry.revents;
}

int family_poll(const struct family *family)
{
	return poll_for(family, POLLIN, 0);
}

/* Sleeps in poll(), so that a missing wake-up shows as a failure. */
bool family_await(const struct family *family, int conditions)
{
	__u64 deadline = now() + PATIENCE;

	return eventually((poll_for(family, conditions, PATIENCE / MS) & conditions) ==
			  conditions) &&
	       now() < deadline;
}

static sigset_t only_sigio(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	return signals;
}

void family_ask_for_sigio(const struct family *family)
{
	sigset_t signals = only_sigio();

	must(!sigprocmask(SIG_BLOCK, &signals, NULL));
	must(!fcntl(family->fd, F_SETOWN, getpid()));
	must(!fcntl(family->fd, F_SETFL, O_ASYNC));
}

bool sigio_comes(void)
{
	struct timespec patience = { .tv_sec = PATIENCE / SECOND };
	sigset_t signals = only_sigio();

	return TEMP_FAILURE_RETRY(sigtimedwait(&signals, NULL, &patience)) == SIGIO;
}

int family_members(const struct family *family, int per_page, struct member **members)
{
	size_t nr_counts = family->map->nr_events * (family->map->slot_turns_offset ? 3 : 1);
	size_t largest = sizeof(struct kinperf_member) + nr_counts * sizeof(__u64);
	char *page = malloc(per_page * largest);
	struct kinperf_members request = {
		.size = sizeof(request),
		.buffer_size = per_page * largest,
		.buffer = (uintptr_t)page,
	};
	int count = 0;

	*members = NULL;
	do {
		struct member *grown;

		must(!ioctl(family->fd, KINPERF_IOC_MEMBERS, &request));
		grown = realloc(*members, (count + request.nr_members + 1) * sizeof(*grown));
		must(grown && request.stride <= sizeof(*grown));
		for (__u32 i = 0; i < request.nr_members; i++, count++) {
			memset(&grown[count], 0, sizeof(*grown));
			memcpy(&grown[count], page + i * request.stride, request.stride);
		}
		*members = grown;
	} while (request.nr_members);
	free(page);
	return count;
}

const struct member *find_member(const struct member *members, int count, pid_t tid)
{
	for (int i = 0; i < count; i++)
		if (members[i].task.tid == (__u32)tid)
			return &members[i];
	return NULL;
}
