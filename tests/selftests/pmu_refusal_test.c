// SPDX-License-Identifier: GPL-2.0
/* What CREATE says of hardware events and groups that it refuses. */
#include <sys/param.h>

#include "helpers/test.h"
#include "helpers/pmu.h"

#define GROUPED .flags = KINPERF_EVENT_GROUPED

PMU_SUITE(pmu_refusal);

static struct kinperf_create group_of(int count, __u32 flags)
{
	static struct kinperf_event events[PMU_EVENTS];

	for (int i = 0; i < count; i++) {
		events[i] = pmu_events()[i];
		events[i].flags |= i ? KINPERF_EVENT_GROUPED : 0;
	}
	return *REQUEST(EVENT_ARRAY(events, count), .flags = flags);
}

CASE(pmu_refusal, a_group_must_fit_in_a_turn_of_its_own)
{
	const int room = pmu_room();
	struct kinperf_create request = group_of(room + 1, KINPERF_CREATE_SHARE_PMU);

	EXPECT_EQ(-ENOSPC, try_create(&request));
	EXPECT_EQ(KINPERF_REASON_GROUP, request.reason);
	EXPECT_EQ(0, request.refusal.event);

	/* Others' turns are not in its way. */
	FAMILY(EVENT_ARRAY(pmu_events(), PMU_EVENTS), SHARING);
	request = group_of(room, KINPERF_CREATE_SHARE_PMU);
	EXPECT_GE(try_create(&request), 0);
	EXPECT_EQ(KINPERF_REASON_NONE, request.reason);
}

CASE(pmu_refusal, without_sharing_a_group_changes_nothing)
{
	const int room = pmu_room();
	struct kinperf_create request = group_of(room + 1, 0);

	EXPECT_EQ(-ENOSPC, try_create(&request));
	EXPECT_EQ(KINPERF_REASON_NONE, request.reason);
	EXPECT_EQ(room, request.refusal.event);
}

CASE(pmu_refusal, the_first_event_has_no_group_to_join)
{
	struct kinperf_create *request = REQUEST(EVENTS(HARDWARE(CPU_CYCLES, GROUPED)), SHARING);

	EXPECT_EQ(-EINVAL, try_create(request));
	EXPECT_EQ(0, request->refusal.event);
}

CASE(pmu_refusal, the_host_is_left_out_only_where_guests_count)
{
	EXPECT_EQ(-EINVAL, try_create(REQUEST(EVENTS(
				   HARDWARE(CPU_CYCLES, .flags = KINPERF_EVENT_EXCLUDE_HOST)))));
}

CASE(pmu_refusal, a_user_may_have_only_so_many_events_that_take_turns)
{
	struct kinperf_create *too_many = REQUEST(EVENT_ARRAY(pmu_events(), 4), SHARING);

	set_parameter("max_turn_events", 3);
	EXPECT_EQ(-EDQUOT, try_create_as(USER, too_many));
	EXPECT_EQ(KINPERF_LIMIT_TURN_EVENTS, too_many->refusal.limit);
	EXPECT_GE(try_create_as(USER, REQUEST(EVENT_ARRAY(pmu_events(), 3), SHARING)), 0);
	EXPECT_GE(try_create(too_many), 0);
}

CASE(pmu_refusal, samples_cannot_have_the_totals_of_events_that_take_turns)
{
	const struct kinperf_event sampled = HARDWARE(CPU_CYCLES, .sample_period = 10 * MS);
	struct kinperf_create request = *REQUEST(EVENTS(sampled, USER_FAULTS, USER_INSTRUCTIONS),
						 SHARING, .ring_size = getpagesize(),
						 .sample_parts = KINPERF_SAMPLE_TOTALS);

	EXPECT_EQ(-EOPNOTSUPP, try_create(&request));
	request.nr_events = 2;
	EXPECT_GE(try_create(&request), 0);
}

CASE(pmu_refusal, an_event_that_counts_guests_cannot_be_sampled)
{
	struct kinperf_create *request =
		REQUEST(EVENTS(HARDWARE(CPU_CYCLES, .flags = KINPERF_EVENT_WITH_GUEST,
					.sample_period = 10 * MS)),
			.ring_size = getpagesize());

	EXPECT_EQ(-EOPNOTSUPP, try_create(request));
	EXPECT_EQ(0, request->refusal.event);
}

CASE(pmu_refusal, the_pmus_errno_is_what_native_perf_gets)
{
	const struct kinperf_event events[] = { EVENT(PERF_TYPE_HARDWARE, 1000),
						EVENT(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_NODE),
						EVENT(PERF_TYPE_HW_CACHE, 0xff) };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct kinperf_create *request = REQUEST(EVENTS(USER_FAULTS, events[i]));
		struct perf_event_attr attr = native_attr(events[i]);
		const int native = try_native_open(&attr, -1, last_cpu());

		EXPECT_EQ(native < 0 ? -ENOENT : 0, MIN(try_create(request), 0));
		EXPECT_COUNT("the PMU's errno", request->pmu_errno, -MIN(native, 0));
		EXPECT_EQ(KINPERF_REASON_NONE, request->reason);
	}
}

CASE(pmu_refusal, a_caller_with_the_first_struct_gets_no_reason)
{
	struct kinperf_create request = group_of(PMU_EVENTS, KINPERF_CREATE_SHARE_PMU);

	request.size = KINPERF_FIRST_SIZE_CREATE;
	request.reason = request.pmu_errno = UINT32_MAX;
	EXPECT_EQ(-ENOSPC, try_create(&request));
	EXPECT_EQ(UINT32_MAX, request.reason);
	EXPECT_EQ(UINT32_MAX, request.pmu_errno);
}

TEST_HARNESS_MAIN
