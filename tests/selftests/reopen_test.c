// SPDX-License-Identifier: GPL-2.0
/* Probes stay registered for a while after the last close, for the sake of the next family. */
#include <sys/syscall.h>

#include "helpers/test.h"
#include "helpers/holdup.h"

#define ROUNDS 20
#define PAGES 30
/* Probes stay for a second. A round that an overloaded host has drawn out may find them gone. */
#define LONG_PAUSE (SECOND / 2)

HOLDUP_SUITE(reopen);

static long long registered(void)
{
	return test_module_get(PROBE_CENSUS, "registered");
}

static long long removed(void)
{
	return test_module_get(PROBE_CENSUS, "removed");
}

/* An earlier test's probes may still be there, and their removal must not be counted. */
static void remove_and_load_kinperf(int image)
{
	must(eventually(!unload_module("kinperf")));
	must(!syscall(SYS_finit_module, image, "", 0));
}

static void count_one_step(struct __test_metadata *_metadata, const struct family *family,
			   const struct child *toucher)
{
	family_attach(family, toucher->pid, KINPERF_SCOPE_THREAD);
	child_step(toucher);
	outsider_await_burst();
	EXPECT_EQ(PAGES, family_count(family, 0));
}

CASE(reopen, a_loop_of_short_families_registers_the_probes_once)
{
	const int image = open(getenv("KINPERF_KO") ?: "", O_RDONLY);
	int prompt_rounds = 0, needless_registrations = 0;
	struct family family;
	struct child toucher;

	NEED(image >= 0, "needs the module's file in KINPERF_KO");
	remove_and_load_kinperf(image);
	NEED_TEST_MODULE(PROBE_CENSUS);
	/* So each CREATE waits for the last family's teardown, and cannot inherit its probes. */
	set_parameter("max_user_families", 1);
	grant_device_to_group();
	become_user(USER);
	toucher = toucher_start(PAGES);

	family = FAMILY(EVENTS(USER_FAULTS));
	ASSERT_LT(0, registered());
	for (int round = 0; round < ROUNDS; round++) {
		const long long before = registered();
		__u64 closed;

		count_one_step(_metadata, &family, &toucher);
		closed = now();
		family_close(&family);
		family = FAMILY(EVENTS(USER_FAULTS));
		if (now() - closed < LONG_PAUSE) {
			prompt_rounds++;
			needless_registrations += registered() - before;
		}
	}
	EXPECT_BETWEEN("rounds with no long pause", prompt_rounds, 1, ROUNDS);
	EXPECT_COUNT("their registrations", needless_registrations, 0);

	family_close(&family);
	EXPECT_TRUE(eventually(removed() == registered()));
	family = FAMILY(EVENTS(USER_FAULTS));
	count_one_step(_metadata, &family, &toucher);
}

CASE(reopen, rmmod_straight_after_a_close_removes_the_probes)
{
	const int image = open(getenv("KINPERF_KO") ?: "", O_RDONLY);
	const struct child toucher = toucher_start(PAGES);
	struct family family;

	NEED(image >= 0, "needs the module's file in KINPERF_KO");
	remove_and_load_kinperf(image);
	NEED_TEST_MODULE(PROBE_CENSUS);
	family = FAMILY(EVENTS(USER_FAULTS));
	count_one_step(_metadata, &family, &toucher);
	family_close(&family);

	ASSERT_EQ(0, unload_module("kinperf"));
	EXPECT_LT(0, registered());
	EXPECT_COUNT("probes removed", removed(), registered());
	ASSERT_EQ(0, syscall(SYS_finit_module, image, "", 0));
}

TEST_HARNESS_MAIN
