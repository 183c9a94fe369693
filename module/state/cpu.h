/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_CPU_H
#define KP_CPU_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>

#include "base/limit.h"
#include "state/event.h"

/* The enabled families of one membership, as a CPU needs them. It outlasts outsiders in between. */
struct kp_plan {
	const struct kp_membership *membership; /* only compared, since it may have been freed */
	unsigned long generation;
	unsigned int nr_slots;
	unsigned int needs; /* KP_NEEDS_* */
	u64 publish_interval;

	unsigned int nr_privileged; /* their slots come first */
	/* What a fold and a look at each sampled event take: see effort.h. */
	unsigned int privileged_effort, unprivileged_effort;
	struct kp_slot *slots[2 * KP_MAX_TASK_FAMILIES];
};

/*
 * Where members keep exiting, two clock readings for each pause would be the dearest part of a life.
 * So from the end of a first pause until the time is next tallied, the CPU only notes raw cycles.
 */
struct kp_stopwatch {
	bool is_on;
	u64 start; /* the cycle counter at counted_until */
	u64 run; /* the members' cycles since then; while one runs, less the counter's value */
};

/* What one CPU is counting. But for a summons, only that CPU writes it, with interrupts off. */
struct kp_cpu {
	/*
	 * The running task. NULL for an outsider, and while the CPU is paused. A stand-in with no task
	 * while it counts the end of an exit.
	 */
	struct kp_member *member;
	/*
	 * Whose tallies these are, as of the last switch. NULL for an outsider. A paused CPU keeps
	 * it: its member has exited, and left tallies to be folded.
	 */
	const struct kp_membership *membership;

	/* Without one of these, a change to families is no reason to interrupt this CPU. */
	bool is_involved; /* from before it starts to count, until some time after it has stopped */
	bool is_summoned; /* set from outside: a task that may be running here has been adopted */
	bool is_beginning_wait; /* for the member that it has just stopped counting */

	u64 tallies[KP_NR_TALLIES]; /* since the last fold */
	u64 counted_until; /* by local_clock(): the end of the time in the tallies */
	u64 start_delay; /* within a switch: how far counted_until has been put off */
	struct kp_stopwatch stopwatch;
	u64 epoch; /* numbers the readings of counters */
	u64 timer_due; /* by local_clock(), or U64_MAX */
	struct kp_plan plan;
	struct hrtimer timer;

	/* The last task switched to while a move was unsettled, or NULL. It is only compared. */
	const struct task_struct *incoming;
	struct irq_work after_switch; /* settles it, which the switch probe may not do */
	struct irq_work after_wait; /* takes off-CPU samples, once the member has its stack again */
};

DECLARE_PER_CPU_ALIGNED(struct kp_cpu, kp_cpus);

/* For this CPU, with interrupts off. The time from counted_until to @now is nobody's running time. */
static inline void kp_put_off_start(struct kp_cpu *cpu, u64 now)
{
	cpu->start_delay += now - cpu->counted_until;
	cpu->counted_until = now;
}

/* For this CPU, with interrupts off. */
static inline void kp_retire_if_idle(struct kp_cpu *cpu)
{
	if (cpu->membership)
		return;
	/* Pairs with kp_cpu_is_involved(): whoever passes this CPU over sees its last fold. */
	smp_store_release(&cpu->is_involved, false);
}

#endif /* KP_CPU_H */
