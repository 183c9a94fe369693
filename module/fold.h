/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_FOLD_H
#define KP_FOLD_H

#include <linux/hrtimer.h>
#include <linux/percpu.h>

#include "event.h"
#include "limit.h"

/* What one CPU is counting. Only that CPU writes it, with interrupts off. */
struct kp_cpu {
	/* The running task, or NULL twice for an outsider. The second is as of the last switch. */
	struct kp_member *member;
	const struct kp_membership *membership;

	/* Since the last fold. */
	u64 tallies[KP_NR_TALLIES];
	u64 last_fold;
	u64 epoch; /* numbers the readings of counters */

	/* The plan: the enabled families of a membership. It outlasts the outsiders in between. */
	const struct kp_membership *planned_for;
	unsigned long plan_generation;
	unsigned int nr_slots;
	unsigned int needs; /* KP_NEEDS_* */
	u64 publish_interval;

	u64 timer_due; /* by local_clock(), or U64_MAX */
	struct kp_slot *slots[2 * KP_MAX_TASK_FAMILIES];
	struct hrtimer timer;
};

DECLARE_PER_CPU_ALIGNED(struct kp_cpu, kp_cpus);

void kp_cpus_init(void);
void kp_cpus_stop(void);
void kp_cpu_cancel_timer(unsigned int cpu);

/* For this CPU, with interrupts off. */
void kp_fold(void);
void kp_fold_and_stop(void);
void kp_fold_and_restart(void);
void kp_plans_outdate(bool others_may_be_running);

/* From process context, while the probes are held. */
void kp_cpu_refresh(unsigned int cpu);
void kp_cpus_refresh(void);
void kp_cpus_fold(const struct kp_family *family);

void kp_on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		  unsigned int prev_state);
void kp_on_user_fault(void *data, unsigned long address, struct pt_regs *regs, unsigned long code);
void kp_on_kernel_fault(void *data, unsigned long address, struct pt_regs *regs,
			unsigned long code);

#endif /* KP_FOLD_H */
