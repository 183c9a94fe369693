// SPDX-License-Identifier: GPL-2.0
/* A family with a cgroup as its target: who is a member, from when and until when. */
#include <sched.h>
#include <sys/mount.h>

#include "helpers/test.h"
#include "helpers/cgroup.h"
#include "helpers/sample.h"

#define PAGES 50

CGROUP_SUITE(cgroup);

static struct family family_of(int cgroup)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_OWN_COUNTS);

	family_attach_cgroup(&family, cgroup);
	return family;
}

static int nr_listed(const struct family *family)
{
	struct member *members;
	const int count = family_members(family, 256, &members);

	free(members);
	return count;
}

static void __attribute__((noreturn)) do_job(void)
{
	touch_pages(PAGES);
	_exit(0);
}

enum arrival {
	MOVES_ITSELF,
	IS_MOVED,
	IS_BORN_THERE
};

static void run_job_in(int cgroup, enum arrival arrival)
{
	struct child child;

	if (arrival == MOVES_ITSELF) {
		child.pid = fork_tied();
		if (!child.pid) {
			cgroup_move(cgroup, 0);
			do_job();
		}
		reap(child.pid);
	} else if (arrival == IS_MOVED) {
		if (child_fork(&child))
			do_job();
		cgroup_move(cgroup, child.pid);
		child_finish(&child);
	} else {
		child.pid = cgroup_fork(cgroup);
		if (!child.pid)
			do_job();
		reap(child.pid);
	}
}

CASE(cgroup, short_jobs_that_are_moved_or_born_there_count_as_in_native_perf)
{
	const enum arrival arrivals[] = { MOVES_ITSELF, IS_MOVED, IS_BORN_THERE, IS_BORN_THERE };
	const int target = cgroup_open("target"), below = cgroup_open("target/below");
	const struct cgroup_oracle oracle = cgroup_oracle_open(USER_FAULTS, target);
	const int beside = cgroup_open("beside"), jobs = scaled(40, 1000);
	const struct family family = family_of(target);

	for (int i = 0; i < jobs; i++) {
		run_job_in(i / 4 % 2 ? below : target, arrivals[i % 4]);
		run_job_in(beside, arrivals[i % 4]);
	}
	EXPECT_BETWEEN("native faults", cgroup_oracle_read(&oracle), jobs * PAGES,
		       jobs * 3 * PAGES);
	EXPECT_COUNT("faults", family_count(&family, 0), cgroup_oracle_read(&oracle));
	EXPECT_COUNT("moved in", load(family.status->moved_in), jobs / 2);
	EXPECT_COUNT("born", load(family.status->born), jobs / 2);
	EXPECT_EQ(0, load(family.status->members));
	EXPECT_EQ(0, load(family.status->moved_out));
	EXPECT_EQ(0, load(family.status->flags) & KINPERF_STATUS_DENIED);
}

/* A task sends SIGCHLD after the exit probe. Signals from interrupts on top of it count too. */
CASE(cgroup, end_of_an_exit_counts_unless_the_family_keeps_own_counts)
{
	const struct kinperf_event signals =
		EVENT(PERF_TYPE_TRACEPOINT, tracepoint_id("signal/signal_generate"));
	const int target = cgroup_open("target"), beside = cgroup_open("beside"), jobs = 8;
	const struct family plain = FAMILY(EVENTS(signals));
	const struct family by_task = FAMILY(EVENTS(signals), .flags = KINPERF_CREATE_OWN_COUNTS);
	const struct cgroup_oracle oracle = cgroup_oracle_open(signals, target);

	family_attach_cgroup(&plain, target);
	family_attach_cgroup(&by_task, target);
	for (int i = 0; i < jobs; i++) {
		run_job_in(target, IS_BORN_THERE);
		run_job_in(beside, IS_BORN_THERE);
	}
	EXPECT_BETWEEN("native signals", cgroup_oracle_read(&oracle), jobs, 2 * jobs);
	EXPECT_TRUE(eventually(family_count(&plain, 0) >= (__u64)jobs));
	EXPECT_BETWEEN("signals", family_count(&plain, 0), jobs, cgroup_oracle_read(&oracle));
	EXPECT_BETWEEN("with own counts", family_count(&by_task, 0), 0,
		       cgroup_oracle_read(&oracle) - jobs);
}

