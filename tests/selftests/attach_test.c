// SPDX-License-Identifier: GPL-2.0
/* ATTACH to trees that stand still: scopes, targets and refusals. */
#include <sched.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "helpers/test.h"

enum task {
	ROOT,
	ROOT_THREAD,
	CHILD,
	CHILD_THREAD,
	GRANDCHILD,
	NR_TASKS
};

/* Each task makes 2^task calls, so that a count names the tasks that were in it. */
#define CALLS(task) (1 << (task))
#define ALL_CALLS (CALLS(NR_TASKS) - 1)

struct tree {
	pid_t tids[NR_TASKS];
	sem_t go[NR_TASKS];
	sem_t done;
};

static struct tree *growing;

static void *serve(void *role)
{
	enum task task = (long)role;

	/* The child is a thread's, which a walk over the leader's children alone would miss. */
	if (task == ROOT_THREAD && !fork_tied())
		task = CHILD;
	if (task == CHILD && !fork_tied())
		task = GRANDCHILD;
	if (task == ROOT || task == CHILD)
		thread_start(serve, (void *)(task + 1L));
	growing->tids[task] = gettid();
	for (;;) {
		sem_post(&growing->done);
		must(!sem_wait(&growing->go[task]));
		call_getppid(CALLS(task));
	}
	return NULL;
}

static void tree_await(struct tree *tree)
{
	for (int task = 0; task < NR_TASKS; task++)
		must(!sem_wait(&tree->done));
}

static struct tree *tree_start(void)
{
	growing = shared_memory(sizeof(*growing));
	sem_init(&growing->done, true, 0);
	for (int task = 0; task < NR_TASKS; task++)
		sem_init(&growing->go[task], true, 0);
	if (!fork_tied())
		serve((void *)ROOT);
	tree_await(growing);
	return growing;
}

static void tree_work(struct tree *tree)
{
	for (int task = 0; task < NR_TASKS; task++)
		sem_post(&tree->go[task]);
	tree_await(tree);
	outsider_await_burst();
}

SUITE(attach);

CASE(attach, each_scope_takes_its_own_tasks)
{
	static const struct {
		const char *name;
		enum task target;
		enum kinperf_scope scope;
		int calls;
	} cases[] = {
		{ "a leader alone", ROOT, KINPERF_SCOPE_THREAD, CALLS(ROOT) },
		{ "a thread alone", CHILD_THREAD, KINPERF_SCOPE_THREAD, CALLS(CHILD_THREAD) },
		{ "a process", ROOT, KINPERF_SCOPE_PROCESS, CALLS(ROOT) | CALLS(ROOT_THREAD) },
		{ "a thread's process", CHILD_THREAD, KINPERF_SCOPE_PROCESS,
		  CALLS(CHILD) | CALLS(CHILD_THREAD) },
		{ "a tree", ROOT, KINPERF_SCOPE_TREE, ALL_CALLS },
		{ "a thread's tree", CHILD_THREAD, KINPERF_SCOPE_TREE,
		  CALLS(CHILD) | CALLS(CHILD_THREAD) | CALLS(GRANDCHILD) },
	};
	struct family families[ARRAY_SIZE(cases)];
	struct tree *tree = tree_start();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int tasks = __builtin_popcount(cases[i].calls);

		families[i] = FAMILY(EVENTS(getppid_calls()));
		EXPECT_EQ(tasks,
			  try_attach(&families[i], tree->tids[cases[i].target], cases[i].scope));
		EXPECT_EQ(tasks, families[i].status->adopted);
		EXPECT_EQ(tasks, families[i].status->members);
	}
	tree_work(tree);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_COUNT(cases[i].name, family_count(&families[i], 0), cases[i].calls);
}

CASE(attach, several_roots_add_up_and_no_task_joins_twice)
{
	struct tree *first = tree_start(), *second = tree_start();
	struct family family = FAMILY(EVENTS(getppid_calls()));

	EXPECT_EQ(3, try_attach(&family, first->tids[CHILD], KINPERF_SCOPE_TREE));
	EXPECT_EQ(2, try_attach(&family, first->tids[ROOT], KINPERF_SCOPE_TREE));
	EXPECT_EQ(0, try_attach(&family, first->tids[ROOT], KINPERF_SCOPE_TREE));
	EXPECT_EQ(1, try_attach(&family, second->tids[GRANDCHILD], KINPERF_SCOPE_TREE));
	tree_work(first);
	tree_work(second);
	EXPECT_COUNT("calls", family_count(&family, 0), ALL_CALLS + CALLS(GRANDCHILD));
	EXPECT_EQ(6, family.status->members);
}

