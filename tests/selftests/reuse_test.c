// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU remembers where the counts of the last member that it ran go, by addresses. Once that family
 * has closed, the allocator hands the same addresses to the next ones.
 */
#include "helpers/test.h"

#define PAGES 30
#define ROUNDS_A_CPU 6

SUITE(reuse);

static void count_in_a_new_family(struct __test_metadata *_metadata, const struct child *member,
				  bool bystander_is_first)
{
	struct family pair[] = { FAMILY(EVENTS(USER_FAULTS)), FAMILY(EVENTS(USER_FAULTS)) };
	struct family *family = &pair[bystander_is_first], *bystander = &pair[!bystander_is_first];

	family_attach(family, member->pid, KINPERF_SCOPE_THREAD);
	child_step(member);
	outsider_await_burst();
	EXPECT_COUNT("faults", family_count(family, 0), PAGES);
	EXPECT_COUNT("time in a family with no members", family_read(bystander).time_enabled, 0);
	family_close(family);
	family_close(bystander);
}

CASE(reuse, a_new_family_is_not_taken_for_a_closed_one)
{
	for (int i = 0; i < nr_online_cpus(); i++) {
		struct child member;

		must(!move_to_cpu(online_cpu(i)));
		member = toucher_start(PAGES);
		/* By turns, so that the bystander gets the memory of the family that counted last. */
		for (int round = 0; round < ROUNDS_A_CPU; round++) {
			ASSERT_TRUE(no_family_is_left());
			count_in_a_new_family(_metadata, &member, round % 2);
		}
		child_kill(&member);
	}
}

TEST_HARNESS_MAIN