CASE(cgroup, moving_out_stops_the_count_and_the_family_outlives_an_empty_cgroup)
{
	const int target = cgroup_open("target"), beside = cgroup_open("beside");
	const struct child toucher = toucher_start(PAGES);
	struct family family = FAMILY(EVENTS(USER_FAULTS));

	cgroup_move(target, toucher.pid);
	EXPECT_EQ(1, family_attach_cgroup(&family, target));
	child_step(&toucher);
	EXPECT_COUNT("faults inside", family_count(&family, 0), PAGES);

	cgroup_move(beside, toucher.pid);
	child_step(&toucher);
	EXPECT_COUNT("faults after moving out", family_count(&family, 0), PAGES);
	EXPECT_EQ(0, load(family.status->members));
	EXPECT_EQ(1, load(family.status->moved_out));
	EXPECT_EQ(0, load(family.status->left_tasks));
	EXPECT_EQ(0, family_poll(&family));

	cgroup_move(target, toucher.pid);
	child_step(&toucher);
	cgroup_move(cgroup_open("target/below"), toucher.pid);
	child_step(&toucher);
	EXPECT_COUNT("faults after coming back", family_count(&family, 0), 3 * PAGES);
	EXPECT_EQ(1, load(family.status->moved_in));
	kill(toucher.pid, SIGKILL);
	waitpid(toucher.pid, NULL, 0);
	EXPECT_EQ(0, family_poll(&family));
}

#define SPINNERS 3

static struct spinners {
	int round, done;
	pid_t tids[SPINNERS];
} * spinners;

/* It never sleeps, so with a CPU of its own only an interrupt can tell it of a move. */
static void *touch_each_round(void *index)
{
	spinners->tids[(long)index] = gettid();
	for (int round = 0;; round++) {
		while (load(spinners->round) == round)
			relax();
		touch_pages(PAGES);
		increment(spinners->done);
	}
	return NULL;
}

static void run_round(int nr_threads)
{
	const int round = increment(spinners->round) + 1;

	must(eventually(load(spinners->done) == round * nr_threads));
}

static pid_t start_spinners(int nr_threads)
{
	pid_t pid;

	spinners = shared_memory(sizeof(*spinners));
	pid = fork_tied();
	if (!pid) {
		for (long i = 1; i < nr_threads; i++)
			thread_start(touch_each_round, (void *)i);
		touch_each_round(NULL);
	}
	run_round(nr_threads);
	run_round(nr_threads);
	return pid;
}

static void expect_exact_moves(struct __test_metadata *_metadata, int nr_threads)
{
	const int target = cgroup_open("target"), beside = cgroup_open("beside");
	const struct family family = family_of(target);
	const pid_t pid = start_spinners(nr_threads);
	const int moves = scaled(5, 100);

	/* The mover does not wait for its interrupts, and a host can hold up a virtual CPU for long. */
	for (__u64 i = 1; i <= (__u64)moves; i++) {
		cgroup_move(target, pid);
		ASSERT_TRUE(eventually(load(family.status->moved_in) == i * nr_threads));
		run_round(nr_threads);
		cgroup_move(beside, pid);
		ASSERT_TRUE(eventually(load(family.status->moved_out) == i * nr_threads));
		run_round(nr_threads);
	}
	EXPECT_COUNT("faults", family_count(&family, 0), moves * nr_threads * PAGES);
	EXPECT_COUNT("moved in", load(family.status->moved_in), moves * nr_threads);
	EXPECT_COUNT("moved out", load(family.status->moved_out), moves * nr_threads);
}

CASE(cgroup, running_task_counts_from_one_move_to_the_next)
{
	expect_exact_moves(_metadata, 1);
}

CASE(cgroup, running_threads_move_with_their_process)
{
	expect_exact_moves(_metadata, SPINNERS);
}

CASE(cgroup, one_thread_moves_alone_in_a_threaded_cgroup)
{
	const int domain = cgroup_open("domain"), threads = cgroup_open("domain/threads");
	const pid_t pid = start_spinners(SPINNERS);
	struct family whole, part;

	cgroup_write(threads, "cgroup.type", "threaded");
	cgroup_move(domain, pid);
	whole = family_of(domain);
	part = family_of(threads);
	cgroup_move_thread(threads, spinners->tids[1]);
	run_round(SPINNERS);
	EXPECT_COUNT("the process's faults", family_count(&whole, 0), SPINNERS * PAGES);
	EXPECT_COUNT("the thread's faults", family_count(&part, 0), PAGES);
}

