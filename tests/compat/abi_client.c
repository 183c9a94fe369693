// SPDX-License-Identifier: GPL-2.0
/*
 * A program written against the raw ABI of release 0.1.0. It relies only on what that header
 * promises, so it must pass on every later module.
 */
#include <fcntl.h>
#include <kinperf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "client.h"

/* The faults come second, so that a wrong stride or offset cannot find them. */
enum {
	CLOCK,
	FAULTS,
	NR_EVENTS
};

#define READ_SIZE (sizeof(struct kinperf_totals) + NR_EVENTS * sizeof(struct kinperf_total))
#define ENTRY_SIZE (sizeof(struct kinperf_member) + NR_EVENTS * sizeof(__u64))
#define RING_SIZE (128 * 1024)

static int device;

static const void *at(const void *base, __u64 offset)
{
	return (const char *)base + offset;
}

static struct kinperf_event *events_of(const struct kinperf_create *request)
{
	return (struct kinperf_event *)(uintptr_t)request->events;
}

static struct kinperf_create *new_request(__u32 flags)
{
	struct kinperf_event *events = fenced(NR_EVENTS * sizeof(*events));

	events[CLOCK] = events[FAULTS] = (struct kinperf_event){
		.size = sizeof(*events),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
	};
	events[FAULTS].config = PERF_COUNT_SW_PAGE_FAULTS;
	events[FAULTS].flags = KINPERF_EVENT_EXCLUDE_KERNEL;
	return SIZED(struct kinperf_create, .flags = flags, .events = (uintptr_t)events,
		     .nr_events = NR_EVENTS);
}

static int create_and_join(struct kinperf_create *request)
{
	struct kinperf_attach *attach = SIZED(struct kinperf_attach);
	int family = ioctl(device, KINPERF_IOC_CREATE, request);

	REQUIRE(family >= 0);
	CHECK_EQ(request->size, sizeof(*request));
	REQUIRE(!ioctl(family, KINPERF_IOC_ATTACH, attach));
	CHECK_EQ(attach->size, sizeof(*attach));
	CHECK_EQ(attach->joined, 1);
	return family;
}

static __u64 read_faults(int family, struct kinperf_totals *totals, size_t room)
{
	ssize_t length = read(family, totals, room);
	const struct kinperf_total *total = at(totals, totals->size);

	REQUIRE(length > 0);
	CHECK(totals->size >= sizeof(*totals));
	CHECK_EQ(length, totals->size + NR_EVENTS * sizeof(*total));
	CHECK_EQ(totals->nr_events, NR_EVENTS);
	CHECK_EQ(total[FAULTS].time_running, totals->time_enabled);
	return total[FAULTS].value;
}

static __u64 faults_of_touching(int family, size_t room)
{
	struct kinperf_totals *totals = fenced(room);
	__u64 before = read_faults(family, totals, room);

	touch_beside_outsider();
	return read_faults(family, totals, room) - before;
}

/* Both parts go side by side, so that every offset counts from the start. */
static const struct kinperf_mapping *map_family(int family)
{
	struct kinperf_mapping layout;
	char *base = mmap(NULL, sizeof(layout), PROT_READ, MAP_SHARED, family, 0);

	REQUIRE(base != MAP_FAILED);
	memcpy(&layout, base, sizeof(layout));
	munmap(base, sizeof(layout));
	base = mmap(NULL, layout.length + layout.tail_length, PROT_READ, MAP_SHARED, family, 0);
	REQUIRE(base != MAP_FAILED);
	if (layout.tail_length)
		REQUIRE(mmap(base + layout.tail_offset, layout.tail_length, PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_FIXED, family, layout.tail_offset) != MAP_FAILED);
	return (const void *)base;
}

static void unmap_family(const struct kinperf_mapping *layout)
{
	munmap((void *)layout, layout->length + layout->tail_length);
}

