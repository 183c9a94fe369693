// SPDX-License-Identifier: GPL-2.0
/* A ring's state tells the kernel's throttling of a hardware sampler from the module's own. */
#include "../helpers/test.h"
#include "../helpers/icount.h"
#include "../helpers/pmu.h"
#include "../helpers/sample.h"

#define KERNEL_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

FIXTURE(throttle)
{
	struct machine_state machine;
	char kernel_rate[16];
};

/* The kernel does not throttle the test PMU. */
FIXTURE_SETUP(throttle)
{
	NEED_PMU();
	NEED_ICOUNT();
	machine_save(&self->machine);
	ASSERT_GT(read_text(self->kernel_rate, sizeof(self->kernel_rate), KERNEL_RATE), 0);
	outsider_start();
}

FIXTURE_TEARDOWN_PARENT(throttle)
{
	machine_restore(&self->machine);
	write_text(self->kernel_rate, KERNEL_RATE);
}

/* The member would make 2,000 samples a second. */
static const struct kinperf_ring_state *sample_a_looper(void)
{
	const struct looper looper = looper_start(0);
	const struct family family =
		FAMILY(EVENTS(HARDWARE(CPU_CYCLES, USER_ONLY, .sample_period = MS / 2)),
		       .ring_size = LARGE_RING);

	family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
	looper_run(&looper, 2);
	return family_ring_state(&family, last_cpu());
}

CASE(throttle, the_kernels_limit_is_named)
{
	const struct kinperf_ring_state *state;

	ASSERT_EQ(0, write_text("100", KERNEL_RATE));
	state = sample_a_looper();
	EXPECT_BETWEEN("by the kernel", state->kernel_throttles, 1, state->throttles);
	EXPECT_COUNT("all", state->throttles, state->kernel_throttles + state->outsider_throttles);
}

CASE(throttle, the_modules_limit_is_not_put_down_to_the_kernel)
{
	const struct kinperf_ring_state *state;

	set_parameter("max_sample_rate", 100);
	state = sample_a_looper();
	EXPECT_GT(state->throttles, 0);
	EXPECT_COUNT("by the kernel", state->kernel_throttles + state->outsider_throttles, 0);
}

TEST_HARNESS_MAIN