CASE(cgroup, threads_that_sleep_through_a_move_are_listed_by_where_they_are)
{
	const int target = cgroup_open("target"), beside = cgroup_open("beside");
	const struct family family = family_of(target);
	struct child sleeper;

	if (child_fork(&sleeper)) {
		/* In a full run, more than PREEMPT_RT keeps in reserve. */
		start_idle_threads(scaled(100, 5000));
		child_pause();
		_exit(0);
	}
	child_step(&sleeper);
	await_threads_asleep(sleeper.pid);
	cgroup_move(target, sleeper.pid);
	EXPECT_COUNT("listed inside", nr_listed(&family), cgroup_nr_threads(target));
	cgroup_move(beside, sleeper.pid);
	EXPECT_COUNT("listed after moving out", nr_listed(&family), 0);
	EXPECT_COUNT("moved out", load(family.status->moved_out), cgroup_nr_threads(beside));
	EXPECT_EQ(0, load(family.status->lost_tasks));
}

/* With one CPU, the worker cannot run meanwhile: switches settle the moves, and its queue fills. */
CASE(cgroup, moves_count_while_a_real_time_task_keeps_the_worker_waiting)
{
	const int target = cgroup_open("target"), threads = cgroup_open("target/threads");
	const int beside = cgroup_open("beside"), nr_sleepers = 300;
	const struct child toucher = toucher_start(PAGES);
	const struct family family = family_of(threads);
	struct child sleeper;
	FILE *tids;
	char line[32];

	if (child_fork(&sleeper)) {
		start_idle_threads(nr_sleepers - 1);
		child_pause();
		_exit(0);
	}
	child_step(&sleeper);
	await_threads_asleep(sleeper.pid);
	cgroup_write(threads, "cgroup.type", "threaded");
	cgroup_move(target, sleeper.pid);
	tids = fdopen(openat(target, "cgroup.threads", O_RDONLY), "r");

	/* Otherwise a move waits for RCU, and lets the worker run. Without the option it never does. */
	must(!mount(NULL, "/sys/fs/cgroup", NULL, MS_REMOUNT, "favordynmods") || errno == EINVAL);
	must(!sched_setscheduler(toucher.pid, SCHED_FIFO, &(struct sched_param){ 2 }));
	must(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	while (fgets(line, sizeof(line), tids))
		cgroup_write(threads, "cgroup.threads", line);
	for (int i = 0; i < 6; i++) {
		cgroup_move(i % 2 ? beside : threads, toucher.pid);
		child_release(&toucher);
		must(read(toucher.news, line, 1) == 1);
	}
	must(!sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}));
	must(!mount(NULL, "/sys/fs/cgroup", NULL, MS_REMOUNT, ""));

	EXPECT_COUNT("faults", family_count(&family, 0), 3 * PAGES);
	EXPECT_COUNT("listed", nr_listed(&family), nr_sleepers);
}

CASE(cgroup, nested_cgroups_and_a_tree_each_count_their_own_and_close_apart)
{
	const int outer = cgroup_open("outer"), inner = cgroup_open("outer/inner");
	struct family of_outer = family_of(outer), of_inner = family_of(inner);
	struct family of_tree = FAMILY(EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_OWN_COUNTS);
	const struct child toucher = toucher_start(PAGES);

	family_attach(&of_tree, toucher.pid, KINPERF_SCOPE_TREE);
	child_step(&toucher);
	cgroup_move(inner, toucher.pid);
	child_step(&toucher);
	cgroup_move(outer, toucher.pid);
	child_step(&toucher);
	EXPECT_COUNT("the inner cgroup's faults", family_count(&of_inner, 0), PAGES);
	EXPECT_COUNT("the outer one's", family_count(&of_outer, 0), 2 * PAGES);

	family_close(&of_outer);
	await_teardowns();
	cgroup_move(inner, toucher.pid);
	child_step(&toucher);
	EXPECT_COUNT("the tree's", family_count(&of_tree, 0), 4 * PAGES);
	family_close(&of_tree);
	await_teardowns();
	child_step(&toucher);
	EXPECT_COUNT("the inner one's, when it is alone", family_count(&of_inner, 0), 3 * PAGES);
}

