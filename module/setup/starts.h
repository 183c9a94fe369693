/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_STARTS_H
#define KP_STARTS_H

#include "state/counter.h"

/* The caller keeps anybody else from starting or stopping that counter meanwhile. */
int kp_counter_start_on(struct kp_counter *counter, unsigned int cpu,
			struct kp_counter_refusal *refusal);
void kp_counter_stop_on(struct kp_counter *counter, unsigned int cpu, u32 cause);
void kp_counter_release_events(struct kp_counter *counter);
u32 kp_counter_outage_on(const struct kp_counter *counter, unsigned int cpu);

void kp_sampler_wake(struct kp_counter *sampler, bool wake);
int kp_sampler_set_period(const struct kp_counter *sampler, u64 period);

static inline bool kp_counter_is_on(const struct kp_counter *counter, unsigned int cpu)
{
	return rcu_access_pointer(per_cpu_ptr(counter->cpus, cpu)->event);
}

#endif /* KP_STARTS_H */
