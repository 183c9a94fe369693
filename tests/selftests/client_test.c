// SPDX-License-Identifier: GPL-2.0
/* Every call of the ABI once. On x86 this is also built as a 32-bit program. */
#include "helpers/test.h"
#include "helpers/pmu.h"
#include "helpers/view.h"

SUITE(client);
PMU_SUITE(pmu_client);

CASE(client, structs_have_the_same_sizes_for_every_client)
{
	EXPECT_EQ(192, sizeof(struct kinperf_info));
	EXPECT_EQ(48, sizeof(struct kinperf_event));
	EXPECT_EQ(80, sizeof(struct kinperf_create));
	EXPECT_EQ(64, sizeof(struct kinperf_holder));
	EXPECT_EQ(24, sizeof(struct kinperf_holders));
	EXPECT_EQ(72, sizeof(struct kinperf_perf_open));
	EXPECT_EQ(24, sizeof(struct kinperf_perf_state));
	EXPECT_EQ(40, sizeof(struct kinperf_attach));
	EXPECT_EQ(16, sizeof(struct kinperf_sync));
	EXPECT_EQ(16, sizeof(struct kinperf_peak));
	EXPECT_EQ(16, sizeof(struct kinperf_waits));
	EXPECT_EQ(64, sizeof(struct kinperf_member));
	EXPECT_EQ(40, sizeof(struct kinperf_members));
	EXPECT_EQ(16, sizeof(struct kinperf_totals));
	EXPECT_EQ(168, sizeof(struct kinperf_mapping));
	EXPECT_EQ(128, sizeof(struct kinperf_status));
	EXPECT_EQ(16, sizeof(struct kinperf_event_status));
	EXPECT_EQ(16, sizeof(struct kinperf_slot));
	EXPECT_EQ(16, sizeof(struct kinperf_gap));
	EXPECT_EQ(48, sizeof(struct kinperf_ring_state));
	EXPECT_EQ(32, sizeof(struct kinperf_record_trailer));
	EXPECT_EQ(64, sizeof(struct kinperf_sample));
	EXPECT_EQ(88, sizeof(struct kinperf_member_record));
	EXPECT_EQ(24, sizeof(struct kinperf_arguments_record));
	EXPECT_EQ(16, sizeof(struct kinperf_failure_record));
}

CASE(client, uses_every_call)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = 16 * getpagesize(),
				      .records = KINPERF_RECORDS_MEMBER,
				      .flags = KINPERF_CREATE_DISABLED | KINPERF_CREATE_OWN_COUNTS);
	struct kinperf_sync sync = { .size = sizeof(sync) };
	struct member *members;
	struct child child;
	__u64 before;

	TH_LOG("a %zu-bit client", 8 * sizeof(long));
	EXPECT_EQ(sizeof(struct kinperf_info), device_info().size);
	EXPECT_EQ(sizeof(struct kinperf_mapping), family.map->size);
	EXPECT_EQ(sizeof(struct kinperf_status), family.status->size);

	if (child_fork(&child)) {
		for (;;) {
			touch_pages(300);
			child_pause();
		}
	}
	ASSERT_EQ(1, family_attach(&family, child.pid, KINPERF_SCOPE_TREE));
	child_step(&child);
	family_enable(&family);
	child_step(&child);
	outsider_await_burst();
	family_disable(&family);
	family_ack(&family);
	EXPECT_COUNT("faults by read()", family_count(&family, 0), 300);
	EXPECT_COUNT("faults by the mapping", family_mapped(&family).event[0].value, 300);

	ASSERT_EQ(1, family_members(&family, 4, &members));
	EXPECT_EQ(child.pid, members[0].task.tid);
	EXPECT_COUNT("faults by MEMBERS", members[0].counts[0], 300);

	before = now();
	ASSERT_EQ(0, try_ioctl(family.fd, KINPERF_IOC_SYNC, &sync));
	EXPECT_BETWEEN("SYNC's time", sync.time, before, now());
	child_kill(&child);
	EXPECT_TRUE(family_await(&family, POLLHUP));
}

CASE(client, uses_the_calls_of_resources)
{
	const struct family family =
		FAMILY(EVENTS(RESOURCE(RSS), RESOURCE(OFFCPU_TIME, .sample_period = MS)),
		       .ring_size = 16 * getpagesize());
	struct kinperf_waits waits = { .size = sizeof(waits) };
	struct kinperf_peak peak = { .size = sizeof(peak) };
	const struct child child = toucher_start(1);
	__u64 written = 0;

	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	outsider_await_burst();
	EXPECT_EQ(0, try_ioctl(family.fd, KINPERF_IOC_TAKE_PEAK, &peak));
	EXPECT_LT(0, peak.rss);
	EXPECT_EQ(family_count(&family, 0), peak.rss);
	EXPECT_EQ(0, try_ioctl(family.fd, KINPERF_IOC_SAMPLE_WAITS, &waits));
	for (__u32 cpu = 0; cpu < family.map->nr_cpus; cpu++)
		written += family_ring_state(&family, cpu)->head;
	EXPECT_EQ(sizeof(struct kinperf_sample), written);
}

CASE(pmu_client, uses_the_calls_of_sharing)
{
	const struct family family = FAMILY(EVENTS(USER_INSTRUCTIONS), SHARING);
	struct kinperf_holder holder = {};
	struct kinperf_holders holders = { sizeof(holders), sizeof(holder), (uintptr_t)&holder };

	EXPECT_EQ(0, try_ioctl(device_open(), KINPERF_IOC_HOLDERS, &holders));
	EXPECT_EQ(1, holders.nr_holders);
	EXPECT_EQ(getpid(), holder.pid);
	EXPECT_EQ(PERF_COUNT_HW_INSTRUCTIONS, holder.config[0]);
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	EXPECT_TRUE(eventually(family_count(&family, 0) > 0));
}

/* The number of PERF_EVENT_IOC_ID depends on the size of a pointer. */
CASE(client, counts_through_the_backend)
{
	const struct child toucher = toucher_start(100);
	const int fd = view_open(FAULT_VIEW(.disabled = 1), toucher.pid);
	struct kinperf_perf_state state = { sizeof(state), fd };

	ASSERT_EQ(0, try_ioctl(device_open(), KINPERF_IOC_PERF_STATE, &state));
	EXPECT_EQ(KINPERF_PERF_UNUSED, state.flags);
	EXPECT_EQ(state.id, view_id(fd));
	view_control(fd, PERF_EVENT_IOC_ENABLE, 0);
	child_step(&toucher);
	EXPECT_COUNT("faults", view_value(fd), 100);
	ASSERT_EQ(0, try_ioctl(device_open(), KINPERF_IOC_PERF_STATE, &state));
	EXPECT_EQ(0, state.flags);
}

/* The 32-bit getppid() has the number of the 64-bit semget(). */
CASE(client, system_calls_count_only_for_a_64_bit_program_as_in_perf)
{
	const struct kinperf_event calls[] = { tracepoint_event("syscalls/sys_enter_getppid"),
					       tracepoint_event("syscalls/sys_enter_semget") };
	struct family family = FAMILY(EVENT_ARRAY(calls, 2));
	const int oracle = native_open(calls[0], 0);

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	call_getppid(5);
	EXPECT_COUNT("getppid", family_count(&family, 0), sizeof(long) == 8 ? 5 : 0);
	EXPECT_COUNT("against native perf", family_count(&family, 0), native_read(oracle).value);
	EXPECT_COUNT("semget", family_count(&family, 1), 0);
}

TEST_HARNESS_MAIN