CASE(cgroup, members_child_that_is_born_elsewhere_joins_only_its_tree)
{
	const int target = cgroup_open("target"), beside = cgroup_open("beside");
	const struct family family = family_of(target), of_tree = FAMILY(EVENTS(USER_FAULTS));

	family_attach(&of_tree, 0, KINPERF_SCOPE_THREAD);
	cgroup_move(target, 0);
	run_job_in(beside, IS_BORN_THERE);
	EXPECT_EQ(0, load(family.status->born));
	EXPECT_EQ(0, load(family.status->moved_out));
	EXPECT_EQ(1, load(of_tree.status->born));
}

static const struct kinperf_member_record *nth_member_record(const struct rings *rings, int nth)
{
	for_each_record(record, rings) {
		if (record->type >= KINPERF_RECORD_MEMBER_BIRTH && !nth--)
			return record_as(kinperf_member_record, record);
	}
	return NULL;
}

CASE(cgroup, records_tell_a_move_from_a_birth_and_an_exit)
{
	const int target = cgroup_open("target"), beside = cgroup_open("beside");
	const struct family family = FAMILY(
		EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_OWN_COUNTS, .ring_size = SMALL_RING,
		.records = KINPERF_RECORDS_MEMBER | KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM);
	const struct family of_creator = FAMILY(EVENTS(USER_FAULTS));
	const struct kinperf_member_record *record;
	struct rings rings = rings_of(&family);
	struct child toucher;

	family_attach(&of_creator, 0, KINPERF_SCOPE_THREAD);
	toucher = toucher_start(PAGES);
	family_attach_cgroup(&family, target);
	for (int i = 0; i < 2; i++) {
		cgroup_move(target, toucher.pid);
		child_step(&toucher);
		cgroup_move(beside, toucher.pid);
		EXPECT_EQ(0, nr_listed(&family));
	}
	run_job_in(target, IS_BORN_THERE);
	rings_merge(&rings);

	for (int i = 0; i < 6; i++) {
		record = nth_member_record(&rings, i);
		ASSERT_NE(NULL, record);
		EXPECT_EQ(i % 2 ? KINPERF_RECORD_MEMBER_EXIT : KINPERF_RECORD_MEMBER_BIRTH,
			  record->header.type);
		EXPECT_EQ(i < 4 ? KINPERF_MEMBER_MOVED : 0, record->flags);
		EXPECT_EQ(i < 4, record->member.tid == toucher.pid);
		EXPECT_EQ(getpid(), record->member.ppid);
		EXPECT_EQ(0, record->creator_id);
		if (i == 1 || i == 3)
			EXPECT_COUNT("own faults of one stay",
				     ((const struct member *)&record->member)->counts[0], PAGES);
	}
	EXPECT_EQ(NULL, nth_member_record(&rings, 6));
	EXPECT_EQ(2, rings_count(&rings, PERF_RECORD_COMM));
	EXPECT_EQ(1, rings_count(&rings, PERF_RECORD_FORK));
	EXPECT_EQ(3, rings_count(&rings, PERF_RECORD_EXIT));
}

CASE(cgroup, samples_come_only_from_inside)
{
	const int target = cgroup_open("target"), beside = cgroup_open("beside");
	const struct child toucher = toucher_start(PAGES);
	struct family family;
	struct rings rings;

	stop_throttling();
	family = FAMILY(EVENTS(SAMPLED_FAULTS(1)), .ring_size = LARGE_RING);
	rings = rings_of(&family);
	family_attach_cgroup(&family, target);
	for (int i = 0; i < 4; i++) {
		cgroup_move(i % 2 ? beside : target, toucher.pid);
		child_step(&toucher);
	}
	rings_merge(&rings);
	EXPECT_COUNT("samples", rings_count(&rings, PERF_RECORD_SAMPLE), 2 * PAGES);
}

CASE(cgroup, move_past_a_limit_is_a_lost_task)
{
	const int target = cgroup_open("target");
	const struct child toucher = toucher_start(PAGES);
	struct family first, second;
	struct totals totals;

	set_parameter("max_task_families", 1);
	first = family_of(cgroup_open("."));
	second = family_of(target);
	cgroup_move(target, toucher.pid);
	child_step(&toucher);
	EXPECT_COUNT("the first family's faults", family_count(&first, 0), PAGES);
	EXPECT_EQ(-ENODATA, try_read(&second, &totals));
	EXPECT_LE(1, load(second.status->lost_tasks));
	EXPECT_EQ(-EDQUOT, try_attach_cgroup(&second, target));
}

