/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_TIMER_H
#define KP_TIMER_H

#include "probes/trigger.h"
#include "state/cpu.h"

/* Members get at least this long between two runs of the timer. */
#define KP_MIN_TIMER_DELAY (5 * NSEC_PER_USEC)

void kp_timers_init(void);
void kp_timer_arm(struct kp_cpu *cpu, u64 due);
void kp_timer_cancel(unsigned int cpu);

/* When the timer must fire if members keep running, as of the last fold. */
static __always_inline u64 kp_timer_next_due(const struct kp_cpu *cpu)
{
	u64 delay = cpu->plan.publish_interval;

	if (unlikely(cpu->plan.needs & KP_NEEDS_TIMER_SAMPLES))
		delay = clamp_t(s64, kp_next_clock_delay(cpu), KP_MIN_TIMER_DELAY, delay);
	return cpu->counted_until + delay;
}

#endif /* KP_TIMER_H */
