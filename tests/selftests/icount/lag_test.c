// SPDX-License-Identifier: GPL-2.0
/* How far the mapped totals are behind, at the worst of many looks. */
#include <sched.h>
#include <sys/param.h>
#include <time.h>

#include "../helpers/icount.h"
#include "../helpers/test.h"

SUITE(lag);

/* The member is real-time, so it is never switched out and only the module's timer can publish. */
static void check_lag(struct __test_metadata *_metadata, __u64 chosen)
{
	const __u64 interval = chosen ?: KINPERF_DEFAULT_PUBLISH_INTERVAL;
	struct family family;
	__s64 used, worst = 0;
	__u64 start;

	NEED_ICOUNT();
	family = FAMILY(EVENTS(SOFTWARE(TASK_CLOCK)), .publish_interval = chosen,
			.flags = KINPERF_CREATE_DISABLED);
	EXPECT_EQ(interval, family.map->publish_interval);
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	family_enable(&family);
	start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	do {
		__s64 published;

		run_loop(interval / 1000);
		used = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
		published = family_mapped(&family).event[0].value;
		worst = MAX(worst, used - published);
	} while (used < 8 * interval);
	/* Much less would mean that the member pays for folds that nobody asked for. */
	EXPECT_BETWEEN("the worst lag", worst, interval / 2, interval);
}

CASE(lag, is_within_the_default_interval)
{
	check_lag(_metadata, 0);
}

CASE(lag, is_within_a_longer_interval)
{
	check_lag(_metadata, 40 * MS);
}

CASE(lag, is_within_the_shortest_interval)
{
	check_lag(_metadata, parameter("min_publish_us") * 1000);
}

TEST_HARNESS_MAIN