CASE(cgroup, family_that_finds_no_room_takes_no_task_from_an_older_one)
{
	const int outer = cgroup_open("outer"), inner = cgroup_open("outer/inner");
	const struct child toucher = toucher_start(PAGES);
	struct family older, newer = FAMILY(EVENTS(USER_FAULTS)),
			     third = FAMILY(EVENTS(USER_FAULTS));

	set_parameter("max_task_families", 1);
	cgroup_move(inner, toucher.pid);
	older = family_of(inner);
	EXPECT_EQ(-EDQUOT, try_attach_cgroup(&newer, outer));
	cgroup_move(cgroup_open("outer/inner/below"), toucher.pid);
	child_step(&toucher);
	EXPECT_COUNT("the older family's faults", family_count(&older, 0), PAGES);

	/* Even while the cgroup is empty. */
	cgroup_move(cgroup_open("beside"), toucher.pid);
	EXPECT_EQ(-EDQUOT, try_attach_cgroup(&third, inner));
	family_close(&older);
	EXPECT_EQ(0, try_attach_cgroup(&third, inner));
}

CASE(cgroup, family_takes_another_cgroup_only_once_its_own_is_removed)
{
	const int own = cgroup_open("."), first = cgroup_open("unit");
	const struct family family = family_of(first), late = FAMILY(EVENTS(USER_FAULTS));
	const struct child toucher = toucher_start(PAGES);
	int second;

	EXPECT_EQ(0, try_attach_cgroup(&family, first));
	EXPECT_EQ(-EBUSY, try_attach_cgroup(&family, own));
	EXPECT_EQ(-EBUSY, try_attach(&family, toucher.pid, KINPERF_SCOPE_TREE));
	ASSERT_EQ(0, unlinkat(own, "unit", AT_REMOVEDIR));
	EXPECT_EQ(-ESRCH, try_attach_cgroup(&late, first));

	second = cgroup_open("unit");
	cgroup_move(second, toucher.pid);
	EXPECT_EQ(0, nr_listed(&family));
	EXPECT_EQ(1, try_attach_cgroup(&family, second));
	child_step(&toucher);
	EXPECT_COUNT("faults", family_count(&family, 0), PAGES);

	family_attach(&late, toucher.pid, KINPERF_SCOPE_TREE);
	EXPECT_EQ(-EBUSY, try_attach_cgroup(&late, second));
}

CASE(cgroup, bad_requests_are_refused)
{
	const struct family family = FAMILY(EVENTS(USER_FAULTS));
	const struct family threads = FAMILY(EVENTS(USER_FAULTS), .follow = KINPERF_FOLLOW_THREADS);
	const int own = cgroup_open(".");
	struct kinperf_attach request = { sizeof(request), KINPERF_ATTACH_CGROUP, own };
	char path[2 * KINPERF_MAX_CGROUP_DEPTH + 8] = ".";

	EXPECT_EQ(-EINVAL, try_ioctl(family.fd, KINPERF_IOC_ATTACH, &request));
	request.scope = KINPERF_SCOPE_TREE;
	request.flags |= KINPERF_ATTACH_PIDFD;
	EXPECT_EQ(-EINVAL, try_ioctl(family.fd, KINPERF_IOC_ATTACH, &request));
	EXPECT_EQ(-EINVAL, try_attach_cgroup(&threads, own));
	EXPECT_EQ(-EBADF, try_attach_cgroup(&family, -1));
	EXPECT_EQ(-EBADF, try_attach_cgroup(&family, open("/", O_RDONLY)));
	EXPECT_EQ(-EBADF, try_attach_cgroup(&family, openat(own, "cgroup.procs", O_RDONLY)));
	EXPECT_EQ(-EBADF, try_attach_cgroup(&family, openat(own, ".", O_PATH)));

	/* The test's own cgroup is at depth 1. */
	for (int depth = 2; depth <= KINPERF_MAX_CGROUP_DEPTH + 1; depth++)
		close(cgroup_open(strcat(path, "/d")));
	EXPECT_EQ(-EOPNOTSUPP, try_attach_cgroup(&family, cgroup_open(path)));
	EXPECT_EQ(0, try_attach_cgroup(&family, openat(cgroup_open(path), "..", O_RDONLY)));
	run_job_in(cgroup_open(path), IS_BORN_THERE);
	EXPECT_EQ(1, load(family.status->born));
}

TEST_HARNESS_MAIN
