// SPDX-License-Identifier: GPL-2.0
/*
 * Folds: each CPU follows whether it runs a member, adds up tallies while it does, and moves them
 * into slots when the membership changes, when its timer fires, or when asked.
 *
 * All of that runs with interrupts off, which also holds off RCU. The switch probe has the
 * run-queue lock too, so nothing that it reaches may wake, allocate or print.
 */
#include <linux/cgroup.h>
#include <linux/sched/clock.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "fold.h"
#include "sample.h"
#include "slot.h"
#include "table.h"

#define TIMER_MODE HRTIMER_MODE_REL_PINNED_HARD
/* Members get at least this long between two runs of the timer. */
#define MIN_TIMER_DELAY (5 * NSEC_PER_USEC)

DEFINE_PER_CPU_ALIGNED(struct kp_cpu, kp_cpus);

/* Changes whenever a plan may have become wrong, and before anything that one points to is freed. */
atomic_long_t kp_plan_generation __read_mostly;

static __always_inline void tally_time(struct kp_cpu *cpu)
{
	const u64 now = local_clock();

	cpu->tallies[KP_TALLY_TIME] += now - cpu->counted_until;
	cpu->counted_until = now;
}

static __always_inline void fold(struct kp_cpu *cpu)
{
	const u64 time = cpu->tallies[KP_TALLY_TIME];

	cpu->tallies[KP_TALLY_FAULTS] =
		cpu->tallies[KP_TALLY_USER_FAULTS] + cpu->tallies[KP_TALLY_KERNEL_FAULTS];
	cpu->epoch++;
	for (unsigned int i = 0; i < cpu->nr_slots; i++)
		kp_slot_fold(cpu->slots[i], cpu->member, time, cpu->epoch);

	cpu->tallies[KP_TALLY_SWITCHES] = 0;
	cpu->tallies[KP_TALLY_MIGRATIONS] = 0;
	cpu->tallies[KP_TALLY_CGROUP_SWITCHES] = 0;
	cpu->tallies[KP_TALLY_USER_FAULTS] = 0;
	cpu->tallies[KP_TALLY_KERNEL_FAULTS] = 0;
	cpu->tallies[KP_TALLY_TIME] = 0;
}

static __always_inline void stop_counting(struct kp_cpu *cpu)
{
	WRITE_ONCE(cpu->member, NULL);
	/* Pairs with runs_member(): whoever sees an outsider here sees the last fold too. */
	smp_store_release(&cpu->membership, NULL);
}

static __always_inline bool has_plan_for(const struct kp_cpu *cpu,
					 const struct kp_membership *membership)
{
	return cpu->planned_for == membership &&
	       cpu->plan_generation == atomic_long_read(&kp_plan_generation);
}

static noinline void make_plan(struct kp_cpu *cpu, const struct kp_membership *membership)
{
	const struct kp_family *family;

	/* An NMI uses the plan only if it sees a member. */
	WRITE_ONCE(cpu->member, NULL);
	barrier();

	/* Pairs with kp_plans_outdate(). */
	cpu->plan_generation = atomic_long_read_acquire(&kp_plan_generation);
	cpu->planned_for = membership;
	cpu->nr_slots = 0;
	cpu->needs = 0;
	cpu->publish_interval = KINPERF_MAX_PUBLISH_INTERVAL;
	kp_for_each_family(family, membership) {
		if (!kp_family_is(family, KINPERF_STATUS_ENABLED))
			continue;
		cpu->slots[cpu->nr_slots++] = this_cpu_ptr(family->slots);
		cpu->needs |= family->needs;
		cpu->publish_interval = min(cpu->publish_interval, family->publish_interval);
	}
	/* Leave the timer some time to be late. */
	cpu->publish_interval -= cpu->publish_interval / 16;
	barrier();
}

/* When the timer must fire if members keep running, as of the last fold. */
static __always_inline u64 next_due(const struct kp_cpu *cpu)
{
	u64 delay = cpu->publish_interval;

	if (unlikely(cpu->needs & KP_NEEDS_TIMER_SAMPLES))
		delay = clamp_t(s64, kp_sample_next_delay(cpu), MIN_TIMER_DELAY, delay);
	return cpu->counted_until + delay;
}

