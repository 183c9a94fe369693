/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_COUNTERS_H
#define KP_COUNTERS_H

#include "state/counter.h"

int kp_counter_get(struct kp_counter **result, const struct kp_counter_key *key,
		   perf_overflow_handler_t overflow, struct kinperf_refusal *refusal);
void kp_counter_put(struct kp_counter *counter);
void kp_counters_repair(void);
void kp_counters_set_suspended(bool suspended);

#endif /* KP_COUNTERS_H */
