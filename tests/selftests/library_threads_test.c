// SPDX-License-Identifier: GPL-2.0
/* Threads that use one struct kinperf_family at the same time. */
#include "helpers/library.h"

SUITE(library_threads);

#define THREADS 4

static struct kinperf_family *family;
static pthread_barrier_t barrier;

static void run_threads(void *(*function)(void *))
{
	pthread_t threads[THREADS];

	must(!pthread_barrier_init(&barrier, NULL, THREADS));
	for (long i = 0; i < THREADS; i++)
		threads[i] = thread_start(function, (void *)i);
	for (int i = 0; i < THREADS; i++)
		thread_join(threads[i]);
}

static __u64 wrong_reads, *rounds;

/* Whatever the others do, a thread's reads never go back, and its two like events stay equal. */
static void *read_until_the_end(void *index)
{
	struct kinperf_total totals[2];
	__u64 last = 0;

	/* Two to a CPU, so that one is also preempted in the middle of a call. */
	move_to_cpu(online_cpu((long)index / 2));
	do {
		for (int i = 0; i < 2000; i++) {
			must(!(i ? kinperf_read_mapped(family, totals, NULL) :
				   kinperf_read(family, totals, NULL)));
			if (totals[0].value < last || totals[1].value != totals[0].value)
				increment(wrong_reads);
			last = totals[0].value;
		}
		increment(*rounds);
	} while (!kinperf_wait(family, 0));
	return NULL;
}

CASE(library_threads, reads_that_overlap_are_each_whole)
{
	__u64 *deadline = shared_memory(sizeof(*deadline));
	struct child child;
	int native;

	rounds = shared_memory(sizeof(*rounds));
	family = OPEN("faults:u,faults:u");
	if (child_fork(&child)) {
		/* A stalled guest may come to the deadline before its readers have run. */
		for (int i = 0; now() < *deadline || load(*rounds) <= THREADS; i++) {
			move_to_cpu(online_cpu(i));
			touch_pages(50);
		}
		_exit(0);
	}
	native = native_open(USER_FAULTS, child.pid);
	attach(family, &child);
	*deadline = now() + scaled(2, 20) * SECOND;
	child_release(&child);
	run_threads(read_until_the_end);
	reap(child.pid);
	EXPECT_COUNT("reads that were torn or went back", wrong_reads, 0);
	EXPECT_COUNT("faults, against perf", read_first(family), native_read(native).value);
}

static struct child crowd;
static __u64 joined, listed;

static int count_member(const struct kinperf_member *member, void *count)
{
	++*(__u64 *)count;
	return 0;
}

static void *attach_and_list(void *index)
{
	struct kinperf_attached attached;
	__u64 count = 0;

	move_to_cpu(online_cpu((long)index));
	pthread_barrier_wait(&barrier);
	must(!kinperf_attach(family, crowd.pid, KINPERF_SCOPE_TREE, &attached, NULL));
	__atomic_fetch_add(&joined, attached.joined, __ATOMIC_RELAXED);
	must(!kinperf_list_members(family, count_member, &count));
	__atomic_fetch_add(&listed, count, __ATOMIC_RELAXED);
	return NULL;
}

CASE(library_threads, a_tree_that_all_attach_at_once_joins_once)
{
	/* More than a page of the listing holds. */
	const int tasks = 600;
	int native;

	family = OPEN("faults:u");
	if (child_fork(&crowd)) {
		start_idle_threads(tasks - 1);
		for (;;) {
			touch_pages(100);
			child_pause();
		}
	}
	child_step(&crowd);
	await_threads_asleep(crowd.pid);
	run_threads(attach_and_list);
	EXPECT_COUNT("joined, over all calls", joined, tasks);
	EXPECT_COUNT("listed, over all walks", listed, THREADS * tasks);

	native = native_open(USER_FAULTS, crowd.pid);
	child_step(&crowd);
	outsider_await_burst();
	EXPECT_GE(read_first(family), 100);
	EXPECT_COUNT("faults, against perf", read_first(family), native_read(native).value);
}

TEST_HARNESS_MAIN