static void info_describes_the_module(void)
{
	struct kinperf_info *info = SIZED(struct kinperf_info);

	REQUIRE(!ioctl(device, KINPERF_IOC_INFO, info));
	CHECK_EQ(info->size, sizeof(*info));
	CHECK_EQ(info->abi_version, KINPERF_ABI_VERSION);
	CHECK_EQ(info->nr_cpus, get_nprocs_conf());
	CHECK(info->rights & KINPERF_RIGHT_PRIVILEGED);
	CHECK(info->limits[KINPERF_LIMIT_FAMILY_EVENTS] >= NR_EVENTS);
	CHECK(info->version[0] && memchr(info->version, 0, sizeof(info->version)));
}

static void refusals_are_written_back(void)
{
	struct kinperf_create *request = new_request(0);
	struct kinperf_info *info = SIZED(struct kinperf_info);

	events_of(request)[FAULTS].config = 9999;
	CHECK_EQ(ERRNO_OF(ioctl(device, KINPERF_IOC_CREATE, request)), ENOENT);
	CHECK_EQ(request->refusal.event, FAULTS);
	CHECK_EQ(request->size, sizeof(*request));

	REQUIRE(!ioctl(device, KINPERF_IOC_INFO, info));
	request = new_request(0);
	request->publish_interval = 1;
	CHECK_EQ(ERRNO_OF(ioctl(device, KINPERF_IOC_CREATE, request)), EDQUOT);
	CHECK_EQ(request->refusal.limit, KINPERF_LIMIT_PUBLISH_US);
	CHECK_EQ(request->refusal.value, info->limits[KINPERF_LIMIT_PUBLISH_US]);
}

static void read_counts_each_touched_page(void)
{
	int family = create_and_join(new_request(KINPERF_CREATE_DISABLED));

	CHECK_EQ(faults_of_touching(family, READ_SIZE), 0);
	CHECK_EQ(ERRNO_OF(ioctl(family, KINPERF_IOC_ENABLE, 0UL)), 0);
	CHECK_EQ(faults_of_touching(family, READ_SIZE), NR_PAGES);
	CHECK_EQ(faults_of_touching(family, READ_SIZE + 8), NR_PAGES);
	CHECK_EQ(faults_of_touching(family, 1024), NR_PAGES);
	CHECK_EQ(ERRNO_OF(ioctl(family, KINPERF_IOC_ACK, 0UL)), 0);
	CHECK_EQ(ERRNO_OF(ioctl(family, KINPERF_IOC_DISABLE, 0UL)), 0);
	CHECK_EQ(faults_of_touching(family, READ_SIZE), 0);
	CHECK_EQ(ERRNO_OF(read(family, fenced(READ_SIZE - 8), READ_SIZE - 8)), EMSGSIZE);
	close(family);
}

static void attach_takes_a_pidfd(void)
{
	pid_t child = park_child();
	int family = create_and_join(new_request(0));
	struct kinperf_attach *attach = SIZED(struct kinperf_attach, .flags = KINPERF_ATTACH_PIDFD,
					      .target = syscall(SYS_pidfd_open, child, 0),
					      .scope = KINPERF_SCOPE_TREE);

	CHECK_EQ(ERRNO_OF(ioctl(family, KINPERF_IOC_ATTACH, attach)), 0);
	CHECK_EQ(attach->joined, 1);
	end_child(child);
	CHECK_EQ(ERRNO_OF(ioctl(family, KINPERF_IOC_ATTACH, attach)), ESRCH);
	CHECK_EQ(attach->size, sizeof(*attach));
	close(attach->target);
	close(family);
}

static __u64 own_faults(const struct kinperf_member *member)
{
	CHECK(member->size >= sizeof(*member));
	CHECK_EQ(member->nr_counts, NR_EVENTS);
	return ((const __u64 *)at(member, member->size))[FAULTS];
}

