// SPDX-License-Identifier: GPL-2.0
/*
 * A periodic timer that only counts its runs, on the CPU that loads the module. Its cost is the
 * least that any sample of a clock can take, which the benchmark compares kinperf's with.
 */
#include <linux/hrtimer.h>
#include <linux/module.h>

static unsigned int period_ns = 250 * NSEC_PER_USEC;
module_param(period_ns, uint, 0444);

static unsigned long runs;
module_param(runs, ulong, 0444);

static struct hrtimer empty_timer;

static enum hrtimer_restart count_run(struct hrtimer *timer)
{
	runs++;
	hrtimer_add_expires_ns(timer, period_ns);
	return HRTIMER_RESTART;
}

static int __init empty_timer_init(void)
{
	if (period_ns < 10 * NSEC_PER_USEC)
		return -EINVAL;
#ifdef HAVE_HRTIMER_SETUP
	hrtimer_setup(&empty_timer, count_run, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#else
	hrtimer_init(&empty_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	empty_timer.function = count_run;
#endif
	hrtimer_start(&empty_timer, period_ns, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static void __exit empty_timer_exit(void)
{
	hrtimer_cancel(&empty_timer);
}

module_init(empty_timer_init);
module_exit(empty_timer_exit);
MODULE_DESCRIPTION("A timer that does nothing, for kinperf's benchmark");
MODULE_LICENSE("GPL");
