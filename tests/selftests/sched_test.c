// SPDX-License-Identifier: GPL-2.0
/* The clocks, switches, migrations and tracepoints, against native perf and the scheduler's books. */
#include "helpers/cgroup.h"
#include "helpers/test.h"

SUITE(sched);
SUITE(tracepoints);

/* These events ignore filters, so all three must equal native perf's unfiltered count. */
static __u64 compare_step(struct __test_metadata *_metadata, const struct child *child, int config)
{
	struct family family = FAMILY(EVENTS(EVENT(PERF_TYPE_SOFTWARE, config),
					     EVENT(PERF_TYPE_SOFTWARE, config, USER_ONLY),
					     EVENT(PERF_TYPE_SOFTWARE, config, KERNEL_ONLY)));
	int oracle = native_open(EVENT(PERF_TYPE_SOFTWARE, config), child->pid);
	struct totals totals;
	__u64 native;

	family_attach(&family, child->pid, KINPERF_SCOPE_TREE);
	child_step(child);
	outsider_await_burst();
	totals = family_read(&family);
	native = native_read(oracle).value;
	EXPECT_COUNT("unfiltered, against native perf", totals.event[0].value, native);
	EXPECT_COUNT(":u", totals.event[1].value, native);
	EXPECT_COUNT(":k", totals.event[2].value, native);
	return totals.event[0].value;
}

static struct child start_napper(void)
{
	struct child child;

	if (child_fork(&child)) {
		for (;;) {
			nap(40);
			child_pause();
		}
	}
	return child;
}

CASE(sched, switches_of_one_task)
{
	struct child child = start_napper();
	__u64 before = switches_of(child.pid);
	__u64 counted = compare_step(_metadata, &child, PERF_COUNT_SW_CONTEXT_SWITCHES);

	EXPECT_COUNT("against the scheduler", counted, switches_of(child.pid) - before);
	EXPECT_GT(counted, 0);
}

CASE(sched, switches_between_members)
{
	struct family family = FAMILY(EVENTS(SOFTWARE(CONTEXT_SWITCHES)));
	struct child players[2];
	int pipes[2][2];
	__u64 expected = 0;

	must(!pipe(pipes[0]) && !pipe(pipes[1]) && !move_to_cpu(online_cpu(0)));
	for (int i = 0; i < 2; i++) {
		if (child_fork(&players[i])) {
			char ball = 0;

			for (int round = 0; round < 300; round++)
				must(write(pipes[i][1], &ball, 1) == 1 &&
				     read(pipes[!i][0], &ball, 1) == 1);
			child_pause();
			_exit(0);
		}
		expected -= switches_of(players[i].pid);
		family_attach(&family, players[i].pid, KINPERF_SCOPE_THREAD);
	}
	for (int i = 0; i < 2; i++)
		child_release(&players[i]);
	for (int i = 0; i < 2; i++) {
		child_await_pause(&players[i]);
		expected += switches_of(players[i].pid);
	}
	EXPECT_COUNT("switches, against the scheduler", family_count(&family, 0), expected);
	EXPECT_GE(expected, 300);
}

static void *nap_in_thread(void *unused)
{
	nap(3);
	return NULL;
}

CASE(sched, switches_of_tasks_that_exit)
{
	struct family family = FAMILY(EVENTS(SOFTWARE(CONTEXT_SWITCHES)));
	struct child child;
	__u64 native;
	int oracle;

	if (child_fork(&child)) {
		for (int i = 0; i < 60; i++)
			thread_join(thread_start(nap_in_thread, NULL));
		_exit(0);
	}
	oracle = native_open(SOFTWARE(CONTEXT_SWITCHES), child.pid);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);
	native = native_read(oracle).value;
	/* The two stop at different points of an exit, and a task can be preempted between them. */
	EXPECT_NEAR("switches, against native perf", family_count(&family, 0), native, native / 20);
}

CASE(sched, migrations)
{
	int first = online_cpu(0), second = online_cpu(1);
	struct child child;

	NEED(first != second, "needs two CPUs");
	must(!move_to_cpu(first));
	if (child_fork(&child)) {
		for (int i = 0; i < 20; i++)
			must(!move_to_cpu(second) && !move_to_cpu(first));
		child_pause();
		_exit(0);
	}
	EXPECT_EQ(40, compare_step(_metadata, &child, PERF_COUNT_SW_CPU_MIGRATIONS));
}

