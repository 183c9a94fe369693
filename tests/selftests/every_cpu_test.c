// SPDX-License-Identifier: GPL-2.0
/* Each CPU has its own slot and ring, however many there are. A job runs this with 64. */
#include "helpers/test.h"
#include "helpers/sample.h"

SUITE(every_cpu);

/* No two CPUs have the same number, so a slot or ring in the wrong place shows. */
static long faults_on(int nth_cpu)
{
	return 10 + nth_cpu;
}

CASE(every_cpu, counts_and_samples_its_own_share)
{
	const int cpus = nr_online_cpus();
	int native, right_slots = 0, right_rings = 0;
	struct family family;
	struct rings rings;
	struct child child;
	__u64 expected = 0;

	/* The first tour takes the child's other faults. */
	if (child_fork(&child)) {
		for (;;) {
			for (int i = 0; i < cpus; i++) {
				must(!move_to_cpu(online_cpu(i)));
				touch_pages(faults_on(i));
			}
			child_pause();
		}
	}
	child_step(&child);
	stop_throttling();
	family = FAMILY(EVENTS(SAMPLED_FAULTS(1), SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY)),
			.ring_size = 16 * SMALL_RING);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	native = native_open(USER_FAULTS, child.pid);
	outsider_await_burst();
	child_step(&child);
	child_kill(&child);
	ASSERT_TRUE(family_await(&family, POLLHUP));

	for (int i = 0; i < cpus; i++) {
		struct totals slot = family_slot(&family, online_cpu(i));

		right_slots += slot.event[0].value == faults_on(i) &&
			       slot.event[1].value == faults_on(i);
		right_rings += ring_drain(&rings, online_cpu(i), SIZE_MAX) == faults_on(i);
		expected += faults_on(i);
	}
	EXPECT_COUNT("right slots", right_slots, cpus);
	EXPECT_COUNT("right rings", right_rings, cpus);
	EXPECT_COUNT("faults", family_count(&family, 0), expected);
	EXPECT_COUNT("native perf's", native_read(native).value, expected);
}

TEST_HARNESS_MAIN
