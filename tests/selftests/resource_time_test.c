// SPDX-License-Identifier: GPL-2.0
/* CPU time by mode and the three waits: how they add up, and where each wait belongs. */
#include <sched.h>

#include "helpers/test.h"
#include "helpers/resource.h"
#include "helpers/tree.h"

SUITE(resource_time);

static void run_and_sleep(void)
{
	spin(MS / 2);
	touch_pages_in_kernel(20);
	nap(1);
}

CASE(resource_time, parts_add_up_in_totals_slots_and_own_counts_over_a_tree)
{
	const struct child root = tree_start(run_and_sleep);
	const struct family family = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	struct times own = {}, total, mapped;
	struct rings rings = rings_of(&family);
	__u64 wrong = 0, since;
	struct totals totals;

	since = now();
	family_attach(&family, root.pid, KINPERF_SCOPE_TREE);
	tree_run(&root);
	totals = family_read(&family);
	total = times_in(totals);
	mapped = times_in(family_mapped(&family));
	rings_drain(&rings);

	for_each_record_of(KINPERF_RECORD_MEMBER_EXIT, record, &rings) {
		const struct member *member = member_in(record);
		const struct times times = own_times(member);
		const __u64 start = member->task.start_time > since ? member->task.start_time :
								      since;

		wrong += !parts_add_up(times) || times.cpu < MS / 4 ||
			 life_in(times) > (record->time - start) / 100 * 101;
		for (int i = 0; i < NR_TIMES; i++)
			own.all[i] += times.all[i];
	}
	for (__u32 cpu = 0; cpu < family.map->nr_cpus; cpu++)
		EXPECT_TRUE(parts_add_up(times_in(family_slot(&family, cpu))));
	EXPECT_TRUE(parts_add_up(total));
	EXPECT_COUNT("exits", rings_count(&rings, KINPERF_RECORD_MEMBER_EXIT), TREE_TASKS);
	EXPECT_COUNT("members with wrong times", wrong, 0);
	for (int i = 0; i < NR_TIMES; i++) {
		EXPECT_COUNT("a time in the exit records", own.all[i], total.all[i]);
		EXPECT_EQ(total.all[i], mapped.all[i]);
		EXPECT_EQ(totals.time_enabled, totals.event[i].time_running);
	}
}

CASE(resource_time, sleeper_that_never_runs_is_counted_by_read_and_members)
{
	const struct family family = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	const struct child child = toucher_start(1);
	struct moment attached, asked;
	struct totals totals;
	struct times own;

	/* What it slept before it joined is not the family's. */
	sleep_ms(50);
	attached = MOMENT_OF(family_attach(&family, child.pid, KINPERF_SCOPE_TREE));
	for (int round = 0; round < 2; round++) {
		outsider_await_burst();
		asked = MOMENT_OF(totals = family_read(&family));
		EXPECT_LASTED("sleep by read()", times_in(totals).sleep, attached, asked);
		EXPECT_EQ(times_in(totals).sleep, life_in(times_in(totals)));
		EXPECT_TRUE(parts_add_up(times_in(totals)));
		EXPECT_EQ(0, totals.time_enabled);

		asked = MOMENT_OF({
			const struct member member = family_member(&family, child.pid);

			own = own_times(&member);
		});
		EXPECT_LASTED("sleep by MEMBERS", own.sleep, attached, asked);
		EXPECT_EQ(own.sleep, life_in(own));
	}
	child_step(&child);
	asked = MOMENT_OF(totals = family_read(&family));
	EXPECT_LASTED("its life once it has woken", life_in(times_in(totals)), attached, asked);
}

CASE(resource_time, stopped_member_sleeps)
{
	const struct family family = FAMILY(TIME_EVENTS());
	const struct child child = toucher_start(1);
	struct times before, after;
	struct moment first, second;

	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	ASSERT_EQ(0, kill(child.pid, SIGSTOP));
	ASSERT_EQ(child.pid, waitpid(child.pid, NULL, WUNTRACED));
	await_asleep(child.pid);
	first = MOMENT_OF(before = family_times(&family));
	outsider_await_burst();
	second = MOMENT_OF(after = family_times(&family));
	EXPECT_LASTED("sleep", after.sleep - before.sleep, first, second);
	EXPECT_COUNT("its life", life_in(after) - life_in(before), after.sleep - before.sleep);
}

static void set_priority(pid_t pid, int priority)
{
	must(!sched_setscheduler(pid, SCHED_FIFO, &(struct sched_param){ priority }));
}

CASE(resource_time, woken_member_that_is_starved_is_queued_and_not_asleep)
{
	const struct family family = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	struct moment attached, woken, asked;
	struct times total, own, final;
	struct member member;
	struct child child;

	must(!move_to_cpu(last_cpu()));
	if (child_fork(&child))
		_exit(0);
	set_priority(child.pid, 1);
	set_priority(0, 2);
	attached = MOMENT_OF(family_attach(&family, child.pid, KINPERF_SCOPE_TREE));
	/* From the release on this task must not sleep, so all the code that it needs runs now. */
	family_member(&family, child.pid);
	family_times(&family);
	spin(MS);
	sleep_ms(20);

	woken = MOMENT_OF(child_release(&child));
	spin(40 * MS);
	asked = MOMENT_OF({
		total = family_times(&family);
		member = family_member(&family, child.pid);
	});
	reap(child.pid);
	own = own_times(&member);
	final = family_times(&family);

	ASSERT_EQ(0, own.cpu);
	EXPECT_LASTED("sleep by read()", total.sleep, attached, woken);
	EXPECT_LASTED("time queued by read()", total.runqueue, woken, asked);
	EXPECT_COUNT("sleep by MEMBERS", own.sleep, total.sleep);
	EXPECT_LASTED("time queued by MEMBERS", own.runqueue, woken, asked);
	EXPECT_COUNT("sleep in the end", final.sleep, total.sleep);
	EXPECT_GE(final.runqueue, own.runqueue);
}

CASE(resource_time, finished_wait_goes_to_the_cpu_that_next_runs_the_member)
{
	const struct family family = FAMILY(TIME_EVENTS());
	struct moment attached, woken;
	struct child child;
	cpu_set_t other;

	NEED(nr_online_cpus() > 1, "needs two CPUs");
	must(!move_to_cpu(online_cpu(0)));
	if (child_fork(&child))
		_exit(0);
	attached = MOMENT_OF(family_attach(&family, child.pid, KINPERF_SCOPE_TREE));
	CPU_ZERO(&other);
	CPU_SET(online_cpu(1), &other);
	ASSERT_EQ(0, sched_setaffinity(child.pid, sizeof(other), &other));
	outsider_await_burst();
	family_read(&family);
	woken = MOMENT_OF(child_finish(&child));
	family_read(&family);

	EXPECT_LASTED("sleep on the new CPU", times_in(family_slot(&family, online_cpu(1))).sleep,
		      attached, woken);
	EXPECT_COUNT("all times on the old one",
		     life_in(times_in(family_slot(&family, online_cpu(0)))), 0);
}

TEST_HARNESS_MAIN