CASE(sched, migrations_at_birth_and_wake_up)
{
	struct family family = FAMILY(EVENTS(SOFTWARE(CPU_MIGRATIONS)));
	struct child child;
	__u64 native;
	int oracle;

	NEED(nr_online_cpus() > 1, "needs two CPUs");
	if (child_fork(&child)) {
		for (int i = 0; i < 20; i++) {
			pthread_t threads[4];

			must(!move_to_cpu(online_cpu(i)) && !allow_all_cpus());
			for (int j = 0; j < 4; j++)
				threads[j] = thread_start(nap_in_thread, NULL);
			for (int j = 0; j < 4; j++)
				thread_join(threads[j]);
		}
		_exit(0);
	}
	oracle = native_open(SOFTWARE(CPU_MIGRATIONS), child.pid);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);
	native = native_read(oracle).value;
	EXPECT_NEAR("migrations, against native perf", family_count(&family, 0), native,
		    native / 20 + 1);
	EXPECT_GT(native, 0);
}

CASE(sched, cgroup_switches)
{
	struct child child = start_napper();
	__u64 apart;

	NEED(native_supports(SOFTWARE(CGROUP_SWITCHES)), "native perf lacks it on this kernel");
	NEED(cgroup_create(), "needs cgroup2 on /sys/fs/cgroup");
	compare_step(_metadata, &child, PERF_COUNT_SW_CGROUP_SWITCHES);
	cgroup_enter(child.pid);
	apart = compare_step(_metadata, &child, PERF_COUNT_SW_CGROUP_SWITCHES);
	child_kill(&child);
	cgroup_remove();
	EXPECT_GT(apart, 0);
}

/* icount/exact_times_test.c compares that time with native perf's and the scheduler's. */
CASE(sched, both_clocks_are_the_time_enabled_under_any_filter)
{
	const struct family family =
		FAMILY(EVENTS(SOFTWARE(TASK_CLOCK), SOFTWARE(CPU_CLOCK),
			      SOFTWARE(TASK_CLOCK, USER_ONLY), SOFTWARE(CPU_CLOCK, KERNEL_ONLY)));
	struct child child = calling_tree_start();
	struct totals totals;

	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);
	totals = family_read(&family);
	EXPECT_GT(totals.time_enabled, 0);
	for (int i = 0; i < 4; i++)
		EXPECT_COUNT("a clock", totals.event[i].value, totals.time_enabled);
}

CASE(tracepoints, count_known_calls_as_native_perf_does)
{
	static const char *const names[] = { "syscalls/sys_enter_getppid",
					     "syscalls/sys_exit_getppid", "task/task_newtask" };
	static const int known[] = { 10 * 2 * 25, 10 * 2 * 25, 10 * 3 };
	struct kinperf_event events[3];
	struct family family;
	struct child child = calling_tree_start();
	int oracles[3];

	for (int i = 0; i < 3; i++) {
		events[i] = tracepoint_event(names[i]);
		oracles[i] = native_open(events[i], child.pid);
	}
	family = FAMILY(EVENT_ARRAY(events, 3));
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);
	for (int i = 0; i < 3; i++) {
		EXPECT_COUNT(names[i], family_count(&family, i), known[i]);
		EXPECT_COUNT("against native perf", family_count(&family, i),
			     native_read(oracles[i]).value);
	}
}

/* The module folds on this very tracepoint, so the order of the two probes must not matter. */
CASE(tracepoints, sched_switch_counts_for_the_outgoing_task)
{
	struct kinperf_event event = tracepoint_event("sched/sched_switch");
	struct family family = FAMILY(EVENTS(event));
	struct child child = start_napper();
	__u64 before = switches_of(child.pid);

	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	outsider_await_burst();
	EXPECT_COUNT("sched_switch, against the scheduler", family_count(&family, 0),
		     switches_of(child.pid) - before);
}

TEST_HARNESS_MAIN
