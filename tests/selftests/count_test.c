// SPDX-License-Identifier: GPL-2.0
/* Totals by read(): whose work is in them, and ENABLE and DISABLE. */
#include "helpers/test.h"

SUITE(totals);
SUITE(enable);

CASE(totals, n_pages_in_one_task_are_n_faults)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));
	struct child child = toucher_start(1000);

	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	outsider_await_burst();
	touch_pages(100);
	child_step(&child);
	EXPECT_COUNT("faults", family_count(&family, 0), 2000);
}

CASE(totals, a_task_reads_its_own_count_exactly)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));
	__u64 counts[4];

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		outsider_await_burst();
		touch_pages(77);
		counts[i] = family_count(&family, 0);
	}
	EXPECT_COUNT("faults between two reads", counts[3] - counts[2], 77);
}

static void *touch_in_thread(void *pages)
{
	touch_pages((long)pages);
	return NULL;
}

/* The user-mode faults of so many short-lived tasks, by kinperf and by native perf. */
static void count_tasks(bool threads, int tasks, long pages, __u64 *counted, __u64 *native)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));
	struct child child;
	int oracle;

	if (child_fork(&child)) {
		for (int i = 0; i < tasks; i++) {
			pid_t pid;

			if (threads) {
				thread_join(thread_start(touch_in_thread, (void *)pages));
				continue;
			}
			pid = fork_tied();
			if (!pid) {
				touch_pages(pages);
				_exit(0);
			}
			reap(pid);
		}
		_exit(0);
	}
	oracle = native_open(USER_FAULTS, child.pid);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	outsider_await_burst();
	child_finish(&child);
	*counted = family_count(&family, 0);
	*native = native_read(oracle).value;
	must(family.status->born == (__u64)tasks);
}

/* A task faults to start, too. Two runs that differ only in their pages take that out. */
static void check_pages_over_tasks(struct __test_metadata *_metadata, bool threads, int tasks)
{
	__u64 few, many, native;

	count_tasks(threads, tasks, 1, &few, &native);
	EXPECT_COUNT("faults with 1 page a task, against native perf", few, native);
	count_tasks(threads, tasks, 11, &many, &native);
	EXPECT_COUNT("faults with 11 pages a task, against native perf", many, native);
	EXPECT_NEAR("their difference", many - few, 10 * tasks, tasks / 10);
}

CASE(totals, n_pages_over_many_threads_are_n_faults)
{
	check_pages_over_tasks(_metadata, true, scaled(200, 2000));
}

CASE(totals, n_pages_over_many_processes_are_n_faults)
{
	check_pages_over_tasks(_metadata, false, scaled(100, 1000));
}

CASE(totals, a_stopped_child_runs_exits_and_reads_back_as_often_as_asked)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS, getppid_calls(), SOFTWARE(TASK_CLOCK),
					     SOFTWARE(CONTEXT_SWITCHES)));
	pid_t pid = fork_tied();
	struct totals first;
	int oracle;

	if (!pid) {
		raise(SIGSTOP);
		touch_pages(200);
		call_getppid(30);
		outsider_await_burst();
		_exit(0);
	}
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	oracle = native_open(USER_FAULTS, pid);
	ASSERT_EQ(1, family_attach(&family, pid, KINPERF_SCOPE_PROCESS));
	kill(pid, SIGCONT);
	reap(pid);

	first = family_read(&family);
	EXPECT_COUNT("faults", first.event[0].value, native_read(oracle).value);
	EXPECT_COUNT("getppid() calls", first.event[1].value, 30);
	EXPECT_GT(first.event[2].value, 0);
	EXPECT_GT(first.event[3].value, 0);
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(first.time_enabled, first.event[i].time_running);
	for (int i = 0; i < 3; i++) {
		struct totals again;

		outsider_await_burst();
		again = family_read(&family);
		EXPECT_EQ(0, memcmp(&first, &again, sizeof(first)));
	}
}

CASE(totals, hold_all_of_a_child_once_wait_returns)
{
	struct family family = FAMILY(EVENTS(getppid_calls()));
	int rounds = scaled(30, 1000);

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	for (int round = 1; round <= rounds; round++) {
		pid_t pid = fork_tied();

		if (!pid) {
			move_to_cpu(online_cpu(round));
			call_getppid(5);
			_exit(0);
		}
		reap(pid);
		ASSERT_EQ(5 * round, family_count(&family, 0));
	}
}

