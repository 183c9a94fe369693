// SPDX-License-Identifier: GPL-2.0
/* The stopwatch. Under icount it runs for every CPU's instructions, interrupts included. */
#include <limits.h>
#include <sched.h>
#include <time.h>

#include "measure.h"

#define SPIN_BLOCK 256
#define SPIN_STEP 1000000

/* Several RCU grace periods, as one callback may queue another. On arm64 guests they take longer. */
#ifdef __aarch64__
#define DEFERRED_INSTRUCTIONS 600000000
#else
#define DEFERRED_INSTRUCTIONS 120000000
#endif

uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* Nops, because an emulator counts them without running them. */
void spin(long instructions)
{
	for (long i = 0; i < instructions / SPIN_BLOCK; i++)
		asm volatile(".rept 256\nnop\n.endr");
}

/* tests/bench/profile traces from one call of this to the next. */
static __attribute__((noinline)) uint64_t stopwatch_click(void)
{
	return now();
}

static void warm_up(operations_fn *run, void *context)
{
	run(settings.operations / 20 + 2, context);
}

static uint64_t time_all(operations_fn *run, void *context)
{
	uint64_t start = stopwatch_click();

	run(settings.operations, context);
	return stopwatch_click() - start;
}

double time_each(operations_fn *run, void *context)
{
	warm_up(run, context);
	return (double)time_all(run, context) / settings.operations;
}

/* A fixed amount of work, which RCU callbacks and kernel threads can interrupt. */
static uint64_t time_spin(void)
{
	uint64_t start = now();

	set_policy(SCHED_OTHER);
	spin(DEFERRED_INSTRUCTIONS);
	set_policy(SCHED_FIFO);
	return now() - start;
}

/*
 * A dead task is freed later, in batches. That work slows the first spin after the operations and
 * not the second, so their difference charges all of it, and none of the warm-up's.
 */
double time_each_with_deferred(operations_fn *run, void *context)
{
	double total;

	if (settings.profiled)
		return time_each(run, context);
	warm_up(run, context);
	time_spin();
	total = (double)time_all(run, context);
	total += (double)time_spin();
	total -= (double)time_spin();
	return total / settings.operations;
}

/* Spins for *@steps steps or @longest nanoseconds, and leaves in *@steps how many it made. */
static uint64_t time_steps(long *steps, uint64_t longest)
{
	uint64_t start = now();
	long made;

	set_policy(SCHED_OTHER);
	for (made = 0; made < *steps && now() - start < longest; made++)
		spin(SPIN_STEP);
	set_policy(SCHED_FIFO);
	*steps = made;
	return now() - start;
}

/*
 * From a machine at rest until it is at rest again, with no warm-up. The operations are charged
 * their elapsed time, and so every wait. What they leave behind, even for a second later, slows a
 * spin that lasts for the whole settling time, and the same spin before them gives its true length.
 */
double time_each_from_rest(operations_fn *run, void *context)
{
	long steps = LONG_MAX;
	double total;

	total = -(double)time_steps(&steps, settings.settle_seconds * 1000000000ULL);
	total += (double)time_all(run, context);
	total += (double)time_steps(&steps, UINT64_MAX);
	return total / settings.operations;
}
