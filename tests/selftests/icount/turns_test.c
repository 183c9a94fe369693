// SPDX-License-Identifier: GPL-2.0
/* One family's hardware events take turns: their shares, their estimates and their times. */
#include "../helpers/test.h"
#include "../helpers/icount.h"
#include "../helpers/pmu.h"
#include "../helpers/ring.h"

#define MANY 13
#define STEPS 6

PMU_SUITE(turns);

static struct family watch(const struct looper *looper, struct kinperf_create *request)
{
	const struct family family = family_create(request);

	family_attach(&family, looper->child.pid, KINPERF_SCOPE_TREE);
	return family;
}

/* The first two of the events are one group. */
static struct family watch_many(const struct looper *looper)
{
	struct kinperf_event events[MANY];

	memcpy(events, pmu_events(), sizeof(events));
	events[1].flags |= KINPERF_EVENT_GROUPED;
	return watch(looper, REQUEST(EVENT_ARRAY(events, MANY), SHARING));
}

/* A round has two or three turns and an empty one. */
static void check_many(struct __test_metadata *_metadata, const struct family *family,
		       const struct looper *looper, __u32 other_causes)
{
	const struct totals totals = family_read(family);
	const __u64 exact = looper_instructions(looper);

	for (int i = 0; i < MANY; i++) {
		EXPECT_BETWEEN("percent running", percent_running(&totals, i), 20, 70);
		EXPECT_EQ(KINPERF_CAUSE_TURNS,
			  family_event_status(family, i)->causes & ~other_causes);
		EXPECT_NEAR("time running and turn time",
			    totals.event[i].time_running + totals.turn_time[i], totals.time_enabled,
			    other_causes ? totals.time_enabled / 10 : 0);
	}
	EXPECT_NEAR("instructions, scaled",
		    (double)totals.event[0].value * totals.time_enabled /
			    totals.event[0].time_running,
		    exact, exact * 3 / 100);
	EXPECT_COUNT("time running of the group's second", totals.event[1].time_running,
		     totals.event[0].time_running);
	EXPECT_EQ(KINPERF_STATUS_GAP,
		  family->status->flags & (KINPERF_STATUS_GAP | KINPERF_STATUS_FAILED));
}

CASE(turns, thirteen_events_share_seven_counters)
{
	struct looper looper;
	struct family family;

	NEED_ICOUNT();
	EXPECT_COUNT("counters", pmu_room(), 7);
	looper = looper_start(0);
	family = watch_many(&looper);
	looper_run(&looper, STEPS);
	check_many(_metadata, &family, &looper, 0);
}

CASE(turns, they_go_on_through_hotplug)
{
	const int cpu = last_cpu();
	struct looper looper;
	struct family family;
	struct totals before, slot;

	NEED_ICOUNT();
	NEED(can_be_unplugged(cpu), "needs a CPU that can go offline");
	looper = looper_start(0);
	family = watch_many(&looper);
	looper_release(&looper, STEPS);
	sleep_ms(45);
	ASSERT_EQ(0, set_cpu_online(cpu, false));
	sleep_ms(45);
	ASSERT_EQ(0, set_cpu_online(cpu, true));
	before = family_slot(&family, cpu);
	looper_move(&looper, cpu);
	child_await_pause(&looper.child);
	looper_run(&looper, STEPS);

	check_many(_metadata, &family, &looper, KINPERF_CAUSE_HOTPLUG);
	slot = family_slot(&family, cpu);
	for (int i = 0; i < MANY; i++)
		EXPECT_GT(slot.event[i].time_running, before.event[i].time_running);
}

/* A member that comes and goes must not always meet the same turn. */
CASE(turns, a_member_that_moves_and_pauses_gets_them_all)
{
	struct looper looper;
	struct family family;

	NEED_ICOUNT();
	looper = looper_start(0);
	family = watch_many(&looper);
	for (int step = 0; step < STEPS; step++) {
		looper_move(&looper, online_cpu(step));
		looper_run(&looper, 1);
		sleep_ms(25);
	}
	check_many(_metadata, &family, &looper, 0);
}