static noinline void arm_timer(struct kp_cpu *cpu, u64 due)
{
	if (!cpu->nr_slots)
		return;
	cpu->timer_due = due;
	hrtimer_start(&cpu->timer, due - cpu->counted_until, TIMER_MODE);
}

static noinline void start_counters(struct kp_cpu *cpu, bool has_just_folded)
{
	/* A counter that the fold has just read need not be read again. */
	cpu->epoch += !has_just_folded;
	for (unsigned int i = 0; i < cpu->nr_slots; i++)
		kp_slot_start_counters(cpu->slots[i], cpu->epoch);
}

/*
 * Programming a timer is dear, so it stays armed over switches. Members cannot use more time than
 * passes, so it may then fire early but never late.
 */
static __always_inline void start_counting(struct kp_cpu *cpu, struct kp_member *member,
					   bool has_just_folded)
{
	const struct kp_membership *membership = kp_membership_of(member);
	u64 due;

	if (unlikely(!has_plan_for(cpu, membership)))
		make_plan(cpu, membership);
	WRITE_ONCE(cpu->member, member);
	/* Pairs with runs_member(), as in stop_counting(). */
	smp_store_release(&cpu->membership, membership);

	if (cpu->needs & KP_NEEDS_COUNTERS)
		start_counters(cpu, has_just_folded);
	due = next_due(cpu);
	if (unlikely(due < cpu->timer_due))
		arm_timer(cpu, due);
}

/*
 * Some kernels stop perf's counting before a task lets go of its memory, and call the exit probe
 * after. That step wakes a joiner, which often preempts the task, so tally nothing but time there.
 */
static __always_inline bool is_exiting(const struct task_struct *task)
{
	return unlikely(task->flags & PF_EXITING);
}

/* As perf does, count a migration when the task next runs, and several in a row as one. */
static __always_inline void count_migration(struct kp_cpu *cpu, struct kp_member *member,
					    const struct task_struct *task)
{
	if (unlikely(member->nr_migrations != (u32)task->se.nr_migrations)) {
		member->nr_migrations = task->se.nr_migrations;
		cpu->tallies[KP_TALLY_MIGRATIONS] += !is_exiting(task);
	}
}

static __always_inline void count_switch(struct kp_cpu *cpu, struct task_struct *prev,
					 struct task_struct *next)
{
	if (is_exiting(prev))
		return;
	cpu->tallies[KP_TALLY_SWITCHES]++;
#ifdef CONFIG_CGROUP_PERF
	if (unlikely(cpu->needs & KP_NEEDS_CGROUP_SWITCHES) &&
	    task_css_check(prev, perf_event_cgrp_id, true) !=
		    task_css_check(next, perf_event_cgrp_id, true))
		cpu->tallies[KP_TALLY_CGROUP_SWITCHES]++;
#endif
}

static noinline void switch_in(struct kp_cpu *cpu, struct kp_member *member,
			       struct task_struct *next)
{
	cpu->counted_until = local_clock();
	start_counting(cpu, member, false);
	count_migration(cpu, member, next);
}

static noinline void switch_across(struct kp_cpu *cpu, struct kp_member *member,
				   struct task_struct *next)
{
	if (likely(cpu->member))
		tally_time(cpu);
	else
		cpu->counted_until = local_clock();
	fold(cpu);
	start_counting(cpu, member, true);
	count_migration(cpu, member, next);
}

static noinline void resume(void)
{
	__this_cpu_write(kp_cpus.counted_until, local_clock());
}

static __always_inline void switch_inside(struct kp_cpu *cpu, struct kp_member *member,
					  struct task_struct *next)
{
	const bool was_paused = !cpu->member;

	WRITE_ONCE(cpu->member, member);
	count_migration(cpu, member, next);
	if (was_paused)
		resume();
}

/* Until the next switch, the running task counts as an outsider. */
noinline void kp_fold_and_stop(void)
{
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	lockdep_assert_irqs_disabled();
	if (likely(cpu->member))
		tally_time(cpu);
	else if (!cpu->membership)
		return;
	fold(cpu);
	stop_counting(cpu);
}

/*
 * Counts nothing more for the running task, which is exiting. The next one is often a member too,
 * so plain tallies wait for the next fold. Readers and the timer find them as if it still ran.
 */
__always_inline void kp_pause(void)
{
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	if (unlikely(!cpu->member || cpu->needs & KP_NEEDS_FULL_FOLDS)) {
		kp_fold_and_stop();
		return;
	}
	tally_time(cpu);
	WRITE_ONCE(cpu->member, NULL);
}

