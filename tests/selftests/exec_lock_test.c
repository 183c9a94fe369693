// SPDX-License-Identifier: GPL-2.0
/* An exec can hold its process's lock for as long as it likes. That must delay no other user. */
#include "helpers/test.h"
#include "helpers/holdup.h"

HOLDUP_SUITE(exec_lock);

/* Returns the errno, or how many tasks were denied. */
static long attach_to_tree(void *target)
{
	struct kinperf_attach request = { .size = sizeof(request),
					  .target = *(pid_t *)target,
					  .scope = KINPERF_SCOPE_TREE };
	const struct family family = FAMILY(EVENTS(USER_FAULTS));

	return try_ioctl(family.fd, KINPERF_IOC_ATTACH, &request) ?: (long)request.denied;
}

static long attach_during_exec(struct __test_metadata *_metadata, pid_t target, pid_t in_exec)
{
	struct pending attach;

	test_module_set(EXEC_HOLDUP, "process", in_exec);
	holdup_begin(EXEC_HOLDUP);
	must(holdup_is_reached(EXEC_HOLDUP));
	attach = pending_start(USER, attach_to_tree, &target);
	EXPECT_TRUE(pending_returns(&attach));
	holdup_end(EXEC_HOLDUP);
	return pending_finish(&attach);
}

CASE(exec_lock, another_users_target_is_denied_without_waiting)
{
	struct child stranger;

	NEED_TEST_MODULE(EXEC_HOLDUP);
	grant_device_to_group();
	if (user_child_fork(&stranger, OTHER_USER))
		_exit(0);
	EXPECT_EQ(-EPERM, attach_during_exec(_metadata, stranger.pid, stranger.pid));
}

CASE(exec_lock, another_users_task_in_the_tree_is_denied_without_waiting)
{
	struct child parent, *stranger = shared_memory(sizeof(*stranger));

	NEED_TEST_MODULE(EXEC_HOLDUP);
	grant_device_to_group();
	if (child_fork(&parent)) {
		struct child child;

		if (user_child_fork(&child, OTHER_USER))
			_exit(0);
		*stranger = child;
		become_user(USER);
		child_pause();
		_exit(0);
	}
	child_step(&parent);
	EXPECT_EQ(1, attach_during_exec(_metadata, parent.pid, stranger->pid));
}

TEST_HARNESS_MAIN
