// SPDX-License-Identifier: GPL-2.0
/* Lives, sleeps, time on a run queue and CPU time by mode, each against its oracle. */
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>

#include "../helpers/test.h"
#include "../helpers/icount.h"
#include "../helpers/resource.h"
#include "../helpers/tree.h"

/* The CPU time over which the two clocks must come within 5 points of getrusage(). */
#define LONG_RUN (2 * SECOND)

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

static __u64 nanoseconds(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * 1000;
}

/* It alternates between the two modes for the whole run. */
static pid_t start_worker(struct child *child, int user_rounds, int kernel_rounds)
{
	if (child_fork(child)) {
		static char buffer[64 * 1024];
		const int zeros = open("/dev/zero", O_RDONLY);

		while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < LONG_RUN) {
			for (int i = 0; i < user_rounds; i++)
				run_loop(100000);
			for (int i = 0; i < kernel_rounds; i++)
				must(read(zeros, buffer, sizeof(buffer)) > 0);
		}
		_exit(0);
	}
	return child->pid;
}

CASE(exact_times, clocks_divide_cpu_time_as_getrusage_does)
{
	const struct family family = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	struct rings rings = rings_of(&family);
	struct child workers[2];
	struct rusage usage;
	struct times times;
	__u64 user, system;

	NEED_ICOUNT();
	must(!move_to_cpu(online_cpu(0)));
	family_attach(&family, start_worker(&workers[0], 20, 1), KINPERF_SCOPE_TREE);
	family_attach(&family, start_worker(&workers[1], 0, 20), KINPERF_SCOPE_TREE);
	for (int i = 0; i < 2; i++)
		child_release(&workers[i]);
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(workers[i].pid, wait4(workers[i].pid, NULL, 0, &usage));
		rings_drain(&rings);
		times = own_times(
			recorded_member(&rings, KINPERF_RECORD_MEMBER_EXIT, workers[i].pid));
		user = nanoseconds(usage.ru_utime);
		system = nanoseconds(usage.ru_stime);
		EXPECT_NEAR("a member's user time, in thousandths", 1000 * times.user / times.cpu,
			    1000 * user / (user + system), 50);
	}
}

static void work_in_both_modes(void)
{
	run_loop(200000);
	nap(1);
	touch_pages_in_kernel(20);
}

/* Most of these tasks meet one tick, or none. */
CASE(exact_times, clocks_of_short_lives_divide_as_getrusage_does)
{
	const struct family family = FAMILY(TIME_EVENTS());
	struct rusage usage;
	struct times times;
	__u64 user, system;
	struct child root;

	NEED_ICOUNT();
	must(!move_to_cpu(online_cpu(0)));
	if (child_fork(&root)) {
		while (family_count(&family, 0) < LONG_RUN) {
			const pid_t pid = fork_tied();

			if (!pid) {
				work_in_both_modes();
				_exit(0);
			}
			reap(pid);
		}
		_exit(0);
	}
	family_attach(&family, root.pid, KINPERF_SCOPE_TREE);
	child_release(&root);
	ASSERT_EQ(root.pid, wait4(root.pid, NULL, 0, &usage));
	times = family_times(&family);
	user = nanoseconds(usage.ru_utime);
	system = nanoseconds(usage.ru_stime);
	printf("# %llu processes\n", load(family.status->born));
	EXPECT_NEAR("user time, in thousandths", 1000 * times.user / times.cpu,
		    1000 * user / (user + system), 50);
}

static void *spin_in_thread(void *unused)
{
	spin(40 * MS);
	return NULL;
}

CASE(exact_times, task_clock_lies_between_native_perf_and_getrusage)
{
	const struct family family = FAMILY(EVENTS(SOFTWARE(TASK_CLOCK)));
	__u64 before, used, native;
	struct rusage usage;
	struct child child;
	clockid_t clock;
	int oracle;

	NEED_ICOUNT();
	must(!move_to_cpu(online_cpu(0)));
	if (child_fork(&child)) {
		for (int i = 0; i < 2; i++) {
			pid_t pid = fork_tied();
			pthread_t thread = thread_start(spin_in_thread, NULL);

			spin(40 * MS);
			thread_join(thread);
			if (!pid)
				_exit(0);
			reap(pid);
			outsider_await_burst();
		}
		_exit(0);
	}
	oracle = native_open(SOFTWARE(TASK_CLOCK), child.pid);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	must(!clock_getcpuclockid(child.pid, &clock));
	before = clock_ns(clock);
	child_release(&child);
	spin(50 * MS);
	ASSERT_EQ(child.pid, wait4(child.pid, NULL, 0, &usage));

	used = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime) - before;
	native = native_read(oracle).value;
	TH_LOG("native perf %llu, getrusage %llu", native, used);
	EXPECT_BETWEEN("task-clock", family_count(&family, 0), MIN(native, used) / 100 * 97,
		       MAX(native, used) / 100 * 103);
}

TEST_HARNESS_MAIN
