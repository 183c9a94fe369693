/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_COHORT_H
#define KP_COHORT_H

#include "backend/view.h"

struct kp_cohort *kp_cohort_find(const struct task_struct *target, enum kinperf_follow follow);
struct kp_cohort *kp_cohort_create(struct task_struct *target, enum kinperf_follow follow,
				   struct kinperf_refusal *refusal);
void kp_cohort_put(struct kp_cohort *cohort);

#endif /* KP_COHORT_H */
