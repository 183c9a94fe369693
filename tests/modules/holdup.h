/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the *_holdup modules share. Each keeps tasks at one place in the kernel while its "hold"
 * parameter is set, and its "held" parameter says how many are there.
 */
#ifndef HOLDUP_H
#define HOLDUP_H

#include <linux/delay.h>
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/nmi.h>

/* A test that dies may be unable to finish exiting until its holdup is over. */
#define LONGEST_HOLD (90 * HZ)

static bool hold;
module_param(hold, bool, 0644);

static atomic_t nr_held;
module_param_named(held, nr_held.counter, int, 0444);

static inline void hold_up(void (*pass_time)(void))
{
	const unsigned long deadline = jiffies + LONGEST_HOLD;

	atomic_inc(&nr_held);
	while (READ_ONCE(hold) && time_before(jiffies, deadline))
		pass_time();
	WRITE_ONCE(hold, false);
	atomic_dec(&nr_held);
}

static inline void by_spinning(void)
{
	touch_softlockup_watchdog();
	cpu_relax();
}

static inline void by_sleeping(void)
{
	msleep(20);
}

#endif
