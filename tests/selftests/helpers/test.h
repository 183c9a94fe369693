/* SPDX-License-Identifier: GPL-2.0 */
/* What every test program includes: the harness, the helpers, and a common fixture. */
#ifndef HELPERS_TEST_H
#define HELPERS_TEST_H

#include <fcntl.h>
#include <poll.h>
#include <signal.h>

/* With the results, so that a log keeps their order. */
#define TH_LOG_STREAM stdout
#include <kselftest_harness.h>

#include "child.h"
#include "family.h"
#include "native.h"
#include "workload.h"

/*
 * While all its tasks wait for a shared file, an --icount guest's clock jumps ahead, past any
 * timeout. So the program is read before the first timeout is set.
 */
#define test_harness_run(argc, argv) (page_in_program(), test_harness_run(argc, argv))

/*
 * A fixture whose tests run beside an outsider. The module's parameters and the online CPUs are
 * put back afterwards by another process, so a test may crash or drop its rights.
 */
#define SUITE(name)                                \
	FIXTURE(name)                              \
	{                                          \
		struct machine_state machine;      \
		pid_t outsider;                    \
	};                                         \
	FIXTURE_SETUP(name)                        \
	{                                          \
		NEED_KINPERF();                    \
		machine_save(&self->machine);      \
		self->outsider = outsider_start(); \
	}                                          \
	FIXTURE_TEARDOWN_PARENT(name)              \
	{                                          \
		machine_restore(&self->machine);   \
	}                                          \
	struct machine_state

/* The harness's own 30 seconds are too few for an emulated CPU. */
#define CASE(suite, name) TEST_F_TIMEOUT(suite, name, scaled(180, 3000))

#define NEED(condition, reason)               \
	do {                                  \
		if (!(condition))             \
			SKIP(return, reason); \
	} while (0)

#define NEED_KINPERF()                                    \
	NEED(!geteuid() && !access(KINPERF_DEVICE, F_OK), \
	     "needs root, and the kinperf module to be loaded")
#define NEED_PMU() NEED(native_supports(HARDWARE(INSTRUCTIONS)), "needs a PMU")

/* These print the figures that they compare, and fail the test without ending it. */
#define EXPECT_BETWEEN(what, seen, low, high) expect_between(_metadata, what, seen, low, high)
#define EXPECT_COUNT(what, seen, expected) expect_near(_metadata, what, seen, expected, 0)
#define EXPECT_NEAR(what, seen, expected, slack) expect_near(_metadata, what, seen, expected, slack)

static inline void expect_between(struct __test_metadata *_metadata, const char *what, __u64 seen,
				  __u64 low, __u64 high)
{
	bool right = seen >= low && seen <= high;

	printf("# %s%s: %llu, expected %llu", right ? "" : "WRONG: ", what, seen, low);
	if (high != low)
		printf(" to %llu", high);
	putchar('\n');
	if (!right)
		_metadata->exit_code = KSFT_FAIL;
}

static inline void expect_near(struct __test_metadata *_metadata, const char *what, __u64 seen,
			       __u64 expected, __u64 slack)
{
	expect_between(_metadata, what, seen, expected > slack ? expected - slack : 0,
		       expected + slack);
}

#endif
