// SPDX-License-Identifier: GPL-2.0
/* Who gets how much of the PMU: families that share it, those that do not, and native perf. */
#include "../helpers/test.h"
#include "../helpers/icount.h"
#include "../helpers/pmu.h"

PMU_SUITE(fair_share);

static struct family watch_as(uid_t user, const struct looper *looper,
			      struct kinperf_create *request)
{
	const struct family family = family_create_as(user, request);

	family_attach(&family, looper->child.pid, KINPERF_SCOPE_TREE);
	return family;
}

static struct family watch_sharing(uid_t user, const struct looper *looper, int first, int count)
{
	return watch_as(user, looper, REQUEST(EVENT_ARRAY(pmu_events() + first, count), SHARING));
}

static void expect_shares(struct __test_metadata *_metadata, struct totals totals, __u64 least,
			  __u64 most)
{
	for (__u32 i = 0; i < totals.nr_events; i++)
		EXPECT_BETWEEN("percent running", percent_running(&totals, i), least, most);
}

CASE(fair_share, two_families_take_turns_and_one_that_is_left_settles)
{
	struct family first, second;
	struct looper looper;
	struct totals before;

	NEED_ICOUNT();
	looper = looper_start(0);
	first = watch_sharing(0, &looper, 0, 6);
	second = watch_sharing(0, &looper, 6, 6);
	looper_run(&looper, 4);
	expect_shares(_metadata, family_read(&first), 20, 70);
	expect_shares(_metadata, family_read(&second), 20, 70);

	family_close(&second);
	ASSERT_TRUE(eventually(device_info().nr_families == 1));
	await_teardowns();
	/* The round that is under way comes to its end first. */
	looper_run(&looper, 2);
	before = family_read(&first);
	looper_run(&looper, 2);
	expect_shares(_metadata, totals_since(&before, &first), 100, 100);
}

CASE(fair_share, a_native_task_event_gets_the_empty_turn)
{
	struct native_count native;
	struct looper looper;
	struct family family;
	int fd;

	NEED_ICOUNT();
	looper = looper_start(0);
	family = watch_sharing(0, &looper, 0, 13);
	fd = native_open(USER_INSTRUCTIONS, looper.child.pid);
	looper_run(&looper, 6);

	native = native_read(fd);
	ASSERT_GT(native.time_running, 0);
	EXPECT_BETWEEN("native perf's percent running",
		       100 * native.time_running / native.time_enabled, 20, 100);
	expect_shares(_metadata, family_read(&family), 20, 70);
}

static void check_not_sharing(struct __test_metadata *_metadata, uid_t user)
{
	struct family sharing, steady;
	struct looper looper, other;
	struct totals before;

	NEED_ICOUNT();
	looper = looper_start(user);
	other = looper_start(0);
	sharing = watch_sharing(0, &looper, 2, 13);
	family_attach(&sharing, other.child.pid, KINPERF_SCOPE_TREE);
	/* The turns are under way when it asks. */
	looper_release(&other, 1);
	sleep_ms(5);
	steady = watch_as(user, &looper, REQUEST(EVENT_ARRAY(pmu_events(), 2)));
	child_await_pause(&other.child);
	before = family_read(&sharing);
	looper_run(&looper, 4);

	EXPECT_FALSE(steady.status->flags & KINPERF_STATUS_GAP);
	expect_shares(_metadata, family_read(&steady), 100, 100);
	EXPECT_NEAR("instructions", family_count(&steady, 0), looper_instructions(&looper),
		    looper_instructions(&looper) * 3 / 100);
	expect_shares(_metadata, totals_since(&before, &sharing), 10, 70);
}

CASE(fair_share, roots_family_that_does_not_share_gets_in_and_never_yields)
{
	check_not_sharing(_metadata, 0);
}

CASE(fair_share, a_users_family_that_does_not_share_gets_in_and_never_yields)
{
	check_not_sharing(_metadata, USER);
}

CASE(fair_share, a_user_who_takes_all_it_may_leaves_turns_for_another)
{
	struct looper looper;
	struct family family;
	int taken = 0;

	NEED_ICOUNT();
	while (try_create_as(USER, REQUEST(EVENT_ARRAY(pmu_events() + 2 + taken, 1))) >= 0)
		ASSERT_LT(2 + ++taken, USER_EVENTS);
	TH_LOG("the first user took %d counters", taken);
	looper = looper_start(OTHER_USER);
	family = watch_sharing(OTHER_USER, &looper, 0, 2);
	looper_run(&looper, 4);
	expect_shares(_metadata, family_read(&family), 20, 100);
}

/* Each of these groups fills a turn, and no two are alike. */
CASE(fair_share, many_groups_of_one_user_do_not_starve_another)
{
	struct looper greedy, modest;
	struct family family;

	NEED_ICOUNT();
	greedy = looper_start(USER);
	for (int i = 0; i < USER_EVENTS; i++) {
		struct kinperf_event group[6];

		for (int j = 0; j < 6; j++) {
			group[j] = pmu_events()[(i + j) % USER_EVENTS];
			group[j].flags |= j ? KINPERF_EVENT_GROUPED : 0;
		}
		watch_as(USER, &greedy, REQUEST(EVENT_ARRAY(group, 6), SHARING));
	}
	modest = looper_start(OTHER_USER);
	family = watch_sharing(OTHER_USER, &modest, 0, 4);
	looper_release(&greedy, 4);
	looper_run(&modest, 4);
	expect_shares(_metadata, family_read(&family), 15, 100);
}

TEST_HARNESS_MAIN
