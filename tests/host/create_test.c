// SPDX-License-Identifier: GPL-2.0
/* What the library sends for hardware events, to old and new modules, and makes of the replies. */
#include <errno.h>
#include <string.h>

#include "fake_module.h"
#include "tap.h"

#define GROUPED KINPERF_EVENT_GROUPED
#define WITH_GUEST KINPERF_EVENT_WITH_GUEST
#define SHARE KINPERF_CREATE_SHARE_PMU

static struct kinperf_error error;

static struct kinperf_event event_of(uint32_t type, uint32_t flags)
{
	return (struct kinperf_event){ .size = sizeof(struct kinperf_event),
				       .type = type,
				       .flags = flags };
}

/* A family of the event twice. Returns an errno. */
static int create(uint32_t features, uint32_t flags, struct kinperf_event event)
{
	const struct kinperf_options options = { .size = sizeof(options), .flags = flags };
	struct kinperf_events *events = kinperf_events_new();
	struct kinperf_family *family;

	fake_reset();
	fake.features = features;
	kinperf_events_add(events, &event, "one");
	kinperf_events_add(events, &event, "two");
	family = kinperf_create(events, &options, &error);
	kinperf_events_free(events);
	if (!family)
		return error.code;
	kinperf_close(family);
	return 0;
}

static void groups_are_sent_only_with_sharing(void)
{
	const struct kinperf_event cycles = event_of(PERF_TYPE_HARDWARE, GROUPED);

	CHECK_EQ(create(KINPERF_FEATURE_SHARING, SHARE, cycles), 0);
	CHECK_EQ(fake.created.flags, SHARE);
	CHECK_EQ(fake.events[0].flags, 0);
	CHECK_EQ(fake.events[1].flags, GROUPED);
	CHECK_EQ(create(0, 0, cycles), 0);
	CHECK_EQ(fake.events[1].flags, 0);
}

static void an_old_module_is_named_as_the_cause(void)
{
	CHECK_EQ(create(0, SHARE, event_of(PERF_TYPE_HARDWARE, 0)), EOPNOTSUPP);
	CHECK_HAS(error.message, "too old to let hardware events take turns");
	CHECK_EQ(create(0, 0, event_of(PERF_TYPE_HARDWARE, WITH_GUEST)), EOPNOTSUPP);
	CHECK_HAS(error.message, "too old to count a guest's time in 'one'");
	CHECK_EQ(create(0, 0, event_of(PERF_TYPE_SOFTWARE, WITH_GUEST)), 0);
	CHECK_EQ(fake.events[0].flags, 0);
	CHECK_EQ(create(KINPERF_FEATURE_SHARING, 0, event_of(PERF_TYPE_HARDWARE, WITH_GUEST)), 0);
	CHECK_EQ(fake.events[0].flags, WITH_GUEST);
}

static void a_probe_shares_only_on_request_and_has_no_group(void)
{
	const struct kinperf_event cycles = event_of(PERF_TYPE_HARDWARE, GROUPED);

	fake_reset();
	CHECK_EQ(kinperf_event_probe_shared(&cycles, &error), 0);
	CHECK_EQ(fake.created.flags & SHARE, 0);
	fake.features = KINPERF_FEATURE_SHARING;
	CHECK_EQ(kinperf_event_probe(&cycles, &error), 0);
	CHECK_EQ(fake.created.flags & SHARE, 0);
	CHECK_EQ(fake.events[0].flags, 0);
	CHECK_EQ(kinperf_event_probe_shared(&cycles, &error), 0);
	CHECK_EQ(fake.created.flags & SHARE, SHARE);
	CHECK_EQ(fake.events[0].flags, 0);
}

