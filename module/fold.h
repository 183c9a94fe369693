/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_FOLD_H
#define KP_FOLD_H

#include <linux/hrtimer.h>
#include <linux/percpu.h>

#include "event.h"
#include "limit.h"

/* What one CPU is counting. Only that CPU writes it, with interrupts off. */
struct kp_cpu {
	/*
	 * The running task, or NULL twice for an outsider. The second is as of the last switch. With
	 * the second alone the CPU is paused: its member has exited, and left tallies to be folded.
	 */
	struct kp_member *member;
	const struct kp_membership *membership;

	/* Since the last fold. */
	u64 tallies[KP_NR_TALLIES];
	u64 counted_until; /* by local_clock(): the end of the time in the tallies */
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
extern atomic_long_t kp_plan_generation;

void kp_cpus_init(void);
void kp_cpus_stop(void);
void kp_cpu_cancel_timer(unsigned int cpu);

/* For this CPU, with interrupts off. */
void kp_pause(void);
void kp_fold(void);
void kp_fold_and_stop(void);
void kp_refresh(void);

void kp_on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		  unsigned int prev_state);
void kp_on_user_fault(void *data, unsigned long address, struct pt_regs *regs, unsigned long code);
void kp_on_kernel_fault(void *data, unsigned long address, struct pt_regs *regs,
			unsigned long code);

#endif /* KP_FOLD_H */
