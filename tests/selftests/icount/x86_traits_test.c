// SPDX-License-Identifier: GPL-2.0
/* What only x86's PMUs have, on the test PMU, whose rates are in tests/modules/x86_core/events.c. */
#include "../helpers/test.h"
#include "../helpers/icount.h"
#include "../helpers/pmu.h"

#define RAW(code, ...) EVENT(PERF_TYPE_RAW, code, __VA_ARGS__)
#define ONE_COUNTER 0x0148
#define BIG_ONLY 0x0150
#define NEEDS_LEADER 0x0161
#define GUEST_ONLY (KINPERF_EVENT_WITH_GUEST | KINPERF_EVENT_EXCLUDE_HOST)

/* Three general counters beside the watchdog's, and the fixed one */
TEST_PMU_SUITE(x86, "");
SUITE_WITH_PMU(hybrid, core_pmu_load("hybrid=1 counters=7,3"),
	       "needs an x86 guest without a PMU, whose perf knows two kinds of CPU");

static struct totals count_steps(struct kinperf_create *request, int steps)
{
	const struct looper looper = looper_start(0);
	const struct family family = family_create(request);

	family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
	looper_run(&looper, steps);
	return family_read(&family);
}

/* A value must belong to its time running, whatever that is. */
static void expect_rate(struct __test_metadata *_metadata, const struct totals *totals, int event,
			__u64 per_us)
{
	const __u64 expected = totals->event[event].time_running * per_us / 1000;

	EXPECT_GT(expected, 0);
	EXPECT_NEAR("the value", totals->event[event].value, expected, expected / 200);
}

CASE(x86, the_fixed_counter_is_room_for_instructions_alone)
{
	struct kinperf_create *general = REQUEST(EVENTS(RAW(1), RAW(2), RAW(3), RAW(4)));
	struct totals totals;

	NEED_ICOUNT();
	EXPECT_EQ(-ENOSPC, try_create(general));
	EXPECT_EQ(3, general->refusal.event);
	totals = count_steps(
		REQUEST(EVENTS(RAW(1), RAW(2), RAW(3), HARDWARE(INSTRUCTIONS)), SHARING), 1);
	for (int i = 0; i < 4; i++) {
		EXPECT_COUNT("percent running", percent_running(&totals, i), 100);
		expect_rate(_metadata, &totals, i, i < 3 ? 1 + i : 2000);
	}
}

/* The fixed counter is no use to another user's cycles. */
CASE(x86, the_counter_that_a_user_leaves_is_a_general_one)
{
	struct kinperf_create *request =
		REQUEST(EVENTS(USER_CYCLES, HARDWARE(BRANCH_INSTRUCTIONS, USER_ONLY),
			       HARDWARE(BRANCH_MISSES, USER_ONLY)));

	EXPECT_EQ(-ENOSPC, try_create_as(USER, request));
	EXPECT_EQ(KINPERF_REASON_LAST_COUNTER, request->reason);
	FAMILY_OF(USER, EVENTS(USER_CYCLES, HARDWARE(BRANCH_MISSES, USER_ONLY), USER_INSTRUCTIONS));
}

CASE(x86, events_that_need_the_same_counter_take_turns_on_it)
{
	struct kinperf_create *together = REQUEST(
		EVENTS(RAW(ONE_COUNTER), RAW(ONE_COUNTER, .flags = KINPERF_EVENT_GROUPED |
								   KINPERF_EVENT_EXCLUDE_USER)),
		SHARING);
	struct totals totals;

	NEED_ICOUNT();
	EXPECT_EQ(-ENOSPC, try_create(together));
	EXPECT_EQ(KINPERF_REASON_GROUP, together->reason);
	totals = count_steps(
		REQUEST(EVENTS(RAW(ONE_COUNTER), RAW(ONE_COUNTER, USER_ONLY), RAW(100)), SHARING),
		4);
	for (int i = 0; i < 3; i++)
		EXPECT_BETWEEN("percent running", percent_running(&totals, i), 25,
			       i < 2 ? 50 : 100);
	expect_rate(_metadata, &totals, 0, 72);
	expect_rate(_metadata, &totals, 1, 54);
	expect_rate(_metadata, &totals, 2, 100);
}

/* Native perf accepts this group, and never counts it. */
CASE(x86, a_group_that_only_the_watchdog_keeps_out_is_refused)
{
	struct kinperf_create *request =
		REQUEST(EVENTS(RAW(1), RAW(2, .flags = KINPERF_EVENT_GROUPED),
			       RAW(3, .flags = KINPERF_EVENT_GROUPED),
			       RAW(4, .flags = KINPERF_EVENT_GROUPED)),
			SHARING);

	EXPECT_EQ(-ENOSPC, try_create(request));
	EXPECT_EQ(KINPERF_REASON_GROUP, request->reason);
}

