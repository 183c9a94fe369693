// SPDX-License-Identifier: GPL-2.0
/* Resources through libkinperf: resets, the mapping, budgets, peaks and waits under way. */
#include "helpers/library.h"
#include "helpers/holder.h"
#include "helpers/resource.h"

SUITE(library_resource);

CASE(library_resource, reset_restarts_a_wait_under_way_and_leaves_levels)
{
	struct kinperf_family *family = OPEN("offcpu-time,rss,peak-rss");
	struct kinperf_total before[3], after[3], mapped[3];
	const struct child child = holder_start(4 * MB);
	struct moment reset, asked;
	__u64 waited;

	attach(family, &child);
	child_step(&child);
	child_step(&child);
	sleep_ms(100);
	ASSERT_EQ(0, kinperf_read(family, before, NULL));
	reset = MOMENT_OF(must(!kinperf_reset(family)));
	outsider_await_burst();
	asked = MOMENT_OF(must(!kinperf_read(family, after, NULL)));
	ASSERT_EQ(0, kinperf_read_mapped(family, mapped, NULL));

	EXPECT_LASTED("the wait since the reset", after[0].value, reset, asked);
	EXPECT_BETWEEN("in the mapping", mapped[0].value, 0, after[0].value);
	EXPECT_LT(0, before[1].value);
	EXPECT_LT(before[1].value + 3 * MB, before[2].value);
	for (int i = 1; i < 3; i++) {
		EXPECT_COUNT("a level", after[i].value, before[i].value);
		EXPECT_COUNT("in the mapping", mapped[i].value, before[i].value);
	}

	/* The whole wait now reaches a slot, with its part from before the reset. */
	child_step(&child);
	asked = MOMENT_OF(waited = read_first(family));
	EXPECT_BETWEEN("once it has woken", waited, after[0].value, longest_between(reset, asked));
	EXPECT_BETWEEN("in the mapping", mapped_first(family), after[0].value, waited);
	for (__u32 cpu = 0; cpu < kinperf_layout(family)->nr_cpus; cpu++) {
		ASSERT_EQ(0, kinperf_read_cpu(family, cpu, mapped, NULL));
		EXPECT_EQ(0, mapped[1].value);
		EXPECT_EQ(0, mapped[2].value);
	}
}

CASE(library_resource, budget_on_a_wait_runs_out_while_no_member_runs)
{
	struct kinperf_family *family = OPEN("task-clock,sleep-time");
	const struct child child = toucher_start(1);
	struct moment attached, seen;
	size_t event = 0;

	ASSERT_EQ(0, kinperf_set_budget(family, 1, 100 * MS));
	EXPECT_FALSE(kinperf_over_budget(family, NULL));
	attached = MOMENT_OF(attach(family, &child));
	seen = MOMENT_OF(must(kinperf_wait_budget(family, PATIENCE / MS, &event) == 1));
	EXPECT_EQ(1, event);
	EXPECT_LE(100 * MS, longest_between(attached, seen));
	EXPECT_TRUE(kinperf_over_budget(family, NULL));
	EXPECT_EQ(0, read_first(family));

	ASSERT_EQ(0, kinperf_set_budget(family, 1, 10 * PATIENCE));
	EXPECT_EQ(0, kinperf_wait_budget(family, 30, NULL));
}

CASE(library_resource, budget_on_the_peak_runs_out_though_the_memory_is_gone)
{
	struct kinperf_family *family = OPEN("rss,peak-rss");
	const struct child child = holder_start(4 * MB), outsider = holder_start(4 * MB);
	size_t event = 0;
	__u64 budget;

	attach(family, &child);
	budget = read_first(family) + 2 * MB;
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, kinperf_set_budget(family, i, budget));
	child_step(&outsider);
	EXPECT_EQ(0, kinperf_wait_budget(family, 30, NULL));

	child_step(&child);
	child_step(&child);
	ASSERT_TRUE(eventually(mapped_first(family) < budget));
	EXPECT_EQ(1, kinperf_wait_budget(family, PATIENCE / MS, &event));
	EXPECT_EQ(1, event);
}

CASE(library_resource, take_peak_ends_an_interval)
{
	struct kinperf_family *family = OPEN("rss");
	const struct child child = holder_start(4 * MB);
	uint64_t high, peak;

	attach(family, &child);
	child_step(&child);
	high = read_first(family);
	child_step(&child);
	ASSERT_EQ(0, kinperf_take_peak(family, &peak));
	EXPECT_BETWEEN("the first interval", peak, high, high + MB);
	ASSERT_EQ(0, kinperf_take_peak(family, &peak));
	EXPECT_COUNT("the second", peak, read_first(family));
	EXPECT_EQ(-EOPNOTSUPP, kinperf_take_peak(OPEN("sleep-time"), &peak));
}

CASE(library_resource, sample_waits_asks_for_room_until_it_is_done)
{
	struct kinperf_family *family = OPEN("offcpu-time/period=1000000/",
					     .ring_size = getpagesize(),
					     .flags = KINPERF_CREATE_DISABLED);
	const struct perf_event_header *record;
	int more, calls = 0, samples = 0;
	uint64_t cursor = 0;
	struct child child;

	if (child_fork(&child)) {
		start_idle_threads(99);
		child_pause();
	}
	child_step(&child);
	attach(family, &child);
	await_threads_asleep(child.pid);
	ASSERT_EQ(0, kinperf_enable(family));
	outsider_await_burst();
	do {
		more = kinperf_sample_waits(family, &cursor);
		while ((record = kinperf_next_record(family)))
			samples += record->type == PERF_RECORD_SAMPLE;
	} while (++calls < 1000 && more == 1);
	EXPECT_EQ(0, more);
	EXPECT_BETWEEN("calls", calls, 2, 100);
	EXPECT_COUNT("samples", samples, 100);
	EXPECT_EQ(-EOPNOTSUPP, kinperf_sample_waits(OPEN("offcpu-time"), &cursor));
}

TEST_HARNESS_MAIN
