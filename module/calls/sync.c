// SPDX-License-Identifier: GPL-2.0
/* SYNC: finds a time before which every record has been published. Process context only. */
#include <linux/delay.h>
#include <linux/timekeeping.h>

#include "calls/sync.h"
#include "state/slot.h"

static bool is_being_written(int cpu, void *argument)
{
	const struct kp_family *family = argument;

	/* Pairs with kp_ring_commit(). */
	return smp_load_acquire(&per_cpu_ptr(family->slots, cpu)->ring.nr_writers);
}

static void nothing(void *unused)
{
}

int kp_sync(const struct kp_family *family, struct kinperf_sync *request)
{
	if (request->reserved)
		return -EINVAL;
	request->time = ktime_get_ns();
	/* Covers the fast clock's steps, and that reading a clock is not a memory access. */
	udelay(1);
	/* Pairs with kp_ring_reserve(). */
	smp_mb();
	/* A CPU that takes the interrupt has finished its record. */
	on_each_cpu_cond(is_being_written, nothing, (void *)family, true);
	return 0;
}