CASE(x86, the_flags_choose_between_host_and_guest)
{
	struct totals totals;

	NEED_ICOUNT();
	totals = count_steps(REQUEST(EVENTS(HARDWARE(CPU_CYCLES),
					    HARDWARE(CPU_CYCLES, .flags = KINPERF_EVENT_WITH_GUEST),
					    HARDWARE(CPU_CYCLES, .flags = GUEST_ONLY),
					    SOFTWARE(TASK_CLOCK, .flags = GUEST_ONLY))),
			     1);
	expect_rate(_metadata, &totals, 0, 1000);
	expect_rate(_metadata, &totals, 1, 1250);
	expect_rate(_metadata, &totals, 2, 250);
	expect_rate(_metadata, &totals, 3, 1000);
}

CASE(x86, a_refusal_has_the_pmus_reason)
{
	struct kinperf_create *alone = REQUEST(EVENTS(RAW(NEEDS_LEADER)), SHARING);
	struct kinperf_create *too_often = REQUEST(
		EVENTS(HARDWARE(CPU_CYCLES, .sample_period = 127)), .ring_size = getpagesize());

	EXPECT_EQ(-ENOENT, try_create(alone));
	EXPECT_EQ(EINVAL, alone->pmu_errno);
	EXPECT_EQ(KINPERF_REASON_NONE, alone->reason);
	EXPECT_EQ(-EOPNOTSUPP, try_create(too_often));
	EXPECT_EQ(EINVAL, too_often->pmu_errno);
	EXPECT_EQ(KINPERF_REASON_SAMPLING, too_often->reason);
	EXPECT_TRUE(eventually(!test_pmu_get(CORE_PMU, "existing")));
}

CASE(x86, nothing_rotates_while_no_member_runs)
{
	const struct looper looper = looper_start(0);
	const struct family family = FAMILY(EVENT_ARRAY(pmu_events(), 13), SHARING);
	long long adds;

	NEED_ICOUNT();
	family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
	looper_run(&looper, 1);
	sleep_ms(50);
	adds = test_pmu_get(CORE_PMU, "adds");
	sleep_ms(200);
	EXPECT_COUNT("events put on the PMU", test_pmu_get(CORE_PMU, "adds") - adds, 0);
}

static struct totals steps_on(int cpu, const struct looper *looper, const struct family *family)
{
	const struct totals before = family_read(family);

	looper_move(looper, cpu);
	looper_run(looper, 3);
	return totals_since(&before, family);
}

/* All fit on the big CPU 0, and two at a time on the small CPU 1. */
CASE(hybrid, each_kind_of_cpu_has_its_own_events_and_turns)
{
	static const __u64 rates[] = { 1000, 400, 40, 80, 100 };
	const __u64 atom = read_number("", "/sys/bus/event_source/devices/cpu_atom/type");
	const struct looper looper = looper_start(0);
	struct totals big, small;
	struct family family;

	NEED_ICOUNT();
	NEED(cpu_is_online(0) && cpu_is_online(1), "needs CPUs 0 and 1");
	family = FAMILY(EVENTS(HARDWARE(CPU_CYCLES), HARDWARE(BRANCH_INSTRUCTIONS),
			       HARDWARE(CACHE_REFERENCES), RAW(BIG_ONLY),
			       EVENT(PERF_TYPE_HARDWARE,
				     atom << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_BUS_CYCLES)),
			SHARING);
	family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
	big = steps_on(0, &looper, &family);
	small = steps_on(1, &looper, &family);

	for (int i = 0; i < 5; i++) {
		if (i != 4) {
			EXPECT_COUNT("percent on the big", percent_running(&big, i), 100);
			expect_rate(_metadata, &big, i, rates[i]);
		}
		if (i != 3) {
			EXPECT_BETWEEN("on the small", percent_running(&small, i), 20, 50);
			expect_rate(_metadata, &small, i, rates[i]);
		}
	}
	EXPECT_EQ(KINPERF_CAUSE_ABSENT, family_gap(&family, 0, 4)->causes);
	EXPECT_EQ(KINPERF_CAUSE_ABSENT, family_gap(&family, 1, 3)->causes);
	EXPECT_COUNT("turn time where an event is absent", big.turn_time[4] + small.turn_time[3],
		     0);
}

TEST_HARNESS_MAIN
