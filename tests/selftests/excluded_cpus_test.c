// SPDX-License-Identifier: GPL-2.0
/* The parameter excluded_cpus keeps counters off CPUs. Members' time there is a gap. */
#include "helpers/test.h"
#include "helpers/pmu.h"

#define NEED_TWO_CPUS() NEED(nr_online_cpus() > 1, "needs two CPUs")

PMU_SUITE(excluded_cpus);

static void exclude_cpu(int cpu)
{
	char list[16];

	snprintf(list, sizeof(list), "%d\n", cpu);
	must(!exclude_cpus(list));
}

static struct totals step_on(int cpu, const struct looper *looper, const struct family *family)
{
	const struct totals before = family_read(family);

	looper_move(looper, cpu);
	looper_run(looper, 1);
	return totals_since(&before, family);
}

/* The first event has a counter, and the second needs none. */
static void expect_step(struct __test_metadata *_metadata, struct totals step, bool is_counted)
{
	EXPECT_GT(step.time_enabled, 0);
	EXPECT_EQ(is_counted, step.event[0].value > 0);
	EXPECT_COUNT("time running", step.event[0].time_running, is_counted * step.time_enabled);
	EXPECT_COUNT("turn time", step.turn_time[0], 0);
	EXPECT_COUNT("task-clock", step.event[1].value, step.time_enabled);
}

static void expect_only_a_gap_on(struct __test_metadata *_metadata, const struct family *family,
				 int cpu)
{
	EXPECT_EQ(KINPERF_CAUSE_EXCLUDED_CPU, family_event_status(family, 0)->causes);
	EXPECT_EQ(KINPERF_CAUSE_EXCLUDED_CPU, family_gap(family, cpu, 0)->causes);
	EXPECT_EQ(0, family_event_status(family, 1)->causes);
	EXPECT_EQ(KINPERF_STATUS_GAP,
		  family->status->flags & (KINPERF_STATUS_GAP | KINPERF_STATUS_FAILED));
}

CASE(excluded_cpus, a_cpu_excluded_before_create_gets_no_counter)
{
	const int cpu = last_cpu(), all = free_counters(cpu);
	const struct looper looper = looper_start(0);
	struct family family;

	NEED_TWO_CPUS();
	exclude_cpu(cpu);
	family = FAMILY(EVENTS(USER_INSTRUCTIONS, SOFTWARE(TASK_CLOCK)));
	family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
	EXPECT_COUNT("free counters there", free_counters(cpu), all);
	EXPECT_COUNT("elsewhere", free_counters(online_cpu(0)), all - 1);
	expect_step(_metadata, step_on(cpu, &looper, &family), false);
	expect_step(_metadata, step_on(online_cpu(0), &looper, &family), true);

	if (can_be_unplugged(cpu)) {
		ASSERT_EQ(0, set_cpu_online(cpu, false));
		ASSERT_EQ(0, set_cpu_online(cpu, true));
		expect_step(_metadata, step_on(cpu, &looper, &family), false);
	}
	expect_only_a_gap_on(_metadata, &family, cpu);
}

static void check_change_while_open(struct __test_metadata *_metadata, uid_t user, __u32 flags)
{
	const struct looper looper = looper_start(user);
	const int cpu = last_cpu();
	struct family family;

	NEED_TWO_CPUS();
	family = FAMILY_OF(user, EVENTS(USER_INSTRUCTIONS, SOFTWARE(TASK_CLOCK)), .flags = flags);
	family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
	expect_step(_metadata, step_on(cpu, &looper, &family), true);
	exclude_cpu(cpu);
	if (core_pmu_is_loaded())
		EXPECT_COUNT("the PMU's events", test_pmu_get(CORE_PMU, "existing"),
			     nr_online_cpus() - 1);
	expect_step(_metadata, step_on(cpu, &looper, &family), false);
	ASSERT_EQ(0, exclude_cpus("\n"));
	expect_step(_metadata, step_on(cpu, &looper, &family), true);
	expect_only_a_gap_on(_metadata, &family, cpu);
}

CASE(excluded_cpus, a_pinned_counter_leaves_and_comes_back)
{
	check_change_while_open(_metadata, 0, 0);
}

CASE(excluded_cpus, a_users_counter_leaves_and_comes_back)
{
	check_change_while_open(_metadata, USER, 0);
}

CASE(excluded_cpus, a_counter_that_takes_turns_leaves_and_comes_back)
{
	check_change_while_open(_metadata, 0, KINPERF_CREATE_SHARE_PMU);
}

CASE(excluded_cpus, with_every_cpu_excluded_only_what_needs_no_counter_is_had)
{
	struct kinperf_create *request = REQUEST(EVENTS(SOFTWARE(TASK_CLOCK), USER_INSTRUCTIONS));
	char all[256];

	ASSERT_GT(read_text(all, sizeof(all), "/sys/devices/system/cpu/possible"), 0);
	ASSERT_EQ(0, exclude_cpus(all));
	EXPECT_EQ(-ENOENT, try_create(request));
	EXPECT_EQ(1, request->refusal.event);
	EXPECT_EQ(KINPERF_REASON_EXCLUDED_CPUS, request->reason);
	EXPECT_GE(try_create(REQUEST(EVENTS(SOFTWARE(TASK_CLOCK)))), 0);
}

CASE(excluded_cpus, a_bad_list_is_refused_and_changes_nothing)
{
	static const char *const bad[] = { "x", "-1", "1-0", "0-", "0;1", "100000" };
	char list[16];

	exclude_cpu(0);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_LT(exclude_cpus(bad[i]), 0)
		TH_LOG("\"%s\" was taken", bad[i]);
		ASSERT_GT(read_text(list, sizeof(list),
				    "/sys/module/kinperf/parameters/excluded_cpus"),
			  0);
		EXPECT_STREQ("0\n", list);
	}
}

TEST_HARNESS_MAIN