void kp_on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		  unsigned int prev_state)
{
	struct kp_member *member = kp_table_find(next);
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	if (!cpu->membership) {
		if (member)
			switch_in(cpu, member, next);
		return;
	}
	count_switch(cpu, prev, next);
	if (!member)
		kp_fold_and_stop();
	else if (has_plan_for(cpu, kp_membership_of(member)) && !(cpu->needs & KP_NEEDS_OWN_COUNTS))
		switch_inside(cpu, member, next);
	else
		switch_across(cpu, member, next);
}

static __always_inline void count_fault(enum kp_tally mode, unsigned long address,
					struct pt_regs *regs)
{
	__this_cpu_inc(kp_cpus.tallies[mode]);
	if (unlikely(__this_cpu_read(kp_cpus.needs) & KP_NEEDS_FAULT_SAMPLES))
		kp_sample_fault(regs, address);
}

/*
 * The fault probes run before the handler enables interrupts. They see more faults than perf
 * counts, so they leave out what it does: kernel addresses, and faults that may not be handled.
 */
static __always_inline bool is_user_address(unsigned long address)
{
#ifdef CONFIG_X86_64
	if (unlikely(address >= TASK_SIZE_MAX))
		return (address & PAGE_MASK) == VSYSCALL_ADDR;
#endif
	return true;
}

void kp_on_user_fault(void *data, unsigned long address, struct pt_regs *regs, unsigned long code)
{
	if (__this_cpu_read(kp_cpus.member) && is_user_address(address))
		count_fault(KP_TALLY_USER_FAULTS, address, regs);
}

void kp_on_kernel_fault(void *data, unsigned long address, struct pt_regs *regs, unsigned long code)
{
	if (__this_cpu_read(kp_cpus.member) && !pagefault_disabled() && in_task() && current->mm &&
	    !is_exiting(current) && is_user_address(address))
		count_fault(KP_TALLY_KERNEL_FAULTS, address, regs);
}

void kp_fold(void)
{
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	lockdep_assert_irqs_disabled();
	if (!cpu->member) {
		kp_fold_and_stop();
		return;
	}
	tally_time(cpu);
	fold(cpu);
}

/* Close the books by the old plan, and look the running task up again. */
void kp_refresh(void)
{
	struct kp_member *member = kp_table_find(current);
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	if (!member)
		kp_fold_and_stop();
	else if (cpu->membership)
		switch_across(cpu, member, current);
	else
		switch_in(cpu, member, current);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct kp_cpu *cpu = container_of(timer, struct kp_cpu, timer);
	s64 delay;
	u64 now;

	/* The timer of an offline CPU fires elsewhere. It is reset when that CPU returns. */
	if (cpu != this_cpu_ptr(&kp_cpus))
		return HRTIMER_NORESTART;
	kp_fold();
	if (!cpu->member || !cpu->nr_slots) {
		cpu->timer_due = U64_MAX;
		return HRTIMER_NORESTART;
	}

	if (cpu->needs & KP_NEEDS_TIMER_SAMPLES)
		kp_sample_clocks(cpu);
	cpu->timer_due = next_due(cpu);

	/* However much there is to sample, leave members at least as long as it took. */
	now = local_clock();
	delay = max3((s64)(cpu->timer_due - now), (s64)(now - cpu->counted_until),
		     (s64)MIN_TIMER_DELAY);
	hrtimer_set_expires(timer, ktime_get() + delay);
	return HRTIMER_RESTART;
}

/* From process context, while @cpu runs no member. */
void kp_cpu_cancel_timer(unsigned int cpu)
{
	hrtimer_cancel(&per_cpu_ptr(&kp_cpus, cpu)->timer);
	WRITE_ONCE(per_cpu_ptr(&kp_cpus, cpu)->timer_due, U64_MAX);
}

/* After the last probe has returned. */
void kp_cpus_stop(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		kp_cpu_cancel_timer(cpu);
}

void kp_cpus_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct kp_cpu *state = per_cpu_ptr(&kp_cpus, cpu);

		hrtimer_setup(&state->timer, on_timer, CLOCK_MONOTONIC, TIMER_MODE);
		state->timer_due = U64_MAX;
	}
}
