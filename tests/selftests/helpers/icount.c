// SPDX-License-Identifier: GPL-2.0
#include "icount.h"

#include <stdint.h>
#include <sys/param.h>

#include "workload.h"

#define INSTRUCTIONS 200000
#define NOPS_A_ROUND 1000

static void run_branches(void)
{
	run_loop(INSTRUCTIONS / 2);
}

static void run_nops(void)
{
	for (int i = 0; i < INSTRUCTIONS / NOPS_A_ROUND; i++)
		asm volatile(".rept %c0; nop; .endr" : : "i"(NOPS_A_ROUND));
}

/* Interrupts and other CPUs only ever add time, so the shortest run is the work's own. */
static bool takes_a_nanosecond_each(void (*work)(void))
{
	__u64 shortest = UINT64_MAX;

	for (int i = 0; i < 20; i++) {
		__u64 start = now(), taken;

		work();
		taken = now() - start;
		shortest = MIN(shortest, taken);
	}
	return shortest > INSTRUCTIONS / 100 * 98 && shortest < INSTRUCTIONS / 100 * 102;
}

/* A processor or a plain emulator might match one of these by chance, but not both. */
bool clock_counts_instructions(void)
{
	return takes_a_nanosecond_each(run_branches) && takes_a_nanosecond_each(run_nops);
}
