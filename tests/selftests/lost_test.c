// SPDX-License-Identifier: GPL-2.0
/* A task that cannot be recorded, here for want of room under max_members, and ACK. */
#include "helpers/ring.h"
#include "helpers/test.h"

SUITE(lost);

static void *call_in_thread(void *unused)
{
	call_getppid(100);
	return NULL;
}

/* A member that makes one call at each step, and starts a process and its thread to make more. */
static struct child start_member(const struct family *family)
{
	struct child child;

	if (child_fork(&child)) {
		for (;;) {
			pid_t pid = fork_tied();

			if (!pid) {
				call_getppid(10);
				thread_join(thread_start(call_in_thread, NULL));
				_exit(0);
			}
			reap(pid);
			call_getppid(1);
			child_pause();
		}
	}
	family_attach(family, child.pid, KINPERF_SCOPE_TREE);
	return child;
}

static void step_with_no_room(const struct child *child)
{
	long long limit = parameter("max_members");

	set_parameter("max_members", 1);
	child_step(child);
	set_parameter("max_members", limit);
}

CASE(lost, a_task_shows_in_the_status_read_poll_sigio_and_the_ring)
{
	struct family family = FAMILY(EVENTS(getppid_calls()), .ring_size = getpagesize());
	struct child child = start_member(&family);
	struct rings rings = rings_of(&family);
	const struct record *record;
	struct totals totals;

	family_ask_for_sigio(&family);
	child_step(&child);
	EXPECT_COUNT("calls with room", family_count(&family, 0), 111);
	step_with_no_room(&child);

	ASSERT_EQ(-ENODATA, try_read(&family, &totals));
	EXPECT_EQ(-ENODATA, try_read(&family, &totals));
	EXPECT_EQ(POLLERR, family_poll(&family));
	EXPECT_TRUE(sigio_comes());
	EXPECT_TRUE(family.status->flags & KINPERF_STATUS_FAILED);
	EXPECT_EQ(1, family.status->lost_tasks);
	EXPECT_EQ(1, family.status->failures);
	EXPECT_TRUE(eventually(family_mapped(&family).event[0].value == 112));

	step_with_no_room(&child);
	ASSERT_EQ(1, rings_drain(&rings));
	record = rings_find(&rings, KINPERF_RECORD_FAILURE);
	ASSERT_NE(NULL, record);
	EXPECT_EQ(-1, record_as(kinperf_failure_record, record)->event);
	EXPECT_EQ(KINPERF_CAUSE_LOST_TASK, record_as(kinperf_failure_record, record)->cause);
}

CASE(lost, ack_makes_read_and_poll_work_until_the_next_loss)
{
	struct family family = FAMILY(EVENTS(getppid_calls()));
	struct child child = start_member(&family);
	struct totals totals;

	/* With nothing to take note of, it excuses nothing that comes later. */
	family_ack(&family);
	for (int round = 1; round <= 2; round++) {
		step_with_no_room(&child);
		EXPECT_EQ(-ENODATA, try_read(&family, &totals));
		EXPECT_EQ(POLLERR, family_poll(&family));
		family_ack(&family);
		EXPECT_EQ(0, family_poll(&family));
		EXPECT_TRUE(family.status->flags & KINPERF_STATUS_FAILED);
		EXPECT_EQ(round, family.status->lost_tasks);

		child_step(&child);
		EXPECT_COUNT("calls", family_count(&family, 0), 112 * round);
	}
}

CASE(lost, only_families_that_would_have_followed_the_task_fail)
{
	struct family all = FAMILY(EVENTS(getppid_calls())), also = FAMILY(EVENTS(USER_FAULTS));
	struct family threads = FAMILY(EVENTS(getppid_calls()), .follow = KINPERF_FOLLOW_THREADS);
	struct child child = start_member(&all);

	family_attach(&also, child.pid, KINPERF_SCOPE_TREE);
	family_attach(&threads, child.pid, KINPERF_SCOPE_TREE);
	step_with_no_room(&child);
	EXPECT_EQ(1, all.status->lost_tasks);
	EXPECT_EQ(1, also.status->lost_tasks);
	EXPECT_EQ(0, threads.status->lost_tasks);
	EXPECT_COUNT("calls", family_count(&threads, 0), 1);
}

TEST_HARNESS_MAIN
