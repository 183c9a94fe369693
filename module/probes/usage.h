/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_USAGE_H
#define KP_USAGE_H

#include "state/cpu.h"
#include "state/slot.h"

void kp_usage_stop(const struct kp_slot *slot, const struct kp_cpu *cpu);

/* For each slot of the plan that has a usage. */
void kp_usages_restart(const struct kp_cpu *cpu, const struct task_struct *task);
void kp_usages_stop(const struct kp_cpu *cpu);
void kp_usages_pass_on(const struct kp_cpu *cpu, const struct task_struct *next);

#endif /* KP_USAGE_H */
