// SPDX-License-Identifier: GPL-2.0
/* The backend's hardware events: pinned ones, groups that take turns, and samples. */
#include "helpers/test.h"
#include "helpers/pmu.h"
#include "helpers/view.h"

#define INSTRUCTIONS(...) \
	ATTR(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, .exclude_guest = 1, __VA_ARGS__)
#define GROUP_WITH_TIMES (PERF_FORMAT_GROUP | BOTH_TIMES)

PMU_SUITE(backend_pmu);

static int open_nth(int nth, bool is_pinned, pid_t pid, int cpu, int group_fd)
{
	struct perf_event_attr attr = native_attr(pmu_events()[nth]);

	attr.exclude_guest = !(pmu_events()[nth].flags & KINPERF_EVENT_WITH_GUEST);
	attr.exclude_host = !!(pmu_events()[nth].flags & KINPERF_EVENT_EXCLUDE_HOST);
	attr.inherit = 1;
	attr.pinned = is_pinned;
	attr.read_format = BOTH_TIMES;
	return try_view_on(BACKEND, &attr, pid, cpu, group_fd);
}

/* An ordinary user's counter yields to events that are pinned to the CPU. */
CASE(backend_pmu, a_pinned_event_that_loses_its_counter_says_so_in_four_ways)
{
	const struct looper looper = looper_start(USER);
	const int all = free_counters(last_cpu());
	struct kinperf_perf_open request = { sizeof(request), looper.child.pid, -1, -1,
					     (uintptr_t)INSTRUCTIONS(.pinned = 1) };
	const int fd = try_device_call_as(USER, KINPERF_IOC_PERF_OPEN, &request);
	const struct perf_event_header *record;
	struct view_ring *ring;
	__u64 value;

	ASSERT_GE(fd, 0);
	ring = view_map(fd, 1);
	family_ask_for_sigio(&(struct family){ fd });
	looper_run(&looper, 1);
	EXPECT_GT(view_value(fd), 0);
	EXPECT_EQ(0, view_poll(fd));

	for (int i = 0; i < all; i++)
		rival_open(last_cpu(), true);
	looper_run(&looper, 1);
	EXPECT_EQ(0, read(fd, &value, sizeof(value)));
	EXPECT_TRUE(view_poll(fd) & POLLERR);
	EXPECT_TRUE(sigio_comes());
	record = view_take(ring);
	ASSERT_NE(NULL, record);
	EXPECT_EQ(PERF_RECORD_LOST, record->type);
	EXPECT_EQ(view_id(fd), words_of(record)[0]);
}

CASE(backend_pmu, what_does_not_fit_is_declined_until_an_event_is_closed)
{
	const struct looper looper = looper_start(0);
	const int room = pmu_room();
	int fds[PMU_EVENTS];

	for (int i = 0; i < room; i++) {
		fds[i] = open_nth(i, true, looper.child.pid, -1, -1);
		ASSERT_GE(fds[i], 0);
	}
	EXPECT_EQ(-EOPNOTSUPP, open_nth(room, true, looper.child.pid, -1, -1));
	EXPECT_STREQ("pinned", view_field);
	close(fds[room - 1]);
	EXPECT_GE(open_nth(room, true, looper.child.pid, -1, -1), 0);
	looper_run(&looper, 1);
	EXPECT_GT(view_value(fds[0]), 0);
	EXPECT_COUNT("time running", view_read(fds[0]).word[2], view_read(fds[0]).word[1]);
}

static void crowd_the_pmu(pid_t pid)
{
	for (int i = 1; i < PMU_EVENTS; i++)
		must(open_nth(i, false, pid, -1, -1) >= 0);
}

/* Otherwise a reader would scale the clock up for time that it had not missed. */
CASE(backend_pmu, a_clock_in_a_group_counts_only_in_its_turns)
{
	const struct looper looper = looper_start(0);
	const int leader = view_open(SOFTWARE_VIEW(TASK_CLOCK, .read_format = GROUP_WITH_TIMES),
				     looper.child.pid);
	const int alone =
		view_open(SOFTWARE_VIEW(TASK_CLOCK, .read_format = BOTH_TIMES), looper.child.pid);
	struct readout group;

	crowd_the_pmu(looper.child.pid);
	view_on(BACKEND, INSTRUCTIONS(), looper.child.pid, -1, leader);
	do {
		looper_run(&looper, 2);
		group = view_read(leader);
	} while (!group.word[2]);
	EXPECT_LT(group.word[2], group.word[1]);
	EXPECT_COUNT("the group's clock", group.word[3], group.word[2]);
	EXPECT_GT(group.word[4], 0);
	EXPECT_COUNT("a clock by itself", view_value(alone), group.word[1]);
}

