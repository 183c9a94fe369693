// SPDX-License-Identifier: GPL-2.0
/* read() while another CPU is nearly always in the middle of a fold. */
#include <sched.h>
#include <sys/param.h>

#include "../helpers/icount.h"
#include "../helpers/test.h"
#include "../helpers/test_pmu.h"

#define FOLD_NS 100000
#define READS 20

/*
 * CPU 1 lacks the first event. A fold there adds to that one's gap, then spends FOLD_NS on the
 * second, and only then adds to the time enabled. So a copy made in between shows in time running.
 */
enum {
	ABSENT,
	SLOW
};

SUITE(busy_slot);

static void fold_for_ever(const struct family *family, __u64 *folds)
{
	for (;;) {
		family_read(family);
		increment(*folds);
	}
}

static void check_reads(struct __test_metadata *_metadata, const struct family *family,
			const __u64 *folds)
{
	__u64 longest = 0, torn = 0, stale = 0, last = 0;

	for (int i = 0; i < READS; i++) {
		__u64 seen = load(*folds), start, taken;
		struct totals totals;

		must(eventually(load(*folds) > seen));
		start = now();
		totals = family_read(family);
		taken = now() - start;
		longest = MAX(longest, taken);
		torn += totals.event[ABSENT].time_running ||
			totals.event[SLOW].time_running != totals.time_enabled;
		stale += totals.time_enabled <= last;
		last = totals.time_enabled;
	}
	/* It waits out a fold under way, has one made, and waits out another for its copy. */
	EXPECT_BETWEEN("the longest read", longest, FOLD_NS, 4 * FOLD_NS);
	EXPECT_COUNT("torn reads", torn, 0);
	EXPECT_COUNT("stale reads", stale, 0);
}

CASE(busy_slot, read_is_whole_and_waits_for_a_few_folds_at_most)
{
	__u64 *folds = shared_memory(sizeof(*folds));
	struct family family;
	struct child member;

	NEED_ICOUNT();
	NEED(cpu_is_online(0) && cpu_is_online(1), "needs CPUs 0 and 1");
	NEED_TEST_PMU(PARTIAL_PMU);
	NEED_TEST_PMU(AWKWARD_PMU);
	family = FAMILY(EVENTS(test_pmu_event(PARTIAL_PMU), test_pmu_event(AWKWARD_PMU)));
	must(!move_to_cpu(1));
	if (child_fork(&member))
		fold_for_ever(&family, folds);
	must(!move_to_cpu(0));
	/* So that nothing else on this CPU adds to a read's time. */
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	ASSERT_EQ(0, sched_setscheduler(member.pid, SCHED_FIFO, &(struct sched_param){ 1 }));
	family_attach(&family, member.pid, KINPERF_SCOPE_THREAD);
	test_pmu_set(AWKWARD_PMU, "read_ns", FOLD_NS);
	child_release(&member);

	check_reads(_metadata, &family, folds);

	child_kill(&member);
	family_close(&family);
	EXPECT_TRUE(test_pmu_unload(AWKWARD_PMU) && test_pmu_unload(PARTIAL_PMU));
}

TEST_HARNESS_MAIN
