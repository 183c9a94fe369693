// SPDX-License-Identifier: GPL-2.0
/* MEMBERS: who is listed, with what, and each member's own counts. */
#include <sys/prctl.h>

#include "helpers/test.h"
#include "helpers/sample.h"

SUITE(members);

static struct member member_of(const struct family *family, pid_t tid)
{
	struct member *members, found;
	int count = family_members(family, 16, &members);

	must(find_member(members, count, tid));
	found = *find_member(members, count, tid);
	free(members);
	return found;
}

static void *name_self(void *tid)
{
	must(!prctl(PR_SET_NAME, "fifteen letters"));
	store(*(pid_t *)tid, gettid());
	pause();
	return NULL;
}

CASE(members, have_their_ids_parent_name_and_start_time)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS)), other = FAMILY(EVENTS(USER_FAULTS));
	pid_t *tid = shared_memory(sizeof(*tid));
	struct kinperf_member leader, thread;
	struct child child;
	__u64 before;

	if (child_fork(&child)) {
		must(!prctl(PR_SET_NAME, "leader"));
		thread_start(name_self, tid);
		pause();
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	before = now();
	child_release(&child);
	ASSERT_TRUE(eventually(load(*tid)));
	leader = member_of(&family, child.pid).task;
	thread = member_of(&family, *tid).task;

	EXPECT_EQ(sizeof(leader), leader.size);
	EXPECT_EQ(0, leader.nr_counts);
	EXPECT_STREQ("leader", leader.name);
	EXPECT_STREQ("fifteen letters", thread.name);
	EXPECT_EQ(child.pid, leader.pid);
	EXPECT_EQ(child.pid, thread.pid);
	EXPECT_EQ(getpid(), leader.ppid);
	EXPECT_EQ(getpid(), thread.ppid);
	EXPECT_LT(leader.start_time, before);
	EXPECT_BETWEEN("start time", thread.start_time, before, now());
	EXPECT_NE(0, leader.id);
	EXPECT_NE(0, thread.id);
	EXPECT_NE(leader.id, thread.id);

	family_attach(&other, child.pid, KINPERF_SCOPE_TREE);
	EXPECT_EQ(thread.id, member_of(&other, *tid).task.id);
}

CASE(members, a_reused_pid_is_another_member)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));
	struct child first = toucher_start(1), second;
	char previous[16];
	__u64 id;

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	family_attach(&family, first.pid, KINPERF_SCOPE_THREAD);
	id = member_of(&family, first.pid).task.id;
	child_kill(&first);
	snprintf(previous, sizeof(previous), "%d", first.pid - 1);
	for (int tries = 0;; tries++) {
		NEED(!write_text(previous, "/proc/sys/kernel/ns_last_pid"), "needs ns_last_pid");
		second = toucher_start(1);
		if (second.pid == first.pid)
			break;
		child_kill(&second);
		ASSERT_LT(tries, 20);
	}
	EXPECT_NE(id, member_of(&family, second.pid).task.id);
	EXPECT_EQ(2, family.status->members);
}

static void *end_at_once(void *unused)
{
	return NULL;
}

CASE(members, lasting_ones_are_listed_once_in_pages_of_any_size_while_others_come_and_go)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_OWN_COUNTS);
	static const int page_sizes[] = { 1, 2, 7, 1000 };
	int lasting = scaled(60, 2000);
	struct child pool, churner;

	if (child_fork(&pool)) {
		start_idle_threads(lasting - 1);
		child_pause();
	}
	if (child_fork(&churner)) {
		for (;;)
			thread_join(thread_start(end_at_once, NULL));
	}
	family_attach(&family, pool.pid, KINPERF_SCOPE_TREE);
	family_attach(&family, churner.pid, KINPERF_SCOPE_TREE);
	child_step(&pool);
	child_release(&churner);
	for (size_t size = 0; size < ARRAY_SIZE(page_sizes); size++) {
		struct member *members;
		int count = family_members(&family, page_sizes[size], &members), listed = 0;

		for (int i = 0; i < count; i++) {
			if (members[i].task.pid != (__u32)pool.pid)
				continue;
			listed++;
			ASSERT_EQ(&members[i], find_member(members, count, members[i].task.tid));
		}
		EXPECT_COUNT("threads listed", listed, lasting);
		free(members);
	}
}

CASE(members, own_counts_are_each_tasks_own_and_add_up)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS, SOFTWARE(CONTEXT_SWITCHES)),
				      .flags = KINPERF_CREATE_OWN_COUNTS);
	__u64 time = 0, switches = 0;
	struct child children[3];
	struct totals totals;

	/* On one CPU, so that they switch straight from one to another. */
	must(!move_to_cpu(online_cpu(0)));
	for (int i = 0; i < 3; i++) {
		children[i] = toucher_start(100 * (i + 1));
		family_attach(&family, children[i].pid, KINPERF_SCOPE_THREAD);
	}
	for (int i = 0; i < 3; i++)
		child_release(&children[i]);
	for (int i = 0; i < 3; i++)
		child_await_pause(&children[i]);
	family_disable(&family);
	child_step(&children[0]);
	outsider_await_burst();

	for (int i = 0; i < 3; i++) {
		struct member member = member_of(&family, children[i].pid);

		ASSERT_EQ(2, member.task.nr_counts);
		EXPECT_COUNT("own faults", member.counts[0], 100 * (i + 1));
		time += member.task.time_enabled;
		switches += member.counts[1];
	}
	totals = family_read(&family);
	EXPECT_COUNT("sum of own times", time, totals.time_enabled);
	EXPECT_COUNT("sum of own switches", switches, totals.event[1].value);
	EXPECT_GE(switches, 3);
}

