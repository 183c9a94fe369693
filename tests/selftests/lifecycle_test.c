// SPDX-License-Identifier: GPL-2.0
/* What the records of a birth, an exec and an exit say. */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "helpers/test.h"
#include "helpers/sample.h"
#include "helpers/user.h"

#define LIFECYCLE (KINPERF_RECORDS_TASK | KINPERF_RECORDS_MEMBER)

SUITE(lifecycle);

static const struct kinperf_member_record *find_member_record(const struct rings *rings, __u32 type,
							      pid_t tid)
{
	for_each_record_of(type, record, rings)
		if (record_as(kinperf_member_record, record)->member.tid == (__u32)tid)
			return record_as(kinperf_member_record, record);
	return NULL;
}

static void *note_own_tid(void *tid)
{
	*(pid_t *)tid = gettid();
	return NULL;
}

/* A thread and then a process, one after the other. */
static void create_two_tasks(pid_t *tids)
{
	pid_t pid;

	thread_join(thread_start(note_own_tid, &tids[0]));
	pid = fork_tied();
	if (!pid)
		_exit(0);
	tids[1] = pid;
	reap(pid);
}

static struct rings trace_two_tasks(struct kinperf_create *request)
{
	struct family family = family_create(request);
	struct rings rings = rings_of(&family);
	struct child child;
	pid_t tids[2];

	if (child_fork(&child)) {
		create_two_tasks(tids);
		rename_times(1);
		_exit(0);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	create_two_tasks(tids);
	child_finish(&child);
	rings_drain(&rings);
	return rings;
}

#define TRACE_TWO_TASKS(...) \
	trace_two_tasks(REQUEST(EVENTS(USER_FAULTS), .ring_size = SMALL_RING, __VA_ARGS__))

CASE(lifecycle, only_the_requested_records_are_written)
{
	EXPECT_COUNT("with no flag", TRACE_TWO_TASKS().delivered, 0);
	EXPECT_COUNT("with TASK", TRACE_TWO_TASKS(.records = KINPERF_RECORDS_TASK).delivered, 5);
	EXPECT_COUNT("with MEMBER", TRACE_TWO_TASKS(.records = KINPERF_RECORDS_MEMBER).delivered,
		     5);
	EXPECT_COUNT("with COMM", TRACE_TWO_TASKS(.records = KINPERF_RECORDS_COMM).delivered, 1);
}

CASE(lifecycle, records_are_written_while_disabled)
{
	struct rings rings = TRACE_TWO_TASKS(.records = LIFECYCLE | KINPERF_RECORDS_COMM,
					     .flags = KINPERF_CREATE_DISABLED);

	EXPECT_COUNT("records", rings.delivered, 11);
}

CASE(lifecycle, tasks_that_do_not_join_have_no_records)
{
	struct rings threads =
		TRACE_TWO_TASKS(.records = KINPERF_RECORDS_TASK, .follow = KINPERF_FOLLOW_THREADS);
	struct rings none =
		TRACE_TWO_TASKS(.records = KINPERF_RECORDS_TASK, .follow = KINPERF_FOLLOW_NONE);

	EXPECT_COUNT("records, following threads", threads.delivered, 3);
	EXPECT_COUNT("records, following nothing", none.delivered, 1);
}

/* Native perf's ring for one task has that task's FORKs and its own EXIT. */
CASE(lifecycle, fork_and_exit_equal_native_perfs)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = SMALL_RING,
				      .records = KINPERF_RECORDS_TASK);
	struct perf_event_attr attr = native_attr(SOFTWARE(DUMMY));
	struct rings rings = rings_of(&family), native;
	struct perf_event_mmap_page *native_ring;
	struct child child;
	int matches = 0;
	pid_t tids[2];

	if (child_fork(&child)) {
		create_two_tasks(tids);
		_exit(0);
	}
	attr.task = 1;
	native_ring = native_ring_open(attr, child.pid);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);
	rings_drain(&rings);
	native = native_records(native_ring);

	for_each_record(theirs, &native)
		for_each_record(ours, &rings)
			matches += ours->pid == theirs->pid && ours->tid == theirs->tid &&
				   !memcmp(ours->header, theirs->header,
					   offsetof(struct task_record, time));
	EXPECT_COUNT("native records", native.nr_records, 3);
	EXPECT_COUNT("equal in kinperf's rings", matches, 3);
	for_each_record(record, &rings)
		EXPECT_EQ(record->time, record_as(task_record, record)->time);
}

