// SPDX-License-Identifier: GPL-2.0
/* Many families over parts of one tree. */
#include <semaphore.h>

#include "helpers/test.h"
#include "helpers/user.h"

#define NR_FAMILIES 16
/* A binary tree: process n has children 2n + 1 and 2n + 2, and tasks 2n (its leader) and 2n + 1. */
#define NR_PROCESSES 7
#define NR_TASKS (2 * NR_PROCESSES)

static struct {
	sem_t done;
	struct task {
		sem_t go;
		pid_t tid;
		long pages, calls, calls_by_new_thread;
	} tasks[NR_TASKS];
} * tree;

struct watcher {
	struct family family;
	int target;
	enum kinperf_scope scope;
	bool follows, enabled;
	int faults_event;
	__u64 faults, calls;
};

static void share_tasks(void)
{
	tree = shared_memory(sizeof(*tree));
	sem_init(&tree->done, true, 0);
	for (int i = 0; i < NR_TASKS; i++)
		sem_init(&tree->tasks[i].go, true, 0);
}

static void *call_in_thread(void *times)
{
	call_getppid((long)times);
	return NULL;
}

static void *serve(void *argument)
{
	struct task *task = argument;

	task->tid = gettid();
	for (;;) {
		sem_post(&tree->done);
		must(!sem_wait(&task->go));
		touch_pages(task->pages);
		call_getppid(task->calls);
		if (task->calls_by_new_thread)
			thread_join(
				thread_start(call_in_thread, (void *)task->calls_by_new_thread));
	}
	return NULL;
}

static void start_process(int process)
{
	if (process >= NR_PROCESSES || fork_tied())
		return;
	start_process(2 * process + 1);
	start_process(2 * process + 2);
	thread_start(serve, &tree->tasks[2 * process + 1]);
	serve(&tree->tasks[2 * process]);
}

static void start_work(bool all_leaders_start_threads)
{
	for (int i = 0; i < NR_TASKS; i++) {
		struct task *task = &tree->tasks[i];
		bool starts_thread = i % 2 == 0 && (all_leaders_start_threads || rand() % 4 == 0);

		task->pages = 1 + rand() % 8;
		task->calls = 1 + rand() % 50;
		task->calls_by_new_thread = starts_thread ? 1 + rand() % 50 : 0;
		sem_post(&task->go);
	}
}

static void await_work(void)
{
	for (int i = 0; i < NR_TASKS; i++)
		must(!sem_wait(&tree->done));
}

static bool covers(const struct watcher *watcher, int task)
{
	int process = task / 2;

	if (watcher->scope == KINPERF_SCOPE_THREAD)
		return task == watcher->target;
	while (watcher->scope == KINPERF_SCOPE_TREE && process > watcher->target / 2)
		process = (process - 1) / 2;
	return process == watcher->target / 2;
}

/* The families differ in the order and number of their events, and in what they keep. */
static void watcher_open(struct watcher *watcher, struct kinperf_event calls)
{
	struct kinperf_event events[] = { calls, calls, SOFTWARE(PAGE_FAULTS_MIN) };

	*watcher = (struct watcher){
		.target = rand() % 2 ? rand() % NR_TASKS : rand() % 6,
		.scope = rand() % 3,
		.follows = rand() % 4,
		.faults_event = rand() % 2,
	};
	events[watcher->faults_event] = USER_FAULTS;
	watcher->family = FAMILY(
		EVENT_ARRAY(events, 2 + rand() % 2),
		.flags = KINPERF_CREATE_DISABLED | (rand() % 4 ? 0 : KINPERF_CREATE_OWN_COUNTS),
		.follow = watcher->follows ? KINPERF_FOLLOW_ALL : KINPERF_FOLLOW_NONE);
	family_attach(&watcher->family, tree->tasks[watcher->target].tid, watcher->scope);
}

static void watcher_add_work(struct watcher *watcher)
{
	for (int i = 0; i < NR_TASKS; i++) {
		if (!watcher->enabled || !covers(watcher, i))
			continue;
		watcher->faults += tree->tasks[i].pages;
		watcher->calls += tree->tasks[i].calls;
		if (watcher->follows)
			watcher->calls += tree->tasks[i].calls_by_new_thread;
	}
}