struct race {
	struct family family;
	pid_t target;
	int ready, joined, incomplete;
};

static void *attach_in_race(void *argument)
{
	struct race *race = argument;

	must(!move_to_cpu(online_cpu(increment(race->ready))));
	while (load(race->ready) < 2)
		relax();
	__sync_fetch_and_add(&race->joined,
			     family_attach(&race->family, race->target, KINPERF_SCOPE_TREE));
	if (load(race->family.status->members) != NR_TASKS)
		increment(race->incomplete);
	return NULL;
}

CASE(attach, two_calls_at_once_both_succeed_and_no_task_joins_twice)
{
	struct tree *tree = tree_start();
	struct race races[4] = {};

	for (struct race *race = races; race < races + ARRAY_SIZE(races); race++) {
		pthread_t rival;

		race->family = FAMILY(EVENTS(getppid_calls()));
		race->target = tree->tids[ROOT];
		rival = thread_start(attach_in_race, race);
		thread_join(thread_start(attach_in_race, race));
		thread_join(rival);
	}
	tree_work(tree);
	for (struct race *race = races; race < races + ARRAY_SIZE(races); race++) {
		EXPECT_EQ(NR_TASKS, race->joined);
		EXPECT_EQ(0, race->incomplete);
		EXPECT_EQ(ALL_CALLS, family_count(&race->family, 0));
	}
}

static int stand_by(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pause();
}

/* The module starts with room for 1,024 processes, and comes to the youngest last. */
CASE(attach, finds_a_tree_behind_a_thousand_other_processes)
{
	static char stacks[1030][4096] __attribute__((aligned(16)));
	struct family family = FAMILY(EVENTS(getppid_calls()));
	pid_t crowd[ARRAY_SIZE(stacks)];
	struct tree *tree;

	/* They share all that they can, even a CPU, which makes them cheap. */
	must(!move_to_cpu(online_cpu(0)));
	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++) {
		crowd[i] = clone(stand_by, stacks[i] + sizeof(stacks[i]),
				 CLONE_VM | CLONE_FS | CLONE_FILES | SIGCHLD, NULL);
		ASSERT_GT(crowd[i], 0);
	}
	tree = tree_start();
	EXPECT_EQ(NR_TASKS, try_attach(&family, tree->tids[ROOT], KINPERF_SCOPE_TREE));
	tree_work(tree);
	EXPECT_COUNT("calls", family_count(&family, 0), ALL_CALLS);

	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++)
		must(!kill(crowd[i], SIGKILL));
	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++)
		must(waitpid(crowd[i], NULL, 0) == crowd[i]);
}

static int attach_pidfd(const struct family *family, int pidfd)
{
	struct kinperf_attach request = { sizeof(request), KINPERF_ATTACH_PIDFD, pidfd,
					  KINPERF_SCOPE_TREE };

	return try_ioctl(family->fd, KINPERF_IOC_ATTACH, &request) ?: (int)request.joined;
}

CASE(attach, takes_a_pidfd)
{
	struct family family = FAMILY(EVENTS(getppid_calls()));
	struct tree *tree = tree_start();

	EXPECT_EQ(-EBADF, attach_pidfd(&family, family.fd));
	EXPECT_EQ(-EBADF, attach_pidfd(&family, 999));
	EXPECT_EQ(NR_TASKS, attach_pidfd(&family, syscall(SYS_pidfd_open, tree->tids[ROOT], 0)));
	tree_work(tree);
	EXPECT_COUNT("calls", family_count(&family, 0), ALL_CALLS);
}

static pthread_barrier_t pool_gate;

static void *pool_worker(void *unused)
{
	pthread_barrier_wait(&pool_gate);
	call_getppid(7);
	return NULL;
}

CASE(attach, a_thread_pool_that_exists_already_is_counted)
{
	struct family family = FAMILY(EVENTS(getppid_calls()));
	pthread_t pool[40];

	pthread_barrier_init(&pool_gate, NULL, ARRAY_SIZE(pool) + 1);
	for (size_t i = 0; i < ARRAY_SIZE(pool); i++)
		pool[i] = thread_start(pool_worker, NULL);
	EXPECT_EQ(ARRAY_SIZE(pool) + 1, try_attach(&family, 0, KINPERF_SCOPE_PROCESS));
	outsider_await_burst();
	pthread_barrier_wait(&pool_gate);
	for (size_t i = 0; i < ARRAY_SIZE(pool); i++)
		thread_join(pool[i]);
	EXPECT_COUNT("calls", family_count(&family, 0), 7 * ARRAY_SIZE(pool));
}