/* The caller and @child are the members, and their own counts add up to @faults. */
static void check_members(int family, size_t room, pid_t child, __u64 faults)
{
	void *page = fenced(room);
	struct kinperf_members *request =
		SIZED(struct kinperf_members, .buffer = (uintptr_t)page, .buffer_size = room);
	__u64 sum = 0;
	int seen = 0;

	do {
		REQUIRE(!ioctl(family, KINPERF_IOC_MEMBERS, request));
		CHECK_EQ(request->size, sizeof(*request));
		CHECK((size_t)request->nr_members * request->stride <= room);
		for (__u32 i = 0; i < request->nr_members; i++, seen++) {
			const struct kinperf_member *member = at(page, i * request->stride);

			CHECK_HAS(member->name, "abi_client");
			CHECK_EQ(member->pid, (pid_t)member->ppid == getpid() ? child : getpid());
			CHECK((pid_t)member->pid != child || own_faults(member) >= NR_PAGES);
			sum += own_faults(member);
		}
	} while (request->nr_members);
	CHECK_EQ(seen, 2);
	CHECK_EQ(sum, faults);
}

static void members_fit_the_room_that_is_given(void)
{
	int family = create_and_join(new_request(KINPERF_CREATE_OWN_COUNTS));
	pid_t child = park_child();
	__u64 faults;

	REQUIRE(!ioctl(family, KINPERF_IOC_DISABLE, 0UL));
	faults = read_faults(family, fenced(READ_SIZE), READ_SIZE);
	check_members(family, ENTRY_SIZE, child, faults);
	check_members(family, 2 * ENTRY_SIZE, child, faults);
	check_members(family, 1024, child, faults);
	end_child(child);
	close(family);
}

/* Of a disabled family, whose slots stand still. */
static __u64 mapped_faults(const struct kinperf_mapping *layout, __u64 time_enabled)
{
	__u64 faults = 0, time = 0;

	for (__u32 cpu = 0; cpu < layout->nr_cpus; cpu++) {
		const struct kinperf_slot *slot =
			at(layout, layout->slot_offset + cpu * layout->slot_stride);
		const __u64 *values = at(slot, layout->slot_values_offset);
		const struct kinperf_gap *gaps = at(slot, layout->slot_gaps_offset);

		CHECK(slot->size >= sizeof(*slot) && slot->size <= layout->slot_values_offset);
		CHECK_EQ(gaps[FAULTS].time, 0);
		faults += values[FAULTS];
		time += slot->time_enabled;
	}
	CHECK_EQ(time, time_enabled);
	return faults;
}

static void check_mapped_status(const struct kinperf_mapping *layout)
{
	const struct kinperf_status *status = at(layout, layout->status_offset);
	const struct kinperf_event_status *event =
		at(layout, layout->event_status_offset + FAULTS * layout->event_status_stride);

	CHECK(status->size >= sizeof(*status));
	CHECK_EQ(status->flags, KINPERF_STATUS_PRIVILEGED);
	CHECK_EQ(status->adopted, 1);
	CHECK_EQ(status->members, 1);
	CHECK_EQ(status->peak_members, 2);
	CHECK_EQ(status->born, 1);
	CHECK(event->size >= sizeof(*event) && event->size <= layout->event_status_stride);
	CHECK_EQ(event->failed_cpu, -1);
}

static void the_mapping_agrees_with_read(void)
{
	int family = create_and_join(new_request(0));
	const struct kinperf_mapping *layout = map_family(family);
	struct kinperf_totals *totals = fenced(READ_SIZE);
	__u64 faults;

	CHECK(layout->size >= sizeof(*layout) && layout->size <= layout->status_offset);
	CHECK_EQ(layout->abi_version, KINPERF_ABI_VERSION);
	CHECK_EQ(layout->nr_events, NR_EVENTS);
	CHECK_EQ(faults_of_touching(family, READ_SIZE), NR_PAGES);
	run_child(fresh_pages(NR_PAGES));
	REQUIRE(!ioctl(family, KINPERF_IOC_DISABLE, 0UL));
	faults = read_faults(family, totals, READ_SIZE);
	CHECK_EQ(mapped_faults(layout, totals->time_enabled), faults);
	check_mapped_status(layout);
	unmap_family(layout);
	close(family);
}

/* What the rings say about one child. */
struct life {
	__u32 pid;
	char *pages;
	int births, exits, samples, samples_in_pages;
	__u64 own_faults;
};

