// SPDX-License-Identifier: GPL-2.0
/* read() while another CPU is nearly always in the middle of a fold. */
#include <sched.h>
#include <sys/param.h>

#include "../helpers/icount.h"
#include "../helpers/test.h"
#include "../helpers/test_pmu.h"

#define FOLD_NS 100000
#define READS 20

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
	__u64 longest = 0, stale = 0, last = 0;

	for (int i = 0; i < READS; i++) {
		__u64 seen = load(*folds), start, taken, time_enabled;

		must(eventually(load(*folds) > seen));
		start = now();
		time_enabled = family_read(family).time_enabled;
		taken = now() - start;
		longest = MAX(longest, taken);
		stale += time_enabled <= last;
		last = time_enabled;
	}
	/* It waits out a fold under way, has one made, and waits out another for its copy. */
	EXPECT_BETWEEN("the longest read", longest, FOLD_NS, 4 * FOLD_NS);
	EXPECT_COUNT("stale reads", stale, 0);
}

CASE(busy_slot, read_is_fresh_and_waits_for_a_few_folds_at_most)
{
	__u64 *folds = shared_memory(sizeof(*folds));
	struct family family;
	struct child member;

	NEED_ICOUNT();
	NEED(nr_online_cpus() > 1, "needs two CPUs");
	NEED_TEST_PMU(AWKWARD_PMU);
	family = FAMILY(EVENTS(test_pmu_event(AWKWARD_PMU)));
	must(!move_to_cpu(online_cpu(1)));
	if (child_fork(&member))
		fold_for_ever(&family, folds);
	must(!move_to_cpu(online_cpu(0)));
	/* So that nothing else on this CPU adds to a read's time. */
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	ASSERT_EQ(0, sched_setscheduler(member.pid, SCHED_FIFO, &(struct sched_param){ 1 }));
	family_attach(&family, member.pid, KINPERF_SCOPE_THREAD);
	test_pmu_set(AWKWARD_PMU, "read_ns", FOLD_NS);
	child_release(&member);

	check_reads(_metadata, &family, folds);

	child_kill(&member);
	family_close(&family);
	EXPECT_TRUE(test_pmu_unload(AWKWARD_PMU));
}

TEST_HARNESS_MAIN
