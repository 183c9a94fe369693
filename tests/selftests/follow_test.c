// SPDX-License-Identifier: GPL-2.0
/* Who joins at birth, who stays a member, and what exec does. */
#include <linux/io_uring.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "helpers/cgroup.h"
#include "helpers/test.h"

SUITE(follow);
SUITE(exec);

static void *call_in_thread(void *times)
{
	call_getppid((long)times);
	return NULL;
}

/* Each decimal digit of the count says whether one kind of task was counted. */
static void call_from_every_kind_of_task(void)
{
	pid_t pid;

	call_getppid(1);
	thread_join(thread_start(call_in_thread, (void *)10));
	pid = fork_tied();
	if (!pid) {
		call_getppid(100);
		thread_join(thread_start(call_in_thread, (void *)1000));
		_exit(0);
	}
	reap(pid);
}

CASE(follow, three_modes_on_one_task_each_take_their_own)
{
	static const int calls[] = { 1111, 11, 1 }, births[] = { 3, 1, 0 };
	struct family families[3];
	struct child child;

	if (child_fork(&child)) {
		call_from_every_kind_of_task();
		outsider_await_burst();
		_exit(0);
	}
	for (int mode = KINPERF_FOLLOW_ALL; mode <= KINPERF_FOLLOW_NONE; mode++) {
		families[mode] = FAMILY(EVENTS(getppid_calls()), .follow = mode);
		family_attach(&families[mode], child.pid, KINPERF_SCOPE_THREAD);
	}
	child_finish(&child);
	for (int mode = KINPERF_FOLLOW_ALL; mode <= KINPERF_FOLLOW_NONE; mode++) {
		EXPECT_COUNT("calls", family_count(&families[mode], 0), calls[mode]);
		EXPECT_EQ(births[mode], families[mode].status->born);
		EXPECT_EQ(1, families[mode].status->adopted);
	}
}

CASE(follow, tasks_join_while_the_family_is_disabled)
{
	struct family family = FAMILY(EVENTS(getppid_calls()), .flags = KINPERF_CREATE_DISABLED);
	struct child child;

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	if (child_fork(&child)) {
		call_getppid(40);
		_exit(0);
	}
	call_getppid(7);
	family_enable(&family);
	child_finish(&child);
	EXPECT_COUNT("calls", family_count(&family, 0), 40);
}

CASE(follow, a_member_can_measure_itself_in_a_nested_family)
{
	struct family outer = FAMILY(EVENTS(getppid_calls()));
	__u64 *inner_count = shared_memory(sizeof(*inner_count));
	struct child child;

	if (child_fork(&child)) {
		struct family inner = FAMILY(EVENTS(USER_FAULTS, getppid_calls()));

		call_getppid(2);
		family_attach(&inner, 0, KINPERF_SCOPE_PROCESS);
		call_from_every_kind_of_task();
		outsider_await_burst();
		*inner_count = family_count(&inner, 1);
		family_close(&inner);
		call_from_every_kind_of_task();
		_exit(0);
	}
	family_attach(&outer, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);
	EXPECT_COUNT("inner calls", *inner_count, 1111);
	EXPECT_COUNT("outer calls", family_count(&outer, 0), 2 + 2 * 1111);
}

CASE(follow, a_daemon_is_counted_and_holds_off_hup_until_it_ends)
{
	struct family family = FAMILY(EVENTS(getppid_calls()));
	struct child child;

	if (child_fork(&child)) {
		if (fork())
			_exit(0);
		must(setsid() > 0);
		if (fork())
			_exit(0);
		child_pause();
		call_from_every_kind_of_task();
		_exit(0);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_release(&child);
	reap(child.pid);
	child_await_pause(&child);
	ASSERT_TRUE(eventually(load(family.status->members) == 1));
	outsider_await_burst();
	EXPECT_EQ(0, family_poll(&family));

	child_release(&child);
	ASSERT_TRUE(family_await(&family, POLLHUP));
	EXPECT_COUNT("calls", family_count(&family, 0), 1111);
}

CASE(follow, a_member_stays_one_in_another_cgroup)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));
	struct child child = toucher_start(60);

	NEED(cgroup_create(), "needs cgroup2 on /sys/fs/cgroup");
	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	cgroup_enter(child.pid);
	outsider_await_burst();
	child_step(&child);
	EXPECT_COUNT("faults", family_count(&family, 0), 120);
	child_kill(&child);
	cgroup_remove();
}

/* Has a worker read into fresh pages, so that each is a kernel-mode fault of the worker's. */
static void read_through_io_uring(long pages)
{
	struct io_uring_params params = {};
	int ring = syscall(SYS_io_uring_setup, 1, &params);
	size_t size = pages * getpagesize();
	char *buffer = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct io_uring_sqe *entry = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
	char *queue = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);

	must(buffer != MAP_FAILED && entry != MAP_FAILED && queue != MAP_FAILED);
	madvise(buffer, size, MADV_NOHUGEPAGE);
	*entry = (struct io_uring_sqe){
		.opcode = IORING_OP_READ,
		.flags = IOSQE_ASYNC,
		.fd = open("/dev/zero", O_RDONLY),
		.addr = (uintptr_t)buffer,
		.len = size,
	};
	store(*(__u32 *)(queue + params.sq_off.tail), 1);
	must(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
}