CASE(turns, a_groups_software_member_counts_in_full)
{
	struct kinperf_event events[MANY + 1] = {
		USER_INSTRUCTIONS, SOFTWARE(TASK_CLOCK, .flags = KINPERF_EVENT_GROUPED)
	};
	struct looper looper;
	struct family family;
	struct totals totals;

	NEED_ICOUNT();
	memcpy(events + 2, pmu_events() + 1, (MANY - 1) * sizeof(events[0]));
	events[2].flags |= KINPERF_EVENT_GROUPED;
	looper = looper_start(0);
	family = watch(&looper, REQUEST(EVENT_ARRAY(events, MANY + 1), SHARING));
	looper_run(&looper, 2);

	totals = family_read(&family);
	EXPECT_COUNT("task-clock", totals.event[1].value, totals.time_enabled);
	EXPECT_COUNT("its time running", totals.event[1].time_running, totals.time_enabled);
	EXPECT_COUNT("its turn time", totals.turn_time[1], 0);
	EXPECT_GT(totals.turn_time[0], 0);
	EXPECT_COUNT("time running of the hardware event after it", totals.event[2].time_running,
		     totals.event[0].time_running);
}

/* As for two metrics that both need it. Each copy must run with its own group. */
CASE(turns, an_event_may_be_in_two_groups)
{
	struct kinperf_event events[MANY];
	struct looper looper;
	struct family family;
	struct totals totals;

	NEED_ICOUNT();
	memcpy(events, pmu_events(), sizeof(events));
	events[MANY - 2] = USER_INSTRUCTIONS;
	events[1].flags |= KINPERF_EVENT_GROUPED;
	events[MANY - 1].flags |= KINPERF_EVENT_GROUPED;
	looper = looper_start(0);
	family = watch(&looper, REQUEST(EVENT_ARRAY(events, MANY), SHARING));
	looper_run(&looper, 3);

	totals = family_read(&family);
	for (int leader = 0; leader < MANY; leader += MANY - 2) {
		EXPECT_COUNT("time running of the second", totals.event[leader + 1].time_running,
			     totals.event[leader].time_running);
		EXPECT_NEAR("instructions", estimate(&totals, leader), looper_instructions(&looper),
			    looper_instructions(&looper) * 3 / 100);
	}
}

#define SOME 10

static void add_own_counts(struct totals *sum, const struct kinperf_member *member)
{
	const __u64 *counts = (const void *)((const char *)member + member->size);

	must(member->nr_counts == 3 * SOME);
	for (int i = 0; i < SOME; i++) {
		sum->event[i].value += counts[i];
		sum->event[i].time_running += counts[SOME + i];
		sum->turn_time[i] += counts[2 * SOME + i];
	}
}

CASE(turns, read_the_mapping_and_own_counts_agree)
{
	struct totals totals, mapped, own = {};
	struct looper loopers[3];
	struct member *members;
	struct family family;
	struct rings rings;

	NEED_ICOUNT();
	family = FAMILY(EVENT_ARRAY(pmu_events(), SOME), .ring_size = 4 * getpagesize(),
			.flags = KINPERF_CREATE_SHARE_PMU | KINPERF_CREATE_OWN_COUNTS,
			.records = KINPERF_RECORDS_MEMBER);
	rings = rings_of(&family);
	for (int i = 0; i < 3; i++) {
		loopers[i] = looper_start(0);
		family_attach(&family, loopers[i].child.pid, KINPERF_SCOPE_TREE);
	}
	for (int i = 0; i < 3; i++)
		looper_release(&loopers[i], 1 + i);
	for (int i = 0; i < 3; i++)
		child_await_pause(&loopers[i].child);
	child_kill(&loopers[0].child);

	totals = family_read(&family);
	mapped = family_mapped(&family);
	EXPECT_EQ(0, memcmp(&totals, &mapped, sizeof(totals)));
	ASSERT_EQ(2, family_members(&family, 1, &members));
	for (int i = 0; i < 2; i++) {
		const struct looper *looper = &loopers[1 + i];
		struct totals one = {};

		add_own_counts(&own, &members[i].task);
		add_own_counts(&one, &find_member(members, 2, looper->child.pid)->task);
		EXPECT_NEAR("a member's instructions", estimate(&one, 0),
			    looper_instructions(looper), looper_instructions(looper) * 3 / 100);
	}
	rings_drain(&rings);
	ASSERT_EQ(1, rings_count(&rings, KINPERF_RECORD_MEMBER_EXIT));
	add_own_counts(&own, &record_as(kinperf_member_record,
					rings_find(&rings, KINPERF_RECORD_MEMBER_EXIT))
				      ->member);
	for (int i = 0; i < SOME; i++) {
		EXPECT_GT(totals.turn_time[i], 0);
		EXPECT_EQ(totals.event[i].value, own.event[i].value);
		EXPECT_EQ(totals.event[i].time_running, own.event[i].time_running);
		EXPECT_EQ(totals.turn_time[i], own.turn_time[i]);
	}
}