CASE(lifecycle, member_records_tell_ids_start_status_name_and_counts)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS, SOFTWARE(TASK_CLOCK)),
				      .ring_size = SMALL_RING, .records = KINPERF_RECORDS_MEMBER,
				      .flags = KINPERF_CREATE_OWN_COUNTS);
	const struct kinperf_member_record *birth, *death, *own_death;
	struct rings rings = rings_of(&family);
	pid_t *worker = shared_memory(sizeof(*worker));
	__u64 start = now();
	const __u64 *counts, *own_counts;
	struct child child;
	int native, status;

	if (child_fork(&child)) {
		if (!fork_tied()) {
			*worker = getpid();
			prctl(PR_SET_NAME, "worker");
			touch_pages(500);
			_exit(42);
		}
		wait(NULL);
		raise(SIGKILL);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	native = native_open(USER_FAULTS, child.pid);
	child_release(&child);
	ASSERT_EQ(child.pid, waitpid(child.pid, &status, 0));

	ASSERT_EQ(3, rings_drain(&rings));
	birth = find_member_record(&rings, KINPERF_RECORD_MEMBER_BIRTH, *worker);
	death = find_member_record(&rings, KINPERF_RECORD_MEMBER_EXIT, *worker);
	own_death = find_member_record(&rings, KINPERF_RECORD_MEMBER_EXIT, child.pid);
	ASSERT_TRUE(birth && death && own_death);

	EXPECT_NE(0, birth->member.id);
	EXPECT_NE(birth->creator_id, birth->member.id);
	EXPECT_EQ(own_death->member.id, birth->creator_id);
	EXPECT_EQ(child.pid, birth->member.ppid);
	EXPECT_EQ(0, birth->member.nr_counts);
	EXPECT_BETWEEN("start time", birth->member.start_time, start, now());

	EXPECT_EQ(birth->member.id, death->member.id);
	EXPECT_EQ(birth->member.start_time, death->member.start_time);
	EXPECT_EQ(*worker, death->member.pid);
	EXPECT_STREQ("worker", death->member.name);
	EXPECT_EQ(W_EXITCODE(42, 0), death->exit_status);
	EXPECT_EQ(status, own_death->exit_status);
	EXPECT_EQ(0, death->flags | death->creator_id);

	ASSERT_EQ(2, death->member.nr_counts);
	counts = (const void *)&death->member + death->member.size;
	own_counts = (const void *)&own_death->member + own_death->member.size;
	EXPECT_BETWEEN("the worker's faults", counts[0], 500, 600);
	EXPECT_COUNT("both members' faults", counts[0] + own_counts[0], native_read(native).value);
}

static void *end_process(void *signal)
{
	if (signal)
		raise((long)signal);
	_exit(7);
}

/* A third thread ends the process, by that signal or else by exit_group(). Returns the status. */
static int expect_status_in_every_exit(struct __test_metadata *_metadata, long signal)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = SMALL_RING,
				      .records = KINPERF_RECORDS_MEMBER);
	struct rings rings = rings_of(&family);
	struct child child;
	int status;

	if (child_fork(&child)) {
		start_idle_threads(1);
		thread_join(thread_start(end_process, (void *)signal));
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_PROCESS);
	child_release(&child);
	must(waitpid(child.pid, &status, 0) == child.pid);

	rings_drain(&rings);
	EXPECT_COUNT("exits", rings_count(&rings, KINPERF_RECORD_MEMBER_EXIT), 3);
	for_each_record_of(KINPERF_RECORD_MEMBER_EXIT, record, &rings)
		EXPECT_EQ(status, record_as(kinperf_member_record, record)->exit_status);
	return status;
}

CASE(lifecycle, threads_that_end_with_their_process_have_its_status)
{
	EXPECT_EQ(W_EXITCODE(7, 0), expect_status_in_every_exit(_metadata, 0));
	EXPECT_EQ(SIGTERM, expect_status_in_every_exit(_metadata, SIGTERM));
}

/* Only the thread that dumps the core has that in its own code. */
CASE(lifecycle, every_threads_status_tells_of_a_core_dump)
{
	const rlim_t size = getpagesize();
	char pattern[256];

	NEED(read_text(pattern, sizeof(pattern), "/proc/sys/kernel/core_pattern") > 1 &&
		     !strpbrk(pattern, "|@/"),
	     "needs cores to be dumped in the working directory");
	/* For a directory that goes away with the test. */
	grant_device_to_group();
	ASSERT_EQ(0, chdir("/dev/shm"));
	ASSERT_EQ(0, setrlimit(RLIMIT_CORE, &(struct rlimit){ size, size }));
	EXPECT_EQ(SIGABRT | WCOREFLAG, expect_status_in_every_exit(_metadata, SIGABRT));
}

