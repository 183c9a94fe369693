/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PLAN_H
#define KP_PLAN_H

#include "state/cpu.h"

/* Changes whenever a plan may have become wrong, and before anything that one points to is freed. */
extern atomic_long_t kp_plan_generation;

void kp_plans_outdate(void);
void kp_make_plan(struct kp_cpu *cpu, const struct kp_membership *membership);
bool kp_has_takers_of_exit(const struct task_struct *task, const struct kp_membership *had);
void kp_make_exit_plan(struct kp_cpu *cpu, const struct task_struct *task,
		       const struct kp_membership *had);

static __always_inline bool kp_is_plan_current(const struct kp_cpu *cpu)
{
	return cpu->plan.generation == atomic_long_read(&kp_plan_generation);
}

static __always_inline bool kp_has_plan_for(const struct kp_cpu *cpu,
					    const struct kp_membership *membership)
{
	return cpu->plan.membership == membership && kp_is_plan_current(cpu);
}

#endif /* KP_PLAN_H */
