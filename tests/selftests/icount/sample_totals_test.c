// SPDX-License-Identifier: GPL-2.0
/* However many samples a fault makes for a family, the totals in them are gathered once. */
#include <sys/param.h>

#include "../helpers/icount.h"
#include "../helpers/sample.h"
#include "../helpers/test.h"
#include "../helpers/test_pmu.h"

#define NR_EVENTS 64
#define PAGES 40

/* The last event's sample is followed at once by the next family's first. */
static const int sampled[] = { 0, 1, NR_EVENTS - 1 };
#define NR_SAMPLED ARRAY_SIZE(sampled)
#define CLOCK 2

SUITE(sample_totals);

static struct rings watch(pid_t pid)
{
	const __u32 type = test_pmu_event(AWKWARD_PMU).type;
	struct kinperf_event events[NR_EVENTS];
	struct family family;

	/* They differ, because equal events share one sum. */
	for (int i = 0; i < NR_EVENTS; i++)
		events[i] = EVENT(type, i);
	events[CLOCK] = SOFTWARE(TASK_CLOCK);
	for (size_t i = 0; i < NR_SAMPLED; i++)
		events[sampled[i]] = SAMPLED_FAULTS(1);
	family = FAMILY(EVENT_ARRAY(events, NR_EVENTS), .sample_parts = KINPERF_SAMPLE_TOTALS,
			.ring_size = LARGE_RING);
	family_attach(&family, pid, KINPERF_SCOPE_THREAD);
	return rings_of(&family);
}

static const __u64 *totals_in(const struct record *sample)
{
	return parse_sample(sample, KINPERF_SAMPLE_TOTALS, 0).totals;
}

/* Two families sample each fault of one member, three times each. */
static void sample_faults(struct rings rings[2])
{
	struct child member;

	stop_throttling();
	must(!move_to_cpu(online_cpu(1)));
	member = toucher_start(PAGES);
	for (int i = 0; i < 2; i++)
		rings[i] = watch(member.pid);
	child_step(&member);
	outsider_await_burst();
	for (int i = 0; i < 2; i++) {
		must(rings_drain(&rings[i]) == PAGES * NR_SAMPLED);
		family_close(&rings[i].family);
	}
	must(test_pmu_unload(AWKWARD_PMU));
}

CASE(sample_totals, are_the_same_in_all_samples_of_a_fault)
{
	__u64 different = 0, stale = 0, clock = 0;
	struct rings rings[2];

	NEED_TEST_PMU(AWKWARD_PMU);
	sample_faults(rings);
	for (int fault = 0; fault < PAGES; fault++) {
		const struct record *samples = &rings[0].records[fault * NR_SAMPLED];
		const __u64 *first = totals_in(samples);

		for (size_t i = 1; i < NR_SAMPLED; i++)
			different +=
				!!memcmp(first, totals_in(&samples[i]), NR_EVENTS * sizeof(*first));
		stale += first[0] != fault + 1U || first[CLOCK] <= clock;
		clock = first[CLOCK];
	}
	EXPECT_COUNT("samples that differ from their fault's first", different, 0);
	EXPECT_COUNT("faults whose totals are not their own", stale, 0);
}

/*
 * The same sum taken twice would look the same, so this counts instructions between the samples'
 * timestamps. A family's first sample needs a sum, which loads and stores each event at the least.
 * Its second must be cheaper by that much.
 */
CASE(sample_totals, are_summed_for_the_first_sample_of_a_fault_only)
{
	__u64 to_first = UINT64_MAX, to_second = UINT64_MAX;
	struct rings rings[2];
	int later;

	NEED_ICOUNT();
	NEED_TEST_PMU(AWKWARD_PMU);
	sample_faults(rings);
	later = rings[1].records[0].time > rings[0].records[0].time;
	for (int fault = 0; fault < PAGES; fault++) {
		const struct record *before = &rings[!later].records[fault * NR_SAMPLED];
		const struct record *samples = &rings[later].records[fault * NR_SAMPLED];

		to_first = MIN(to_first, samples[0].time - before[NR_SAMPLED - 1].time);
		to_second = MIN(to_second, samples[1].time - samples[0].time);
	}
	EXPECT_BETWEEN("instructions for a first sample", to_first, to_second + 2 * NR_EVENTS,
		       UINT64_MAX);
}

TEST_HARNESS_MAIN
