// SPDX-License-Identifier: GPL-2.0
/* Events that count the same share a source in the module, and each must still get its own figure. */
#include "helpers/sample.h"
#include "helpers/test.h"

#define PAGES 40
#define CALLS 7

SUITE(source);

CASE(source, repeated_events_are_right_in_totals_own_counts_and_samples)
{
	const struct kinperf_event minor = SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY);
	const struct kinperf_event events[] = {
		getppid_calls(),
		minor,
		USER_FAULTS,
		minor,
		SAMPLED_FAULTS(PAGES),
		getppid_calls(),
		SOFTWARE(PAGE_FAULTS_MAJ, USER_ONLY),
	};
	const __u64 expected[] = { CALLS, PAGES, PAGES, PAGES, PAGES, CALLS, 0 };
	const struct family family =
		FAMILY(EVENT_ARRAY(events, ARRAY_SIZE(events)), .ring_size = SMALL_RING,
		       .flags = KINPERF_CREATE_OWN_COUNTS, .sample_parts = KINPERF_SAMPLE_TOTALS);
	struct rings rings = rings_of(&family);
	struct sample_parts sample;
	struct member *members;
	struct child child;

	if (child_fork(&child)) {
		must(!move_to_cpu(online_cpu(0)));
		for (;;) {
			call_getppid(CALLS);
			touch_pages(PAGES);
			child_pause();
		}
	}
	child_step(&child);
	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	outsider_await_burst();

	ASSERT_EQ(1, family_members(&family, 1, &members));
	ASSERT_EQ(1, rings_drain(&rings));
	sample = parse_sample(rings.records, KINPERF_SAMPLE_TOTALS, 0);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		EXPECT_COUNT("total", family_count(&family, i), expected[i]);
		EXPECT_COUNT("own count", members[0].counts[i], expected[i]);
		/* It is taken in the last fault, which a counter may not have seen yet. */
		EXPECT_BETWEEN("in the sample", sample.totals[i],
			       expected[i] - (expected[i] == PAGES), expected[i]);
	}
	child_kill(&child);
}

TEST_HARNESS_MAIN