CASE(backend_pmu, a_sibling_whose_leader_has_closed_is_not_held_back_by_a_later_group)
{
	struct perf_event_attr *clock = SOFTWARE_VIEW(TASK_CLOCK);
	const struct looper looper = looper_start(0);
	const pid_t pid = looper.child.pid;
	const int first = view_open(clock, pid);
	const int orphan = view_on(BACKEND, SOFTWARE_VIEW(CPU_CLOCK, .read_format = BOTH_TIMES),
				   pid, -1, first);

	close(first);
	view_on(BACKEND, INSTRUCTIONS(), pid, -1, view_open(clock, pid));
	crowd_the_pmu(pid);
	looper_run(&looper, 3);
	EXPECT_GT(view_value(orphan), 0);
	EXPECT_COUNT("the clock", view_value(orphan), view_read(orphan).word[1]);
}

CASE(backend_pmu, a_sibling_whose_leader_has_closed_is_not_held_back_by_anothers_group)
{
	const pid_t pid = looper_start(0).child.pid;
	const int first = view_open(SOFTWARE_VIEW(TASK_CLOCK), pid);
	const int heir = view_on(BACKEND, FAULT_VIEW(), pid, -1, first);
	const int orphan = view_on(BACKEND, SOFTWARE_VIEW(CPU_CLOCK), pid, -1, first);

	close(first);
	EXPECT_EQ(-EOPNOTSUPP, try_view_on(BACKEND, INSTRUCTIONS(), pid, -1, heir));
	EXPECT_STREQ("group_fd", view_field);
	close(orphan);
	EXPECT_GE(try_view_on(BACKEND, INSTRUCTIONS(), pid, -1, heir), 0);
}

CASE(backend_pmu, a_group_on_one_cpu_does_not_hold_back_a_clock_on_another)
{
	struct perf_event_attr *clock = SOFTWARE_VIEW(TASK_CLOCK, .read_format = BOTH_TIMES);
	struct looper looper;
	int alone;

	NEED(nr_online_cpus() > 1, "needs two CPUs");
	looper = looper_start(0);
	view_on(BACKEND, INSTRUCTIONS(), looper.child.pid, online_cpu(0),
		view_on(BACKEND, clock, looper.child.pid, online_cpu(0), -1));
	alone = view_on(BACKEND, clock, looper.child.pid, last_cpu(), -1);
	crowd_the_pmu(looper.child.pid);
	looper_run(&looper, 3);
	EXPECT_GT(view_value(alone), 0);
	EXPECT_COUNT("the clock", view_value(alone), view_read(alone).word[1]);
}

/* Of the last sample, once there has been one. */
static __u64 sampled_period(const struct looper *looper, struct view_ring *ring)
{
	const struct perf_event_header *record;
	__u64 period = 0;

	while (!period) {
		looper_run(looper, 2);
		while ((record = view_take(ring)))
			period = record->type == PERF_RECORD_SAMPLE ? words_of(record)[0] : period;
	}
	return period;
}

CASE(backend_pmu, a_hardware_event_is_sampled_and_takes_another_period)
{
	const struct looper looper = looper_start(0);
	const int fd = view_open(ATTR(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, .disabled = 1,
				      .sample_period = 2000000, .sample_type = PERF_SAMPLE_PERIOD),
				 looper.child.pid);
	struct view_ring *ring = view_map(fd, 4);

	looper_run(&looper, 1);
	EXPECT_EQ(NULL, view_take(ring));
	view_control(fd, PERF_EVENT_IOC_ENABLE, 0);
	EXPECT_COUNT("the period", sampled_period(&looper, ring), 2000000);
	view_control(fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)(__u64[]){ 3000000 });
	EXPECT_COUNT("the new one", sampled_period(&looper, ring), 3000000);
}

TEST_HARNESS_MAIN