CASE(attach, a_running_task_is_counted_from_the_return)
{
	struct family family = FAMILY(EVENTS(getppid_calls()));
	int *attached = shared_memory(sizeof(*attached));
	int here = online_cpu(0), there = online_cpu(1);
	struct child child;

	NEED(here != there, "needs two CPUs");
	must(!move_to_cpu(here));
	if (child_fork(&child)) {
		/* Real-time, so that no switch comes to the module's help. */
		must(!move_to_cpu(there));
		must(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
		while (!load(*attached))
			relax();
		call_getppid(20);
		_exit(0);
	}
	child_release(&child);
	ASSERT_TRUE(eventually(sched_getscheduler(child.pid) == SCHED_FIFO));
	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	store(*attached, true);
	reap(child.pid);
	EXPECT_COUNT("calls", family_count(&family, 0), 20);
}

static bool is_zombie(pid_t pid)
{
	char stat[512];

	return read_text(stat, sizeof(stat), "/proc/%d/stat", pid) > 0 && strstr(stat, ") Z ");
}

CASE(attach, takes_the_threads_of_a_leader_that_has_exited)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));
	pid_t pid = fork_tied();

	if (!pid) {
		start_idle_threads(2);
		syscall(SYS_exit, 0);
	}
	ASSERT_TRUE(eventually(is_zombie(pid)));
	EXPECT_EQ(-ESRCH, try_attach(&family, pid, KINPERF_SCOPE_THREAD));
	EXPECT_EQ(2, try_attach(&family, pid, KINPERF_SCOPE_PROCESS));
	kill(pid, SIGKILL);
	EXPECT_TRUE(family_await(&family, POLLHUP));
}

CASE(attach, refuses_a_dead_task_and_stays_usable)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));
	pid_t pid = fork_tied();
	int pidfd;

	if (!pid)
		_exit(0);
	pidfd = syscall(SYS_pidfd_open, pid, 0);
	ASSERT_TRUE(eventually(is_zombie(pid)));
	for (int scope = KINPERF_SCOPE_THREAD; scope <= KINPERF_SCOPE_TREE; scope++)
		EXPECT_EQ(-ESRCH, try_attach(&family, pid, scope));
	reap(pid);
	EXPECT_EQ(-ESRCH, try_attach(&family, pid, KINPERF_SCOPE_TREE));
	EXPECT_EQ(-ESRCH, attach_pidfd(&family, pidfd));
	EXPECT_EQ(0, family_poll(&family));
	EXPECT_EQ(1, try_attach(&family, 0, KINPERF_SCOPE_THREAD));
}

CASE(attach, refuses_a_kernel_thread)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));

	NEED(read_number("kthreadd", "/proc/2/comm") >= 0, "needs the initial pid namespace");
	EXPECT_EQ(-EPERM, try_attach(&family, 2, KINPERF_SCOPE_THREAD));
	EXPECT_EQ(-EPERM, try_attach(&family, 2, KINPERF_SCOPE_TREE));
	EXPECT_EQ(0, family.status->members);
}

#define ATTACH_WITH(...) \
	try_ioctl(family.fd, KINPERF_IOC_ATTACH, &(struct kinperf_attach){ __VA_ARGS__ })

CASE(attach, refuses_a_malformed_request)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));
	struct {
		struct kinperf_attach attach;
		__u64 excess;
	} longer = { .attach.size = sizeof(longer), .excess = 1 };
	__u32 size = sizeof(longer.attach);

	EXPECT_EQ(-EINVAL, ATTACH_WITH(size - 8));
	EXPECT_EQ(-EINVAL, ATTACH_WITH(size, .flags = KINPERF_ATTACH_CGROUP << 1));
	EXPECT_EQ(-EINVAL, ATTACH_WITH(size, .scope = KINPERF_SCOPE_TREE + 1));
	EXPECT_EQ(-EFAULT, try_ioctl(family.fd, KINPERF_IOC_ATTACH, NULL));
	EXPECT_EQ(-E2BIG, try_ioctl(family.fd, KINPERF_IOC_ATTACH, &longer));
	EXPECT_EQ(0, family.status->members);
	longer.excess = 0;
	EXPECT_EQ(0, try_ioctl(family.fd, KINPERF_IOC_ATTACH, &longer));
	EXPECT_EQ(1, longer.attach.joined);
	EXPECT_EQ(0, longer.attach.denied);
}

TEST_HARNESS_MAIN