CASE(follow, io_uring_workers_join)
{
	struct kinperf_event faults = SOFTWARE(PAGE_FAULTS, KERNEL_ONLY);
	struct family all = FAMILY(EVENTS(faults));
	struct family alone = FAMILY(EVENTS(faults), .follow = KINPERF_FOLLOW_NONE);
	struct io_uring_params params = {};
	struct child child;
	int oracle;

	NEED(syscall(SYS_io_uring_setup, 1, &params) >= 0, "needs io_uring");
	if (child_fork(&child)) {
		read_through_io_uring(200);
		child_pause();
		_exit(0);
	}
	oracle = native_open(faults, child.pid);
	family_attach(&all, child.pid, KINPERF_SCOPE_THREAD);
	family_attach(&alone, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	EXPECT_COUNT("faults, against native perf", family_count(&all, 0),
		     native_read(oracle).value);
	EXPECT_COUNT("the worker's faults", family_count(&all, 0) - family_count(&alone, 0), 200);
	EXPECT_GE(all.status->born, 1);
	child_finish(&child);
	EXPECT_TRUE(family_await(&all, POLLHUP));
}

static void *exec_caller(void *unused)
{
	execl("/proc/self/exe", "follow_test", "--call", NULL);
	abort();
}

static struct child start_child_that_execs(void)
{
	struct child child;

	if (child_fork(&child)) {
		call_getppid(5);
		touch_pages(100);
		exec_caller(NULL);
	}
	return child;
}

CASE(exec, enables_the_family_where_native_perf_does)
{
	struct family family = FAMILY(EVENTS(getppid_calls(), SOFTWARE(PAGE_FAULTS)),
				      .flags = KINPERF_CREATE_ENABLE_ON_EXEC);
	struct perf_event_attr attr = native_attr(SOFTWARE(PAGE_FAULTS));
	struct child child = start_child_that_execs();
	int oracle;

	attr.inherit = attr.disabled = attr.enable_on_exec = 1;
	oracle = try_native_open(&attr, child.pid, -1);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	EXPECT_FALSE(family.status->flags & KINPERF_STATUS_ENABLED);
	child_finish(&child);
	EXPECT_TRUE(family.status->flags & KINPERF_STATUS_ENABLED);
	EXPECT_COUNT("calls", family_count(&family, 0), 1111);
	EXPECT_COUNT("faults", family_count(&family, 1), native_read(oracle).value);
}

CASE(exec, by_one_member_enables_all_but_a_rename_or_an_outsider_does_not)
{
	struct family family =
		FAMILY(EVENTS(getppid_calls()), .flags = KINPERF_CREATE_ENABLE_ON_EXEC);
	struct child member = start_child_that_execs(), outsider = start_child_that_execs();

	family_attach(&family, member.pid, KINPERF_SCOPE_TREE);
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	must(!prctl(PR_SET_NAME, "renamed"));
	child_finish(&outsider);
	call_getppid(3);
	EXPECT_EQ(0, family_read(&family).time_enabled);

	child_finish(&member);
	call_getppid(4);
	EXPECT_COUNT("calls", family_count(&family, 0), 1111 + 4);
}

CASE(exec, does_not_enable_after_disable)
{
	struct family family =
		FAMILY(EVENTS(getppid_calls()), .flags = KINPERF_CREATE_ENABLE_ON_EXEC);
	struct child child = start_child_that_execs();

	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	family_disable(&family);
	child_finish(&child);
	EXPECT_COUNT("calls", family_count(&family, 0), 0);
	EXPECT_EQ(3, family.status->born);
}

CASE(exec, from_a_thread_that_is_not_the_leader_is_followed)
{
	struct family family = FAMILY(EVENTS(getppid_calls(), USER_FAULTS));
	struct child child;
	int oracle;

	if (child_fork(&child)) {
		start_idle_threads(2);
		thread_join(thread_start(exec_caller, NULL));
		abort();
	}
	oracle = native_open(USER_FAULTS, child.pid);
	family_attach(&family, child.pid, KINPERF_SCOPE_PROCESS);
	child_finish(&child);
	EXPECT_COUNT("calls", family_count(&family, 0), 1111);
	EXPECT_COUNT("faults", family_count(&family, 1), native_read(oracle).value);
	EXPECT_TRUE(family_await(&family, POLLHUP));
	EXPECT_EQ(3 + 3, family.status->born);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "--call")) {
		call_from_every_kind_of_task();
		return 0;
	}
	return test_harness_run(argc, argv);
}
