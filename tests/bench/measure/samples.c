// SPDX-License-Identifier: GPL-2.0
/* Work for a tool to sample: a spin below a few calls. */
#include "measure.h"

#define NR_FRAMES 8
#define STRETCH 20000

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void spin_below(int nr_frames, long instructions)
{
	if (nr_frames > 1)
		spin_below(nr_frames - 1, instructions);
	else
		spin(instructions);
	/* Without this the call above would become a jump, and leave no frame. */
	asm volatile("");
}

void spin_in_calls(long instructions)
{
	spin_below(NR_FRAMES, instructions);
}

static void spin_stretches(long count, void *unused __attribute__((unused)))
{
	spin_in_calls(count * STRETCH);
}

/* For tests/bench/profile, which runs it under a tool. */
double row_spin(const struct peer *peer __attribute__((unused)))
{
	return time_each(spin_stretches, NULL);
}