SUITE(overlap);

CASE(overlap, sixteen_families_opened_and_closed_at_random_are_each_right)
{
	unsigned int seed = getenv("KINPERF_SEED") ? atoi(getenv("KINPERF_SEED")) : now() % 100000;
	struct kinperf_event calls = getppid_calls();
	struct watcher watchers[NR_FAMILIES];
	long rounds = scaled(20, 1000);
	__u64 checked = 0;

	TH_LOG("KINPERF_SEED=%u", seed);
	srand(seed);
	share_tasks();
	start_process(0);
	await_work();
	/* The work's own code and stacks fault in here. */
	for (int i = 0; i < 3; i++) {
		start_work(true);
		await_work();
	}
	for (int i = 0; i < NR_FAMILIES; i++)
		watcher_open(&watchers[i], calls);

	for (long round = 0; round < rounds; round++) {
		struct watcher *replaced = &watchers[rand() % NR_FAMILIES];

		for (struct watcher *w = watchers; w < watchers + NR_FAMILIES; w++) {
			if (w->enabled && rand() % 16)
				continue;
			w->enabled = !w->enabled;
			(w->enabled ? family_enable : family_disable)(&w->family);
		}
		start_work(false);
		family_close(&replaced->family);
		watcher_open(replaced, calls);
		await_work();

		for (struct watcher *w = watchers; w < watchers + NR_FAMILIES; w++) {
			struct totals totals = family_read(&w->family);

			watcher_add_work(w);
			ASSERT_EQ(w->calls, totals.event[!w->faults_event].value);
			ASSERT_EQ(w->faults, totals.event[w->faults_event].value);
			checked += w->calls;
		}
	}
	TH_LOG("%ld rounds of %d families, each exact", rounds, NR_FAMILIES);
	EXPECT_GT(checked, 0);
}

#define ALLOWED_OVERLAPS 8

/* In a user's process: gives each thread a family of its own, until the limit refuses one. */
static void use_up_overlaps(void)
{
	for (int i = 0; i < NR_TASKS; i++) {
		thread_start(serve, &tree->tasks[i]);
		must(!sem_wait(&tree->done));
	}
	for (int i = 0; i <= ALLOWED_OVERLAPS; i++) {
		const struct family family = FAMILY(EVENTS(USER_FAULTS));

		must(try_attach(&family, tree->tasks[i].tid, KINPERF_SCOPE_THREAD) ==
		     (i < ALLOWED_OVERLAPS ? 1 : -EDQUOT));
	}
}

CASE(overlap, root_takes_every_thread_of_a_user_who_has_used_up_the_overlaps)
{
	struct family families[2];
	int natives[NR_TASKS];
	struct child process;
	__u64 faults = 0;

	set_parameter("max_family_overlaps", ALLOWED_OVERLAPS);
	grant_device_to_group();
	share_tasks();
	if (user_child_fork(&process, USER)) {
		use_up_overlaps();
		child_pause();
		_exit(0);
	}
	child_step(&process);
	for (int i = 0; i < NR_TASKS; i++) {
		await_asleep(tree->tasks[i].tid);
		natives[i] = native_open(USER_FAULTS, tree->tasks[i].tid);
	}

	/* The second one meets combinations that have both kinds of family. */
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		families[i] = FAMILY(EVENTS(USER_FAULTS));
		EXPECT_EQ(NR_TASKS + 1,
			  try_attach(&families[i], process.pid, KINPERF_SCOPE_PROCESS));
	}
	start_work(false);
	await_work();
	outsider_await_burst();
	for (int i = 0; i < NR_TASKS; i++) {
		await_asleep(tree->tasks[i].tid);
		faults += native_read(natives[i]).value;
	}
	EXPECT_GE(faults, NR_TASKS);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		EXPECT_COUNT("faults", family_count(&families[i], 0), faults);
}

TEST_HARNESS_MAIN
