// SPDX-License-Identifier: GPL-2.0
/* The end of an exit is not counted, also where a member follows it on the CPU with no fold. */
#include <sched.h>
#include <sys/mman.h>

#include "../helpers/icount.h"
#include "../helpers/test.h"

/* After most of a second, the kernel would make real-time tasks give way to others. */
#define RUN_TIME (200 * MS)

SUITE(pause);

static __u64 last_words;

/* The kernel frees the file after the exit probe, which makes for a long pause. */
static void *exit_slowly(void *unused)
{
	must(!unshare(CLONE_FILES));
	must(!fallocate(memfd_create("ballast", 0), 0, 0, 1 << 20));
	last_words = now();
	return NULL;
}

/* Real-time tasks of one priority run in a fixed order, with no outsider in between. */
static void check_churn(struct __test_metadata *_metadata, struct family family)
{
	__u64 start, elapsed, exiting = 0;

	must(!move_to_cpu(online_cpu(0)));
	must(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	thread_join(thread_start(exit_slowly, NULL));
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	start = now();
	family_enable(&family);
	while (now() - start < RUN_TIME) {
		thread_join(thread_start(exit_slowly, NULL));
		exiting += now() - last_words;
	}
	family_disable(&family);
	elapsed = now() - start;

	/* A little of each exit comes before the probe, and a little after the creator's return. */
	EXPECT_LT(elapsed / 10, exiting);
	EXPECT_BETWEEN("task-clock", family_count(&family, 0), elapsed - exiting - elapsed / 100,
		       elapsed - exiting + exiting / 10);
}

CASE(pause, is_left_out_of_the_time)
{
	NEED_ICOUNT();
	check_churn(_metadata,
		    FAMILY(EVENTS(SOFTWARE(TASK_CLOCK)), .flags = KINPERF_CREATE_DISABLED));
}

CASE(pause, is_left_out_while_the_clock_is_sampled)
{
	NEED_ICOUNT();
	check_churn(_metadata, FAMILY(EVENTS(SOFTWARE(TASK_CLOCK, .sample_period = 3 * MS)),
				      .ring_size = 1 << 16, .flags = KINPERF_CREATE_DISABLED));
}

CASE(pause, is_left_out_with_resources)
{
	NEED_ICOUNT();
	check_churn(_metadata, FAMILY(EVENTS(SOFTWARE(TASK_CLOCK), RESOURCE(USER_CLOCK)),
				      .flags = KINPERF_CREATE_DISABLED));
}

TEST_HARNESS_MAIN
