// SPDX-License-Identifier: GPL-2.0
/* An ordinary user's family takes the user's own tasks in a cgroup, and reports all others. */
#include <sys/prctl.h>
#include <sys/stat.h>

#include "helpers/test.h"
#include "helpers/cgroup.h"
#include "helpers/sample.h"
#include "helpers/user.h"

#define PAGES 50
#define SETUID_PROGRAM "/dev/shm/setuid"

CGROUP_SUITE(cgroup_rights);

/* Created by a user, while the test keeps the rights to move anybody's tasks. */
static struct family users_family(void)
{
	return FAMILY_OF(USER, EVENTS(USER_FAULTS));
}

static struct child toucher_of(uid_t user, bool is_dumpable)
{
	struct child child;

	if (user_child_fork(&child, user)) {
		must(!prctl(PR_SET_DUMPABLE, is_dumpable));
		for (;;) {
			touch_pages(PAGES);
			child_pause();
		}
	}
	child_step(&child);
	return child;
}

static bool has_denied(const struct family *family)
{
	return load(family->status->flags) & KINPERF_STATUS_DENIED;
}

CASE(cgroup_rights, attach_takes_own_tasks_and_reports_the_others)
{
	const struct child children[] = { toucher_of(USER, true), toucher_of(USER, false),
					  toucher_of(OTHER_USER, true), toucher_start(PAGES) };
	const struct family family = users_family(), roots = FAMILY(EVENTS(USER_FAULTS));
	const int target = cgroup_open("target");
	struct kinperf_attach request = { sizeof(request), KINPERF_ATTACH_CGROUP, target,
					  KINPERF_SCOPE_TREE };

	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		cgroup_move(target, children[i].pid);
	ASSERT_EQ(0, try_ioctl(family.fd, KINPERF_IOC_ATTACH, &request));
	family_attach_cgroup(&roots, target);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		child_step(&children[i]);

	EXPECT_EQ(1, request.joined);
	EXPECT_EQ(3, request.denied);
	EXPECT_EQ(3, load(family.status->denied_tasks));
	EXPECT_TRUE(has_denied(&family));
	EXPECT_FALSE(has_denied(&roots));
	EXPECT_COUNT("the user's faults", family_count(&family, 0), PAGES);
	EXPECT_COUNT("root's", family_count(&roots, 0), 4 * PAGES);
}

CASE(cgroup_rights, moves_and_births_are_judged_too)
{
	const struct child own = toucher_of(USER, true), foreign = toucher_of(OTHER_USER, true);
	const struct family family = users_family();
	const int target = cgroup_open("target");
	pid_t pid;

	family_attach_cgroup(&family, target);
	cgroup_move(target, own.pid);
	child_step(&own);
	EXPECT_FALSE(has_denied(&family));

	cgroup_move(target, foreign.pid);
	child_step(&foreign);
	pid = cgroup_fork(target);
	if (!pid) {
		touch_pages(PAGES);
		_exit(0);
	}
	reap(pid);
	EXPECT_TRUE(has_denied(&family));
	EXPECT_EQ(2, load(family.status->denied_tasks));
	EXPECT_COUNT("faults", family_count(&family, 0), PAGES);
}

CASE(cgroup_rights, own_task_that_is_not_dumpable_is_denied_on_a_move)
{
	const struct child secretive = toucher_of(USER, false);
	const struct family family = users_family();
	const int target = cgroup_open("target");

	family_attach_cgroup(&family, target);
	cgroup_move(target, secretive.pid);
	child_step(&secretive);
	EXPECT_TRUE(has_denied(&family));
	EXPECT_COUNT("faults", family_count(&family, 0), 0);
}

/* As a service manager starts a service. */
CASE(cgroup_rights, roots_task_joins_at_the_exec_after_it_has_become_the_user)
{
	const struct family family = users_family();
	const int target = cgroup_open("target");
	struct child child;

	family_attach_cgroup(&family, target);
	if (child_fork(&child)) {
		cgroup_move(target, 0);
		touch_pages(20 * PAGES);
		must(!setgid(USER) && !setuid(USER));
		execl("/bin/true", "true", NULL);
		_exit(1);
	}
	child_finish(&child);
	EXPECT_EQ(1, load(family.status->moved_in));
	EXPECT_BETWEEN("faults of the new program alone", family_count(&family, 0), 1, 10 * PAGES);
}

/* The setuid program, which works until it is killed. */
static void __attribute__((constructor)) run_as_setuid_program(int argc, char **argv)
{
	if (strcmp(argv[0], SETUID_PROGRAM) != 0)
		return;
	for (;;) {
		touch_pages(PAGES);
		raise(SIGSTOP);
	}
}

CASE(cgroup_rights, member_that_gains_privilege_leaves_and_no_move_brings_it_back)
{
	const int target = cgroup_open("target"), below = cgroup_open("target/below");
	const struct family family = users_family();
	struct child child;
	__u64 faults;

	grant_device_to_group();
	install_own_program(SETUID_PROGRAM, S_ISUID | 0755);
	if (user_child_fork(&child, USER)) {
		execl(SETUID_PROGRAM, SETUID_PROGRAM, NULL);
		_exit(1);
	}
	cgroup_move(target, child.pid);
	EXPECT_EQ(1, family_attach_cgroup(&family, target));
	child_release(&child);
	ASSERT_EQ(child.pid, waitpid(child.pid, NULL, WUNTRACED));
	faults = family_count(&family, 0);
	EXPECT_BETWEEN("faults before the exec", faults, 0, PAGES - 1);

	cgroup_move(below, child.pid);
	kill(child.pid, SIGCONT);
	ASSERT_EQ(child.pid, waitpid(child.pid, NULL, WUNTRACED));
	EXPECT_COUNT("faults after a move", family_count(&family, 0), faults);
	EXPECT_EQ(1, load(family.status->left_tasks));
	EXPECT_EQ(0, load(family.status->moved_out));
	EXPECT_EQ(0, load(family.status->members));
	EXPECT_TRUE(has_denied(&family));
}

CASE(cgroup_rights, kernel_threads_are_denied_to_root_too)
{
	const struct family family = FAMILY(EVENTS(USER_FAULTS));
	struct member *members;
	int count;

	family_attach_cgroup(&family, cgroup_open(".."));
	count = family_members(&family, 64, &members);
	EXPECT_NE(NULL, find_member(members, count, getpid()));
	EXPECT_EQ(NULL, find_member(members, count, 2));
	EXPECT_TRUE(has_denied(&family));
}

TEST_HARNESS_MAIN
