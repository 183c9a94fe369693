// SPDX-License-Identifier: GPL-2.0
/* The tracepoints of single system calls, which take no counter. */
#include <glob.h>
#include <sys/syscall.h>

#include "helpers/test.h"

#define ENTRY "syscalls/sys_enter_getppid"
#define RETURN "syscalls/sys_exit_getppid"
#define MOST_EVENTS (KINPERF_SYSCALL_EVENTS + 8)

SUITE(syscalls);

static struct kinperf_event events[MOST_EVENTS];

static struct {
	struct kinperf_totals header;
	struct kinperf_total event[MOST_EVENTS];
} reading;

/* Appends the tracepoints that match, and returns the new end. */
static size_t add_matches(size_t end, const char *pattern)
{
	glob_t ids;

	must(!glob(pattern, GLOB_NOSORT, NULL, &ids) && end + ids.gl_pathc <= MOST_EVENTS);
	for (size_t i = 0; i < ids.gl_pathc; i++)
		events[end++] = EVENT(PERF_TYPE_TRACEPOINT, read_number("", "%s", ids.gl_pathv[i]));
	globfree(&ids);
	return end;
}

static __u64 sum_of(size_t first, size_t end)
{
	__u64 sum = 0;

	while (first < end)
		sum += reading.event[first++].value;
	return sum;
}

static __u64 value_of(const char *name, size_t end)
{
	const __u64 id = tracepoint_id(name);

	for (size_t i = 0; i < end; i++) {
		if (events[i].type == PERF_TYPE_TRACEPOINT && events[i].config == id)
			return reading.event[i].value;
	}
	return UINT64_MAX;
}

/* Closing a native event takes a grace period, so perf checks the sum and only a few by name. */
CASE(syscalls, all_at_once_take_no_counter_and_add_up_to_perfs_total)
{
	static const char *const names[] = { ENTRY, RETURN, "syscalls/sys_enter_mmap",
					     "syscalls/sys_exit_wait4", "syscalls/sys_enter_exit" };
	const size_t entries_end =
		add_matches(0, "/sys/kernel/tracing/events/syscalls/*_enter_*/id");
	struct child child = calling_tree_start();
	int oracles[ARRAY_SIZE(names)], all_entries;
	struct family family;
	size_t end;

	events[entries_end] = SOFTWARE(TASK_CLOCK);
	end = add_matches(entries_end + 1, "/sys/kernel/tracing/events/syscalls/*_exit_*/id");
	ASSERT_GT(end, device_info().limits[KINPERF_LIMIT_FAMILY_EVENTS]);
	set_parameter("max_counters", 0);
	family = FAMILY(EVENT_ARRAY(events, end));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		oracles[i] = native_open(tracepoint_event(names[i]), child.pid);
	all_entries = native_open(tracepoint_event("raw_syscalls/sys_enter"), child.pid);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);

	ASSERT_LT(0, read(family.fd, &reading, sizeof(reading)));
	EXPECT_COUNT("the known calls", value_of(ENTRY, end), 500);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_COUNT(names[i], value_of(names[i], end), native_read(oracles[i]).value);
	EXPECT_COUNT("all entries", sum_of(0, entries_end), native_read(all_entries).value);
	EXPECT_COUNT("a clock, named in their midst", reading.event[entries_end].value,
		     reading.header.time_enabled);
	EXPECT_GT(reading.header.time_enabled, 0);
	EXPECT_COUNT("time running", reading.event[0].time_running, reading.header.time_enabled);
}

