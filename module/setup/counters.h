/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_COUNTERS_H
#define KP_COUNTERS_H

#include "state/counter.h"

int kp_counter_get(struct kp_counter **result, const struct kp_counter_key *key, kuid_t maker,
		   perf_overflow_handler_t overflow, struct kp_counter_refusal *refusal);
void kp_counter_put(struct kp_counter *counter);
int kp_counter_set_period(struct kp_counter *sampler, u64 period);
int kp_counters_check_spare(struct kp_counter_refusal *refusal);
void kp_counters_repair(void);
void kp_counters_set_suspended(bool suspended);
void kp_counters_exclude(const struct cpumask *cpus);

/* Whether a counter that another family puts might mend @err. */
static inline bool kp_lacks_counters(int err)
{
	return err == -ENOSPC || err == -EDQUOT;
}

#endif /* KP_COUNTERS_H */
