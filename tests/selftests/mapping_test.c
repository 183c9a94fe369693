// SPDX-License-Identifier: GPL-2.0
/* The mapped totals: their layout and protection, and what reading costs others. */
#include <sched.h>

#include "helpers/test.h"

SUITE(mapping);

CASE(mapping, describes_itself)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS, SOFTWARE(TASK_CLOCK)));
	const struct kinperf_mapping *map = family.map;

	EXPECT_EQ(KINPERF_ABI_VERSION, map->abi_version);
	EXPECT_EQ(2, map->nr_events);
	EXPECT_EQ(device_info().nr_cpus, map->nr_cpus);
	EXPECT_EQ(KINPERF_DEFAULT_PUBLISH_INTERVAL, map->publish_interval);
	EXPECT_EQ(0, map->length % getpagesize());
	EXPECT_EQ(map->length, map->tail_offset);
	EXPECT_EQ(0, map->tail_length);
	EXPECT_EQ(0, map->ring_size);
	EXPECT_LE(map->slot_offset + map->nr_cpus * map->slot_stride, map->length);
	EXPECT_LE(map->slot_values_offset + 2 * sizeof(__u64), map->slot_stride);
	EXPECT_LE(map->slot_gaps_offset + 2 * sizeof(struct kinperf_gap), map->slot_stride);
	for (__u32 cpu = 0; cpu < map->nr_cpus; cpu++) {
		const struct kinperf_slot *slot =
			(const void *)map + map->slot_offset + cpu * map->slot_stride;

		EXPECT_EQ(sizeof(*slot), slot->size);
	}
	for (int event = 0; event < 2; event++) {
		const struct kinperf_event_status *status = family_event_status(&family, event);

		EXPECT_EQ(sizeof(*status), status->size);
		EXPECT_EQ(0, status->causes);
		EXPECT_EQ(-1, status->failed_cpu);
	}
}

CASE(mapping, is_read_only_but_for_the_tails)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = 4 * getpagesize());
	size_t page = getpagesize(), length = family.map->length;
	size_t whole = length + family.map->tail_length;
	int writable = PROT_READ | PROT_WRITE, status;
	pid_t pid;

	for (size_t offset = 0; offset < length; offset += page) {
		void *one = mmap(NULL, page, PROT_READ, MAP_SHARED, family.fd, offset);

		ASSERT_NE(MAP_FAILED, one);
		EXPECT_EQ(0, memcmp(one, (const char *)family.map + offset, page));
		EXPECT_EQ(-1, mprotect(one, page, writable));
		EXPECT_EQ(MAP_FAILED, mmap(NULL, page, writable, MAP_SHARED, family.fd, offset));
	}
	EXPECT_EQ(MAP_FAILED, mmap(NULL, whole, writable, MAP_SHARED, family.fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, page, writable, MAP_PRIVATE, family.fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, whole + page, PROT_READ, MAP_SHARED, family.fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, page, PROT_READ, MAP_SHARED, family.fd, whole));

	pid = fork_tied();
	if (!pid) {
		*(volatile __u32 *)&family.status->flags = 0;
		_exit(0);
	}
	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	EXPECT_EQ(SIGSEGV, WTERMSIG(status));
}

CASE(mapping, has_each_count_in_the_slot_of_its_cpu)
{
	struct family family = FAMILY(EVENTS(getppid_calls()));
	int nr_cpus = nr_online_cpus();
	struct totals mapped, read;
	struct child child;

	if (child_fork(&child)) {
		for (int i = 0; i < nr_cpus; i++) {
			must(!move_to_cpu(online_cpu(i)));
			call_getppid(10 + i);
			outsider_await_burst();
		}
		_exit(0);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_finish(&child);
	ASSERT_TRUE(eventually(load(family.status->flags) & KINPERF_STATUS_ENDED));
	for (int i = 0; i < nr_cpus; i++)
		EXPECT_COUNT("calls", family_slot(&family, online_cpu(i)).event[0].value, 10 + i);
	mapped = family_mapped(&family);
	read = family_read(&family);
	EXPECT_EQ(0, memcmp(&mapped, &read, sizeof(read)));
}

CASE(mapping, goes_on_counting_after_the_fd_is_closed)
{
	struct child child = toucher_start(90);
	struct family family = FAMILY(EVENTS(USER_FAULTS));

	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	close(family.fd);
	child_step(&child);
	outsider_await_burst();
	EXPECT_TRUE(eventually(family_mapped(&family).event[0].value >= 90));
	EXPECT_COUNT("faults", family_mapped(&family).event[0].value, 90);
}

CASE(mapping, is_never_torn)
{
	struct kinperf_event clock = SOFTWARE(TASK_CLOCK), faults = SOFTWARE(PAGE_FAULTS);
	struct family family = FAMILY(EVENTS(clock, faults, clock, faults));
	struct totals last = {};
	int changes = 0;

	for (int i = 0; i < 2; i++) {
		struct child child;

		if (child_fork(&child)) {
			must(!move_to_cpu(online_cpu(i + 1)));
			for (;;) {
				touch_pages(1);
				nap(1);
			}
		}
		family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
		child_release(&child);
	}
	for (long wanted = scaled(100, 20000); changes < wanted; relax()) {
		struct totals next = family_mapped(&family);

		ASSERT_EQ(next.time_enabled, next.event[0].value);
		ASSERT_EQ(next.time_enabled, next.event[2].value);
		ASSERT_EQ(next.event[1].value, next.event[3].value);
		ASSERT_GE(next.time_enabled, last.time_enabled);
		ASSERT_GE(next.event[1].value, last.event[1].value);
		changes += next.time_enabled != last.time_enabled;
		last = next;
	}
	TH_LOG("%d changes seen, up to %llu faults", changes, last.event[1].value);
}

static __u64 second_cpus_interrupts(void)
{
	return interrupts_on(online_cpu(1), "Function call interrupts");
}

static __u64 interrupts_by_reads(const struct family *family, int reads)
{
	__u64 before = second_cpus_interrupts();

	while (reads--)
		family_read(family);
	return second_cpus_interrupts() - before;
}

CASE(mapping, read_interrupts_only_cpus_that_run_a_member)
{
	struct family family = FAMILY(EVENTS(SOFTWARE(TASK_CLOCK)));
	struct child sleeper, spinner;

	NEED(nr_online_cpus() > 1, "needs two CPUs");
	must(!move_to_cpu(online_cpu(1)));
	sleeper = toucher_start(1);
	if (child_fork(&spinner)) {
		must(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
		for (;;)
			relax();
	}
	must(!move_to_cpu(online_cpu(0)));
	family_attach(&family, sleeper.pid, KINPERF_SCOPE_THREAD);
	child_step(&sleeper);
	child_release(&spinner);
	ASSERT_TRUE(eventually(sched_getscheduler(spinner.pid) == SCHED_FIFO));

	EXPECT_BETWEEN("interrupts of an outsider", interrupts_by_reads(&family, 200), 0, 40);
	family_attach(&family, spinner.pid, KINPERF_SCOPE_THREAD);
	EXPECT_GT(interrupts_by_reads(&family, 200), 40);
}

TEST_HARNESS_MAIN