static void note_member_record(struct life *life, const struct kinperf_member_record *record)
{
	const struct kinperf_member *member = &record->member;
	const struct kinperf_record_trailer *trailer =
		at(member, member->size + member->nr_counts * sizeof(__u64));

	CHECK(trailer + 1 == at(record, record->header.size));
	CHECK_EQ(member->pid, life->pid);
	CHECK_EQ(trailer->pid, life->pid);
	if (record->header.type == KINPERF_RECORD_MEMBER_BIRTH) {
		life->births++;
		return;
	}
	CHECK_EQ(WEXITSTATUS(record->exit_status), CHILD_STATUS);
	life->own_faults = own_faults(member);
	life->exits++;
}

static void note_sample(struct life *life, const struct kinperf_sample *sample)
{
	const __u64 *totals = at(sample, sizeof(*sample));

	CHECK_EQ(sample->id, FAULTS + 1);
	CHECK_EQ(totals[0], NR_EVENTS);
	if (sample->pid != life->pid)
		return;
	life->samples++;
	life->samples_in_pages += is_in_pages(sample->address, life->pages);
}

static void drain_ring(const struct kinperf_mapping *layout, __u32 cpu, struct life *life)
{
	const struct kinperf_ring_state *state =
		at(layout, layout->ring_state_offset + cpu * layout->ring_state_stride);
	const void *ring = at(layout, layout->ring_offset + cpu * layout->ring_stride);
	__u64 *tail = (__u64 *)at(layout, layout->tail_offset + cpu * layout->tail_stride);

	CHECK(state->size >= sizeof(*state) && state->size <= layout->ring_state_stride);
	CHECK_EQ(state->lost, 0);
	while (*tail < __atomic_load_n(&state->head, __ATOMIC_ACQUIRE)) {
		const struct perf_event_header *record = at(ring, *tail % layout->ring_size);

		REQUIRE(record->size);
		if (record->type == PERF_RECORD_SAMPLE)
			note_sample(life, (const void *)record);
		if (record->type == KINPERF_RECORD_MEMBER_BIRTH ||
		    record->type == KINPERF_RECORD_MEMBER_EXIT)
			note_member_record(life, (const void *)record);
		__atomic_store_n(tail, *tail + record->size, __ATOMIC_RELEASE);
	}
}

static __u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void records_tell_the_life_of_a_child(void)
{
	struct kinperf_create *request = new_request(KINPERF_CREATE_OWN_COUNTS);
	struct kinperf_sync *sync = SIZED(struct kinperf_sync);
	struct life life = { .pages = fresh_pages(NR_PAGES) };
	const struct kinperf_mapping *layout;
	__u64 before_sync;
	int family;

	events_of(request)[FAULTS].sample_period = 1;
	request->records = KINPERF_RECORDS_TASK | KINPERF_RECORDS_MEMBER;
	request->sample_parts = KINPERF_SAMPLE_TOTALS;
	request->ring_size = RING_SIZE;
	family = create_and_join(request);
	life.pid = run_child(life.pages);
	REQUIRE(!ioctl(family, KINPERF_IOC_DISABLE, 0UL));

	before_sync = now();
	REQUIRE(!ioctl(family, KINPERF_IOC_SYNC, sync));
	CHECK_EQ(sync->size, sizeof(*sync));
	CHECK(sync->time >= before_sync && sync->time <= now());

	layout = map_family(family);
	for (__u32 cpu = 0; cpu < layout->nr_cpus; cpu++)
		drain_ring(layout, cpu, &life);
	CHECK_EQ(life.births, 1);
	CHECK_EQ(life.exits, 1);
	CHECK_EQ(life.samples_in_pages, NR_PAGES);
	CHECK_EQ(life.own_faults, life.samples);
	unmap_family(layout);
	close(family);
}

int main(void)
{
	device = open(KINPERF_DEVICE, O_RDWR | O_CLOEXEC);
	REQUIRE(device >= 0);
	RUN_FENCED(info_describes_the_module);
	RUN_FENCED(refusals_are_written_back);
	RUN_FENCED(read_counts_each_touched_page);
	RUN_FENCED(attach_takes_a_pidfd);
	RUN_FENCED(members_fit_the_room_that_is_given);
	RUN_FENCED(the_mapping_agrees_with_read);
	RUN_FENCED(records_tell_the_life_of_a_child);
	return tap_done();
}