static void *run_true(void *tid)
{
	note_own_tid(tid);
	execl("/bin/true", "true", NULL);
	_exit(1);
}

CASE(lifecycle, exec_from_a_thread_keeps_its_id_under_a_new_tid)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = SMALL_RING,
				      .records = KINPERF_RECORDS_MEMBER);
	const struct kinperf_member_record *birth, *exec, *last;
	struct rings rings = rings_of(&family);
	pid_t *tid = shared_memory(sizeof(*tid));
	struct child child;

	if (child_fork(&child))
		thread_join(thread_start(run_true, tid));
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);

	/* The thread's birth, the old leader's exit, the exec, and the thread's exit. */
	ASSERT_EQ(4, rings_merge(&rings));
	birth = find_member_record(&rings, KINPERF_RECORD_MEMBER_BIRTH, *tid);
	exec = find_member_record(&rings, KINPERF_RECORD_MEMBER_EXEC, child.pid);
	last = record_as(kinperf_member_record, &rings.records[3]);
	ASSERT_TRUE(birth && exec);
	EXPECT_EQ(birth->member.id, exec->member.id);
	EXPECT_STREQ("true", exec->member.name);
	EXPECT_EQ(KINPERF_RECORD_MEMBER_EXIT, last->header.type);
	EXPECT_EQ(birth->member.id, last->member.id);
	EXPECT_EQ(child.pid, last->member.tid);
}

/* As process 1 of a new pid namespace, where the next two tasks are 2 and 3. */
static void monitor_in_namespace(struct __test_metadata *_metadata)
{
	struct family family = FAMILY(EVENTS(SAMPLED_FAULTS(1)), .ring_size = LARGE_RING,
				      .records = LIFECYCLE | KINPERF_RECORDS_COMM);
	const struct kinperf_member_record *birth;
	struct rings rings = rings_of(&family);
	const struct task_record *fork;
	__u32 highest = 0, lowest = ~0U;
	pid_t tids[2];

	must(family_attach(&family, 1, KINPERF_SCOPE_TREE) == 1);
	create_two_tasks(tids);
	rename_times(1);
	family_disable(&family);
	rings_merge(&rings);

	for_each_record(record, &rings) {
		highest = record->tid > highest ? record->tid : highest;
		lowest = record->pid < lowest ? record->pid : lowest;
	}
	EXPECT_COUNT("lowest pid", lowest, 1);
	EXPECT_COUNT("highest tid", highest, tids[1]);

	birth = find_member_record(&rings, KINPERF_RECORD_MEMBER_BIRTH, tids[0]);
	must(birth && rings_find(&rings, PERF_RECORD_FORK));
	fork = record_as(task_record, rings_find(&rings, PERF_RECORD_FORK));
	EXPECT_COUNT("the first FORK's tid", fork->tid, tids[0]);
	EXPECT_COUNT("its creator", fork->ptid, 1);
	EXPECT_COUNT("a parent outside the namespace", birth->member.ppid, 0);
}

CASE(lifecycle, monitor_in_a_pid_namespace_sees_its_own_ids)
{
	pid_t monitor;

	stop_throttling();
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	monitor = fork_tied();
	if (!monitor) {
		monitor_in_namespace(_metadata);
		_exit(0);
	}
	reap(monitor);
}

CASE(lifecycle, member_in_a_pid_namespace_has_the_monitors_ids)
{
	struct family family =
		FAMILY(EVENTS(SAMPLED_FAULTS(1)), .ring_size = LARGE_RING, .records = LIFECYCLE);
	struct rings rings = rings_of(&family);
	char *page = reserve_pages(1);
	const struct record *sample;
	pid_t inner;

	stop_throttling();
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	inner = fork_tied();
	if (!inner) {
		touch_reserved(page, 0, 1);
		_exit(getpid() != 1);
	}
	reap(inner);

	rings_drain(&rings);
	sample = find_fault(&rings, page);
	ASSERT_NE(NULL, sample);
	EXPECT_COUNT("the sample's pid", sample->pid, inner);
	EXPECT_NE(NULL, find_member_record(&rings, KINPERF_RECORD_MEMBER_EXIT, inner));
}

TEST_HARNESS_MAIN