CASE(turns, read_leaves_out_the_turn_times_that_have_no_room)
{
	const struct family family = FAMILY(EVENT_ARRAY(pmu_events(), 2), SHARING);
	const ssize_t without = offsetof(struct totals, event[2]);
	struct totals totals;

	EXPECT_EQ(without + 2 * sizeof(__u64), read(family.fd, &totals, sizeof(totals)));
	EXPECT_EQ(without, read(family.fd, &totals, without));
	EXPECT_EQ(0, FAMILY(EVENTS(USER_INSTRUCTIONS)).map->slot_turns_offset);
}

CASE(turns, while_everything_fits_there_are_none)
{
	const int room = pmu_room();
	struct looper looper;
	struct family family;
	struct totals totals;
	long long adds;

	NEED_ICOUNT();
	looper = looper_start(0);
	family = watch(&looper, REQUEST(EVENT_ARRAY(pmu_events(), room), SHARING));
	adds = test_pmu_get(CORE_PMU, "adds");
	looper_run(&looper, 2);

	totals = family_read(&family);
	EXPECT_FALSE(family.status->flags & KINPERF_STATUS_GAP);
	for (int i = 0; i < room; i++)
		EXPECT_COUNT("time running", totals.event[i].time_running, totals.time_enabled);
	EXPECT_NEAR("instructions", totals.event[0].value, looper_instructions(&looper),
		    looper_instructions(&looper) * 3 / 100);
	if (core_pmu_is_loaded())
		EXPECT_COUNT("events put on the PMU meanwhile",
			     test_pmu_get(CORE_PMU, "adds") - adds, 0);
}

/*
 * The sampler counts all the CPU's cycles, so each period of the dealer's or an outsider's time may
 * add a sample or drop one. A period in step with the tick would keep ending in the dealer's time.
 */
CASE(turns, a_sampled_event_takes_none)
{
	const __u64 period = 7416000;
	__u64 start, elapsed, others_time;
	struct kinperf_event events[MANY];
	struct looper looper;
	struct family family;
	struct totals totals;
	struct rings rings;

	NEED_ICOUNT();
	memcpy(events, pmu_events(), sizeof(events));
	events[0] = HARDWARE(CPU_CYCLES, .sample_period = period);
	looper = looper_start(0);
	family = watch(&looper,
		       REQUEST(EVENT_ARRAY(events, MANY), SHARING, .ring_size = 4 * getpagesize()));
	rings = rings_of(&family);
	start = now();
	looper_run(&looper, 4);
	elapsed = now() - start;

	totals = family_read(&family);
	others_time = elapsed - totals.time_enabled;
	rings_drain(&rings);
	EXPECT_COUNT("its time running", totals.event[0].time_running, totals.time_enabled);
	EXPECT_COUNT("its turn time", totals.turn_time[0], 0);
	EXPECT_NEAR("samples", rings_count(&rings, PERF_RECORD_SAMPLE),
		    totals.event[0].value / period, 2 + others_time / period);
	for (int i = 1; i < MANY; i++)
		EXPECT_BETWEEN("another's percent running", percent_running(&totals, i), 10, 70);
}

TEST_HARNESS_MAIN
