// SPDX-License-Identifier: GPL-2.0
/* Lives, sleeps and time on a run queue, each within 1% of its oracle. */

#include "../helpers/test.h"
#include "../helpers/icount.h"
#include "../helpers/resource.h"
#include "../helpers/tree.h"

SUITE(exact_times);

static void work_for_a_millisecond(void)
{
	spin(MS / 2);
	nap(1);
}

CASE(exact_times, each_members_times_add_up_to_its_life)
{
	const struct family family = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	struct rings rings = rings_of(&family);
	__u64 compared = 0;
	struct child root;

	NEED_ICOUNT();
	must(!move_to_cpu(online_cpu(0)));
	root = tree_start(work_for_a_millisecond);
	family_attach(&family, root.pid, KINPERF_SCOPE_TREE);
	tree_run(&root);
	rings_drain(&rings);
	for_each_record_of(KINPERF_RECORD_MEMBER_BIRTH, birth, &rings) {
		for_each_record_of(KINPERF_RECORD_MEMBER_EXIT, end, &rings) {
			const __u64 life = end->time - birth->time;

			if (member_in(end)->task.id != member_in(birth)->task.id)
				continue;
			EXPECT_NEAR("a life", life_in(own_times(member_in(end))), life, life / 100);
			compared++;
		}
	}
	EXPECT_COUNT("lives", compared, TREE_TASKS - 1);
}

static __u64 queued_by_schedstat(pid_t pid)
{
	return read_number(" ", "/proc/%d/schedstat", pid);
}

/* Three take turns on one CPU. One of them is an outsider. */
CASE(exact_times, time_queued_is_the_schedulers)
{
	const struct family family = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	struct child children[3];
	__u64 before[2], sum = 0;

	NEED_ICOUNT();
	must(!move_to_cpu(online_cpu(0)));
	for (int i = 0; i < 3; i++) {
		if (child_fork(&children[i])) {
			for (int round = 0; round < 10; round++) {
				spin(3 * MS);
				nap(2);
			}
			child_pause();
		}
	}
	for (int i = 0; i < 2; i++) {
		family_attach(&family, children[i].pid, KINPERF_SCOPE_TREE);
		before[i] = queued_by_schedstat(children[i].pid);
	}
	for (int i = 0; i < 3; i++)
		child_release(&children[i]);
	for (int i = 0; i < 3; i++)
		child_await_pause(&children[i]);
	for (int i = 0; i < 2; i++) {
		const struct member member = family_member(&family, children[i].pid);
		const __u64 queued = queued_by_schedstat(children[i].pid) - before[i];

		EXPECT_LT(10 * MS, queued);
		EXPECT_NEAR("a member's", own_times(&member).runqueue, queued, queued / 100);
		sum += queued;
	}
	EXPECT_NEAR("the family's", family_times(&family).runqueue, sum, sum / 100);
}

CASE(exact_times, sleep_is_what_the_sleeper_measures)
{
	const struct family family = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	__u64 *slept = shared_memory(sizeof(*slept));
	struct rings rings = rings_of(&family);
	struct times times;
	pid_t pid;

	NEED_ICOUNT();
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	pid = fork_tied();
	if (!pid) {
		for (int round = 0; round < 5; round++) {
			const struct moment sleep = MOMENT_OF(sleep_ms(100));

			*slept += sleep.latest - sleep.earliest;
			spin(5 * MS);
		}
		_exit(0);
	}
	reap(pid);
	rings_drain(&rings);
	times = own_times(recorded_member(&rings, KINPERF_RECORD_MEMBER_EXIT, pid));
	EXPECT_NEAR("its sleep", times.sleep, *slept, *slept / 100);
}

TEST_HARNESS_MAIN
