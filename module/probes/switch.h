/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SWITCH_H
#define KP_SWITCH_H

#include <linux/sched.h>

#include "base/compat.h"

struct kp_membership;

void kp_on_switch(void *data, bool preempt, KP_SWITCH_PARAMETERS(prev, next));
void kp_refresh(void);
void kp_count_end_of_exit(const struct task_struct *task, const struct kp_membership *had);

/*
 * Some kernels stop perf's counting before a task lets go of its memory, and call the exit probe
 * after. That step wakes a joiner, which often preempts the task, so tally nothing but time there.
 */
static __always_inline bool kp_is_exiting(const struct task_struct *task)
{
	return unlikely(task->flags & PF_EXITING);
}

#endif /* KP_SWITCH_H */
