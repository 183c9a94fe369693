// SPDX-License-Identifier: GPL-2.0
/* CPUs that come and go, and an event that only some of them have. */
#include "helpers/steady.h"
#include "helpers/test_pmu.h"

SUITE(hotplug);

CASE(hotplug, counts_under_load_are_exact_or_their_gap_is_reported)
{
	int cycles = scaled(3, 200), nr_cpus = nr_online_cpus();
	struct steady steady;

	NEED(can_be_unplugged(last_cpu()), "needs a CPU that can go offline");
	steady_start(&steady);
	steady_run(&steady);
	for (int i = 0; i < cycles; i++) {
		int cpu = online_cpu(1 + i % (nr_cpus - 1));

		ASSERT_EQ(0, set_cpu_online(cpu, false));
		steady_await_progress(&steady);
		ASSERT_EQ(0, set_cpu_online(cpu, true));
		steady_await_progress(&steady);
	}
	steady_stop_and_check(_metadata, &steady, KINPERF_CAUSE_HOTPLUG);
	EXPECT_COUNT("CPU changes", steady.family.status->cpu_changes, 2 * cycles);
	steady_check_every_cpu_counts(_metadata, &steady);
}

CASE(hotplug, a_cpu_that_changes_while_no_member_runs_leaves_no_gap)
{
	int cpu = last_cpu();
	struct steady steady;

	NEED(can_be_unplugged(cpu), "needs a CPU that can go offline");
	steady_start(&steady);
	ASSERT_EQ(0, set_cpu_online(cpu, false));
	ASSERT_EQ(0, set_cpu_online(cpu, true));
	EXPECT_FALSE(steady.family.status->flags & KINPERF_STATUS_GAP);
	EXPECT_EQ(2, steady.family.status->cpu_changes);
	EXPECT_EQ(0, family_poll(&steady.family));
	steady_check_every_cpu_counts(_metadata, &steady);
}

/* With more CPUs present than were booted, that CPU has never run before. */
CASE(hotplug, a_cpu_first_onlined_after_create_is_counted)
{
	int cpu = can_be_unplugged(last_cpu() + 1) ? last_cpu() + 1 : last_cpu();
	struct steady steady;

	NEED(can_be_unplugged(cpu), "needs a CPU that can go offline");
	TH_LOG("CPU %d was %s at the start", cpu, cpu_is_online(cpu) ? "online" : "offline");
	ASSERT_EQ(0, set_cpu_online(cpu, false));
	steady_start(&steady);
	steady_run(&steady);
	ASSERT_EQ(0, set_cpu_online(cpu, true));
	steady_await_progress(&steady);
	steady_stop_and_check(_metadata, &steady, KINPERF_CAUSE_HOTPLUG);
	steady_check_every_cpu_counts(_metadata, &steady);
}

CASE(hotplug, cpu_numbers_may_be_sparse)
{
	int hole = online_cpu(1);
	struct steady steady;

	NEED(nr_online_cpus() > 2 && can_be_unplugged(hole), "needs three CPUs, and hotplug");
	ASSERT_EQ(0, set_cpu_online(hole, false));
	steady_start(&steady);
	steady_run(&steady);
	steady_stop_and_check(_metadata, &steady, 0);
	steady_check_every_cpu_counts(_metadata, &steady);
	EXPECT_EQ(0, family_slot(&steady.family, hole).time_enabled);
}

static void poke(int times)
{
	while (times--)
		test_pmu_set(PARTIAL_PMU, "poke", 1);
}

static void check_partial_event(struct __test_metadata *_metadata, const struct family *family)
{
	struct totals totals = family_read(family);
	__u64 time_on_even = 0, pokes_on_even = 0;

	for (int i = 0; i < nr_online_cpus(); i++) {
		int cpu = online_cpu(i);

		EXPECT_EQ(cpu % 2 ? KINPERF_CAUSE_ABSENT : 0, family_gap(family, cpu, 1)->causes);
		time_on_even += cpu % 2 ? 0 : family_slot(family, cpu).time_enabled;
		pokes_on_even += cpu % 2 ? 0 : 10;
	}
	EXPECT_COUNT("pokes", totals.event[1].value, pokes_on_even);
	EXPECT_COUNT("time running", totals.event[1].time_running, time_on_even);
	EXPECT_LT(time_on_even, totals.time_enabled);
	EXPECT_EQ(totals.time_enabled, totals.event[0].time_running);
	EXPECT_EQ(0, family_event_status(family, 0)->causes);
	EXPECT_EQ(KINPERF_CAUSE_ABSENT, family_event_status(family, 1)->causes);
	EXPECT_EQ(-1, family_event_status(family, 1)->failed_cpu);
	EXPECT_EQ(KINPERF_STATUS_GAP,
		  family->status->flags & (KINPERF_STATUS_GAP | KINPERF_STATUS_FAILED));
	EXPECT_EQ(0, family_poll(family));
}

CASE(hotplug, an_event_on_some_cpus_only_says_how_much_it_covered)
{
	struct family family;
	struct child child;

	NEED(cpu_is_online(0) && cpu_is_online(1), "needs CPUs 0 and 1");
	NEED_TEST_PMU(PARTIAL_PMU);

	must(!move_to_cpu(0));
	if (child_fork(&child)) {
		for (int i = 0;; i++) {
			must(!move_to_cpu(online_cpu(i)));
			poke(10);
			child_pause();
		}
	}
	family = FAMILY(EVENTS(SOFTWARE(PAGE_FAULTS_MIN), test_pmu_event(PARTIAL_PMU)));
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	for (int i = 0; i < nr_online_cpus(); i++) {
		child_step(&child);
		poke(3);
		if (!i)
			EXPECT_FALSE(family.status->flags & KINPERF_STATUS_GAP);
	}
	check_partial_event(_metadata, &family);
	family_close(&family);
	EXPECT_TRUE(test_pmu_unload(PARTIAL_PMU));
}

TEST_HARNESS_MAIN