CASE(members, own_counts_of_a_running_member_are_as_of_the_call)
{
	struct family family = FAMILY(EVENTS(getppid_calls()), .flags = KINPERF_CREATE_OWN_COUNTS,
				      .publish_interval = KINPERF_MAX_PUBLISH_INTERVAL);

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	for (int round = 1; round <= 3; round++) {
		call_getppid(11);
		EXPECT_COUNT("own calls", member_of(&family, gettid()).counts[0], 11 * round);
	}
}

CASE(members, own_counts_start_when_a_task_joins_each_family)
{
	struct family early = FAMILY(EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_OWN_COUNTS);
	struct family late = FAMILY(EVENTS(SOFTWARE(TASK_CLOCK), USER_FAULTS),
				    .flags = KINPERF_CREATE_OWN_COUNTS);
	struct child child = toucher_start(30);

	family_attach(&early, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	family_attach(&late, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	EXPECT_COUNT("in the earlier", member_of(&early, child.pid).counts[0], 60);
	EXPECT_COUNT("in the later", member_of(&late, child.pid).counts[1], 30);
}

CASE(members, refuses_a_malformed_request)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_OWN_COUNTS);
	__u32 entry = sizeof(struct kinperf_member) + sizeof(__u64);
	struct member member;
	struct kinperf_members request = { sizeof(request), entry - 1, (uintptr_t)&member };

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	EXPECT_EQ(-EMSGSIZE, try_ioctl(family.fd, KINPERF_IOC_MEMBERS, &request));
	request = (struct kinperf_members){ sizeof(request) - 8, entry, (uintptr_t)&member };
	EXPECT_EQ(-EINVAL, try_ioctl(family.fd, KINPERF_IOC_MEMBERS, &request));
	request = (struct kinperf_members){ sizeof(request), entry, 8 };
	EXPECT_EQ(-EFAULT, try_ioctl(family.fd, KINPERF_IOC_MEMBERS, &request));
	request = (struct kinperf_members){ sizeof(request), entry, (uintptr_t)&member };
	EXPECT_EQ(0, try_ioctl(family.fd, KINPERF_IOC_MEMBERS, &request));
	EXPECT_EQ(1, request.nr_members);
	EXPECT_EQ(entry, request.stride);
}

static const struct member *member_in(const struct rings *rings, __u32 type)
{
	must(rings_count(rings, type) == 1);
	return (const void *)&record_as(kinperf_member_record, rings_find(rings, type))->member;
}

static struct family family_with_records(__u32 records)
{
	/* The last thing that happens before an exec's record, so no other fold can have it. */
	const struct kinperf_event renames =
		EVENT(PERF_TYPE_TRACEPOINT, tracepoint_id("task/task_rename"));

	return FAMILY(EVENTS(renames, USER_FAULTS), .flags = KINPERF_CREATE_OWN_COUNTS,
		      .ring_size = SMALL_RING, .records = KINPERF_RECORDS_MEMBER | records);
}

CASE(members, exec_record_has_the_old_programs_counts_on_request)
{
	struct family asked = family_with_records(KINPERF_RECORDS_EXEC_COUNTS);
	struct family plain = family_with_records(0);
	struct rings with = rings_of(&asked), without = rings_of(&plain);
	struct perf_event_attr attr = native_attr(USER_FAULTS);
	int whole_life, new_program;
	struct child child;

	if (child_fork(&child)) {
		touch_pages(300);
		execl("/bin/true", "true", NULL);
		_exit(1);
	}
	whole_life = native_open(USER_FAULTS, child.pid);
	attr.disabled = 1;
	attr.enable_on_exec = 1;
	new_program = try_native_open(&attr, child.pid, -1);
	family_attach(&asked, child.pid, KINPERF_SCOPE_TREE);
	family_attach(&plain, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);
	rings_merge(&with);
	rings_merge(&without);

	EXPECT_EQ(0, member_in(&without, KINPERF_RECORD_MEMBER_EXEC)->task.nr_counts);
	ASSERT_EQ(2, member_in(&with, KINPERF_RECORD_MEMBER_EXEC)->task.nr_counts);
	EXPECT_STREQ("true", member_in(&with, KINPERF_RECORD_MEMBER_EXEC)->task.name);
	EXPECT_COUNT("renames at the exec", member_in(&with, KINPERF_RECORD_MEMBER_EXEC)->counts[0],
		     1);
	EXPECT_COUNT("faults at the exec", member_in(&with, KINPERF_RECORD_MEMBER_EXEC)->counts[1],
		     native_read(whole_life).value - native_read(new_program).value);
	EXPECT_COUNT("faults at the exit", member_in(&with, KINPERF_RECORD_MEMBER_EXIT)->counts[1],
		     native_read(whole_life).value);
}

CASE(members, exec_counts_need_member_records_and_own_counts)
{
	EXPECT_EQ(-EINVAL, try_create(REQUEST(EVENTS(USER_FAULTS), .ring_size = SMALL_RING,
					      .flags = KINPERF_CREATE_OWN_COUNTS,
					      .records = KINPERF_RECORDS_EXEC_COUNTS)));
	EXPECT_EQ(-EINVAL, try_create(REQUEST(EVENTS(USER_FAULTS), .ring_size = SMALL_RING,
					      .records = KINPERF_RECORDS_MEMBER |
							 KINPERF_RECORDS_EXEC_COUNTS)));
}

TEST_HARNESS_MAIN