static void a_refusal_gives_the_pmus_reason(void)
{
	static const struct {
		const char *event;
		int code;
		uint32_t reason, pmu_errno;
		const char *cause, *next_step;
	} cases[] = {
		{ "cycles/period=9/", EOPNOTSUPP, KINPERF_REASON_SAMPLING, EINVAL, "too short",
		  "longer" },
		{ "cycles/period=1/", EOPNOTSUPP, 0, 0, "too short", "longer" },
		{ "cycles/period=999/", EOPNOTSUPP, KINPERF_REASON_SAMPLING, EINVAL, "this period",
		  "longer" },
		{ "cycles/freq=9/", EOPNOTSUPP, KINPERF_REASON_SAMPLING, EINVAL,
		  "does not sample it for", "cpu-clock" },
		{ "cycles:u", EOPNOTSUPP, 0, EOPNOTSUPP, "these filters", "drop :u" },
		{ "r8100", ENOENT, 0, EINVAL, "top-down", "perf stat --topdown" },
		{ "r8100", ENOENT, 0, ENOENT, "does not have it", "kinperf list" },
		{ "r161", ENOENT, 0, EINVAL, "behind a leader", "perf list --details" },
		{ "r161:u", ENOENT, 0, EINVAL, "no filter", "drop :u" },
		{ "r1b7", ENOENT, 0, ENXIO, "register", "on the host" },
		{ "LLC-loads:u", ENOENT, 0, EINVAL, "PMU does not have it", "kinperf list" },
		{ "cycles", ENOENT, KINPERF_REASON_EXCLUDED_CPUS, 0, "every online CPU",
		  "excluded_cpus" },
		{ "cycles", ENOSPC, 0, 0, "does not fit", "take turns" },
		{ "cycles", ENOSPC, 0, EBUSY, "reserved the PMU", "stop that one" },
		{ "cycles", ENOSPC, KINPERF_REASON_LAST_COUNTER, 0, "the last", "kinperf doctor" },
		{ "cycles", ENOSPC, KINPERF_REASON_GROUP, 0, "its group", "split" },
		{ "cycles/freq=9/", ENOSPC, 0, 0, "takes two", "kinperf doctor" },
	};

	fake_reset();
	fake.refusal.event = 0;
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		fake.refusal_errno = cases[i].code;
		fake.reason = cases[i].reason;
		fake.pmu_errno = cases[i].pmu_errno;
		CHECK(!kinperf_open(cases[i].event, NULL, &error));
		CHECK_EQ(error.code, cases[i].code);
		CHECK_HAS(error.message, cases[i].cause);
		CHECK_HAS(strchrnul(error.message, ';'), cases[i].next_step);
	}
}

static void throttles_are_told_apart_where_the_module_does(void)
{
	struct kinperf_family *family;
	uint64_t count;

	fake_reset();
	family = fake_family(1, 4096, 0);
	for (unsigned int cpu = 0; cpu < 2; cpu++)
		*fake_ring_state(cpu) = (struct kinperf_ring_state){
			.size = sizeof(struct kinperf_ring_state),
			.throttles = 7,
			.kernel_throttles = 2,
			.outsider_throttles = 4,
		};
	CHECK(!kinperf_throttles_by(family, KINPERF_THROTTLER_MODULE, &count) && count == 2);
	CHECK(!kinperf_throttles_by(family, KINPERF_THROTTLER_KERNEL, &count) && count == 4);
	CHECK(!kinperf_throttles_by(family, KINPERF_THROTTLER_OUTSIDER, &count) && count == 8);
	fake_ring_state(0)->size = KINPERF_FIRST_SIZE_RING_STATE;
	CHECK_EQ(kinperf_throttles_by(family, KINPERF_THROTTLER_KERNEL, &count), -EOPNOTSUPP);
	CHECK_EQ(kinperf_throttles(family), 14);
	kinperf_close(family);
}

int main(void)
{
	RUN(groups_are_sent_only_with_sharing);
	RUN(an_old_module_is_named_as_the_cause);
	RUN(a_probe_shares_only_on_request_and_has_no_group);
	RUN(a_refusal_gives_the_pmus_reason);
	RUN(throttles_are_told_apart_where_the_module_does);
	return tap_done();
}