CASE(syscalls, each_naming_and_each_family_has_the_count_beside_other_events)
{
	struct kinperf_event filtered = tracepoint_event(ENTRY);
	struct child child = calling_tree_start();
	struct family mixed, plain, disabled;
	int faults, native_filtered;
	struct totals totals;

	filtered.flags = KINPERF_EVENT_EXCLUDE_KERNEL;
	mixed = FAMILY(EVENTS(tracepoint_event(ENTRY), SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY),
			      filtered, SOFTWARE(DUMMY), getppid_calls(),
			      tracepoint_event(RETURN)));
	plain = FAMILY(EVENTS(tracepoint_event(RETURN)));
	disabled = FAMILY(EVENTS(tracepoint_event(ENTRY)), .flags = KINPERF_CREATE_DISABLED);
	faults = native_open(SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY), child.pid);
	native_filtered = native_open(filtered, child.pid);
	family_attach(&mixed, child.pid, KINPERF_SCOPE_TREE);
	family_attach(&plain, child.pid, KINPERF_SCOPE_TREE);
	family_attach(&disabled, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);

	totals = family_read(&mixed);
	EXPECT_COUNT("entries", totals.event[0].value, 500);
	EXPECT_COUNT("faults", totals.event[1].value, native_read(faults).value);
	EXPECT_COUNT("entries:u", totals.event[2].value, native_read(native_filtered).value);
	EXPECT_COUNT("the dummy", totals.event[3].value, 0);
	EXPECT_COUNT("entries, by a counter", totals.event[4].value, 500);
	EXPECT_COUNT("returns", totals.event[5].value, 500);
	EXPECT_COUNT("in the mapping", family_mapped(&mixed).event[5].value, 500);
	EXPECT_COUNT("in another family", family_count(&plain, 0), 500);
	EXPECT_COUNT("in a disabled one", family_count(&disabled, 0), 0);
}

static void check_own_counts(struct __test_metadata *_metadata, __u32 flags)
{
	struct member *members;
	struct family family;
	struct child child;
	int count;

	if (child_fork(&child)) {
		call_getppid(7);
		child_pause();
		_exit(0);
	}
	family = FAMILY(EVENTS(tracepoint_event(ENTRY), SOFTWARE(TASK_CLOCK), SOFTWARE(DUMMY),
			       tracepoint_event("syscalls/sys_enter_umask"),
			       tracepoint_event(RETURN)),
			.flags = KINPERF_CREATE_OWN_COUNTS | flags);
	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	call_getppid(11);
	syscall(SYS_umask, 022);
	family_disable(&family);

	count = family_members(&family, 16, &members);
	ASSERT_EQ(2, count);
	for (const struct member *member = members; member < members + count; member++) {
		const bool is_child = (pid_t)member->task.tid == child.pid;

		EXPECT_COUNT("entries", member->counts[0], is_child ? 7 : 11);
		EXPECT_COUNT("the clock", member->counts[1], member->task.time_enabled);
		EXPECT_COUNT("the dummy", member->counts[2], 0);
		EXPECT_COUNT("another call", member->counts[3], !is_child);
		EXPECT_COUNT("returns", member->counts[4], is_child ? 7 : 11);
		/* The times running follow the values. */
		if (flags & KINPERF_CREATE_SHARE_PMU)
			EXPECT_COUNT("time running", member->counts[5], member->task.time_enabled);
	}
	free(members);
	child_finish(&child);
}

CASE(syscalls, own_counts_have_them)
{
	check_own_counts(_metadata, 0);
	check_own_counts(_metadata, KINPERF_CREATE_SHARE_PMU);
}

CASE(syscalls, so_many_come_on_top_of_the_limit)
{
	const struct kinperf_event entry = tracepoint_event(ENTRY);
	struct kinperf_create *request = REQUEST(EVENT_ARRAY(events, KINPERF_SYSCALL_EVENTS + 2));

	for (size_t i = 0; i < MOST_EVENTS; i++)
		events[i] = i < 2 ? USER_FAULTS : entry;
	set_parameter("max_family_events", 2);
	EXPECT_EQ(0, close(try_create(request)));

	request->nr_events++;
	EXPECT_EQ(-EDQUOT, try_create(request));
	EXPECT_EQ(KINPERF_LIMIT_FAMILY_EVENTS, request->refusal.limit);

	events[2] = USER_FAULTS;
	request->nr_events = 4;
	EXPECT_EQ(-EDQUOT, try_create(request));
	EXPECT_EQ(KINPERF_LIMIT_FAMILY_EVENTS, request->refusal.limit);
}

TEST_HARNESS_MAIN