CASE(totals, are_exact_while_a_member_runs_on_another_cpu)
{
	struct family family =
		FAMILY(EVENTS(getppid_calls()), .publish_interval = KINPERF_MAX_PUBLISH_INTERVAL);
	__u64 *calls = shared_memory(sizeof(*calls));
	__u64 before = 0, counted = 0, after = 0;
	struct child child;

	NEED(nr_online_cpus() > 1, "needs two CPUs");
	must(!move_to_cpu(online_cpu(0)));
	if (child_fork(&child)) {
		must(!move_to_cpu(online_cpu(1)));
		for (;;) {
			call_getppid(1);
			increment(*calls);
			relax();
		}
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_release(&child);
	for (int i = 0; i < 30 && before <= counted && counted <= after + 1; i++) {
		ASSERT_TRUE(eventually(load(*calls) > after + 1));
		before = load(*calls);
		counted = family_count(&family, 0);
		after = load(*calls);
	}
	EXPECT_BETWEEN("calls", counted, before, after + 1);
}

static void *call_in_thread(void *unused)
{
	call_getppid(3);
	return NULL;
}

CASE(totals, never_go_backwards_while_members_come_and_go)
{
	struct family family = FAMILY(EVENTS(getppid_calls(), SOFTWARE(PAGE_FAULTS),
					     SOFTWARE(TASK_CLOCK), SOFTWARE(CONTEXT_SWITCHES)));
	int rounds = scaled(25, 1000), reads = 0;
	struct totals last = {};
	struct child roots[2];

	for (int i = 0; i < 2; i++) {
		if (child_fork(&roots[i])) {
			while (rounds--) {
				pid_t pid = fork_tied();

				thread_join(thread_start(call_in_thread, NULL));
				if (!pid)
					_exit(0);
				reap(pid);
			}
			_exit(0);
		}
		family_attach(&family, roots[i].pid, KINPERF_SCOPE_TREE);
	}
	child_release(&roots[0]);
	child_release(&roots[1]);
	for (bool ended = false; !ended; reads++) {
		struct totals next;

		ended = family_poll(&family) & POLLHUP;
		ASSERT_EQ(0, try_read(&family, &next));
		ASSERT_GE(next.time_enabled, last.time_enabled);
		for (int i = 0; i < 4; i++) {
			ASSERT_GE(next.event[i].value, last.event[i].value);
			ASSERT_EQ(next.time_enabled, next.event[i].time_running);
		}
		last = next;
		if (reads % 8 == 7)
			nap(1);
	}
	TH_LOG("%d reads", reads);
	EXPECT_COUNT("calls", last.event[0].value, 2 * rounds * 2 * 3);
}

CASE(totals, read_refuses_a_short_or_bad_buffer)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS, SOFTWARE(TASK_CLOCK)));
	size_t size = sizeof(struct kinperf_totals) + 2 * sizeof(struct kinperf_total);
	void *closed = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct totals totals;

	EXPECT_EQ(size, read(family.fd, &totals, size));
	EXPECT_EQ(-1, read(family.fd, &totals, size - 1));
	EXPECT_EQ(EMSGSIZE, errno);
	EXPECT_EQ(-1, read(family.fd, closed, size));
	EXPECT_EQ(EFAULT, errno);
}

CASE(enable, only_what_falls_between_enable_and_disable_counts)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_DISABLED);
	struct child child = toucher_start(100);

	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	EXPECT_EQ(0, family_read(&family).time_enabled);
	for (int round = 1; round <= 3; round++) {
		EXPECT_FALSE(family.status->flags & KINPERF_STATUS_ENABLED);
		/* Neither call nests. */
		for (int i = 0; i < round; i++)
			family_enable(&family);
		EXPECT_TRUE(family.status->flags & KINPERF_STATUS_ENABLED);
		child_step(&child);
		outsider_await_burst();
		for (int i = round; i <= 3; i++)
			family_disable(&family);
		child_step(&child);
		EXPECT_COUNT("faults", family_count(&family, 0), 100 * round);
	}
}

CASE(enable, both_calls_hold_on_every_cpu_while_children_are_busy)
{
	struct family family =
		FAMILY(EVENTS(getppid_calls(), SOFTWARE(TASK_CLOCK), SOFTWARE(PAGE_FAULTS)),
		       .flags = KINPERF_CREATE_DISABLED);
	__u64 *calls = shared_memory(sizeof(*calls));
	__u64 at_most = 0, at_least = 0;
	struct child children[3];

	for (int i = 0; i < 3; i++) {
		if (child_fork(&children[i])) {
			must(!move_to_cpu(online_cpu(i + 1)));
			for (;;) {
				touch_pages(1);
				call_getppid(1);
				increment(*calls);
				relax();
			}
		}
		family_attach(&family, children[i].pid, KINPERF_SCOPE_THREAD);
		child_release(&children[i]);
	}
	for (int round = 0; round < scaled(4, 200); round++) {
		__u64 outer = load(*calls), inner;
		struct totals stopped, later;

		family_enable(&family);
		inner = load(*calls);
		ASSERT_TRUE(eventually(load(*calls) > inner + 200));
		/* Each child may be between its call and its count of it. */
		at_least += load(*calls) - inner - 3;
		family_disable(&family);
		at_most += load(*calls) - outer + 3;

		stopped = family_mapped(&family);
		inner = load(*calls);
		ASSERT_TRUE(eventually(load(*calls) > inner + 200));
		later = family_read(&family);
		ASSERT_EQ(0, memcmp(&stopped, &later, sizeof(later)));
	}
	EXPECT_BETWEEN("calls", family_count(&family, 0), at_least, at_most);
}

TEST_HARNESS_MAIN
