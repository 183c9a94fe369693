// SPDX-License-Identifier: GPL-2.0
/* ftrace refuses to remove the hook on mappings. The module must stay for as long as the hook does. */
#include <sys/syscall.h>

#include "helpers/test.h"
#include "helpers/holdup.h"
#include "helpers/sample.h"

HOLDUP_SUITE(stuck_hook);

static struct family family_with_hook(void)
{
	return FAMILY(EVENTS(USER_FAULTS), .records = KINPERF_RECORDS_MMAP,
		      .ring_size = SMALL_RING);
}

static long long references(void)
{
	return read_number("", "/sys/module/kinperf/refcnt");
}

static void set_refusing(bool refusing)
{
	test_module_set(FTRACE_HOLDUP, "refuse", refusing);
}

static long long refusals(void)
{
	return test_module_get(FTRACE_HOLDUP, "refusals");
}

static bool is_refused_again(int times)
{
	const __u64 deadline = now() + HOLDUP_PATIENCE;
	const long long goal = refusals() + times;

	while (refusals() < goal && now() < deadline)
		sleep_ms(2);
	return refusals() >= goal;
}

/* A module that fails this has forgotten its hook, and removing it would crash the machine. */
static void assert_pinned_by_refusal(struct __test_metadata *_metadata)
{
	struct family family;

	ASSERT_TRUE(eventually(references() == 0));
	family = family_with_hook();
	set_refusing(true);
	family_close(&family);
	ASSERT_TRUE(eventually(refusals()));
	/* By the second try, the module has acted on the first. */
	EXPECT_TRUE(is_refused_again(1));
	ASSERT_LT(0, references())
	{
		set_refusing(false);
		test_module_set(FTRACE_HOLDUP, "remove_refused_hook", true);
	}
}

static void assert_unpinned_by_success(struct __test_metadata *_metadata)
{
	set_refusing(false);
	ASSERT_TRUE(eventually(references() == 0));
}

static void expect_mappings_recorded(struct __test_metadata *_metadata)
{
	struct family family = family_with_hook();
	struct rings rings = rings_of(&family);

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	must(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
	     MAP_FAILED);
	rings_drain(&rings);
	EXPECT_COUNT("records of one mapping", rings_count(&rings, PERF_RECORD_MMAP2), 1);
	family_close(&family);
}

/* ftrace lists each function that has a hook. */
static bool is_hooked(void)
{
	char text[4096] = "";

	must(read_text(text, sizeof(text), "/sys/kernel/tracing/enabled_functions") >= 0);
	return strstr(text, "perf_event_mmap");
}

CASE(stuck_hook, pins_the_module_until_a_later_try_succeeds)
{
	NEED_FTRACE_HOLDUP();
	assert_pinned_by_refusal(_metadata);
	EXPECT_EQ(-EWOULDBLOCK, unload_module("kinperf"));
	EXPECT_TRUE(is_hooked());
	assert_unpinned_by_success(_metadata);
	EXPECT_FALSE(is_hooked());
}

CASE(stuck_hook, serves_a_new_family)
{
	NEED_FTRACE_HOLDUP();
	assert_pinned_by_refusal(_metadata);
	expect_mappings_recorded(_metadata);
	assert_unpinned_by_success(_metadata);
	EXPECT_TRUE(eventually(!is_hooked()));
}

static long remove_kinperf(void *unused)
{
	return unload_module("kinperf");
}

static bool is_being_removed(void)
{
	char state[16] = "";

	read_text(state, sizeof(state), "/sys/module/kinperf/initstate");
	return !strcmp(state, "going\n");
}

/* The first try is held up until rmmod has begun, when it is too late to pin the module. */
static void refuse_during_rmmod(struct __test_metadata *_metadata, int image, bool try_comes_first)
{
	struct pending removal;
	struct family family;

	assert_pinned_by_refusal(_metadata);
	assert_unpinned_by_success(_metadata);

	family = family_with_hook();
	holdup_begin(FTRACE_HOLDUP);
	family_close(&family);
	if (try_comes_first)
		ASSERT_TRUE(holdup_is_reached(FTRACE_HOLDUP));
	removal = pending_start(ROOT_USER, remove_kinperf, NULL);
	ASSERT_TRUE(eventually(is_being_removed()));
	ASSERT_TRUE(holdup_is_reached(FTRACE_HOLDUP));
	set_refusing(true);
	holdup_end(FTRACE_HOLDUP);

	EXPECT_TRUE(is_refused_again(2));
	EXPECT_FALSE(pending_has_returned(&removal));
	set_refusing(false);
	EXPECT_EQ(0, pending_finish(&removal));
	EXPECT_FALSE(is_hooked());
	ASSERT_EQ(0, syscall(SYS_finit_module, image, "", 0));
	expect_mappings_recorded(_metadata);
}

CASE(stuck_hook, keeps_rmmod_waiting_that_comes_straight_after_a_close)
{
	const int image = open(getenv("KINPERF_KO") ?: "", O_RDONLY);

	NEED(image >= 0, "needs the module's file in KINPERF_KO");
	NEED_FTRACE_HOLDUP();
	refuse_during_rmmod(_metadata, image, false);
}

CASE(stuck_hook, keeps_rmmod_waiting_that_comes_during_a_try)
{
	const int image = open(getenv("KINPERF_KO") ?: "", O_RDONLY);

	NEED(image >= 0, "needs the module's file in KINPERF_KO");
	NEED_FTRACE_HOLDUP();
	refuse_during_rmmod(_metadata, image, true);
}

TEST_HARNESS_MAIN
