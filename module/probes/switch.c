// SPDX-License-Identifier: GPL-2.0
/*
 * The switch probe, by which each CPU follows whether it runs a member, and of which families. It
 * has interrupts off and holds the run-queue lock, so it may not wake, allocate or print.
 */
#include <linux/cgroup.h>

#include "probes/effort.h"
#include "probes/fold.h"
#include "probes/placement.h"
#include "probes/plan.h"
#include "probes/sample.h"
#include "probes/switch.h"
#include "probes/throttle.h"
#include "probes/timer.h"
#include "probes/usage.h"
#include "probes/wait.h"
#include "state/cgroup.h"
#include "state/counter.h"
#include "state/room.h"
#include "state/table.h"

static noinline void look_for_throttling(const struct kp_plan *plan)
{
	struct kp_occasion occasion = { .effort_left = KP_EFFORT_ALLOWED / 2 };
	struct kp_sampling *sampling;

	for (unsigned int i = 0; i < plan->nr_slots; i++) {
		kp_for_each_sampling(sampling, plan->slots[i])
			kp_throttle_follow_perf(plan->slots[i], sampling, &occasion, false);
	}
}

/* Members start to run here: what the counters counted until now is not theirs. */
static noinline void start_counters(struct kp_cpu *cpu, bool has_just_folded)
{
	bool has_sampler = false;

	/* A counter that the fold has just read need not be read again. */
	cpu->epoch += !has_just_folded;
	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		const struct kp_slot *slot = cpu->plan.slots[i];
		const struct kp_source *source = slot->family->sources;
		const struct kp_source *end = source + slot->nr_sources;

		do {
			const struct kp_counter *counter = READ_ONCE(source->counter), *sampler;

			if (!counter)
				continue;
			kp_counter_advance(counter, cpu->epoch, 0);
			sampler = READ_ONCE(source->sampler);
			if (unlikely(sampler)) {
				kp_counter_advance(sampler, cpu->epoch, KP_READ_SAMPLER);
				has_sampler = true;
			}
		} while (++source != end);
	}
	if (unlikely(has_sampler))
		look_for_throttling(&cpu->plan);
}

static noinline void start_resources(struct kp_cpu *cpu, const struct task_struct *task)
{
	if (cpu->plan.needs & KP_NEEDS_WAITS)
		kp_waits_end(cpu, cpu->member);
	if (cpu->plan.needs & KP_NEEDS_USAGE)
		kp_usages_restart(cpu, task);
}

/*
 * Programming a timer is dear, so it stays armed over switches. Members cannot use more time than
 * passes, so it may then fire early but never late.
 */
static __always_inline void follow_plan(struct kp_cpu *cpu, struct kp_member *member,
					const struct kp_membership *membership,
					const struct task_struct *task, bool has_just_folded)
{
	u64 due;

	WRITE_ONCE(cpu->member, member);
	/* Pairs with runs_member(), as in kp_fold_and_stop(). */
	smp_store_release(&cpu->membership, membership);

	if (cpu->plan.needs & (KP_NEEDS_USAGE | KP_NEEDS_WAITS))
		start_resources(cpu, task);
	if (cpu->plan.needs & KP_NEEDS_COUNTERS)
		start_counters(cpu, has_just_folded);
	due = kp_timer_next_due(cpu);
	if (unlikely(due < cpu->timer_due))
		kp_timer_arm(cpu, due);
}

static __always_inline void start_counting(struct kp_cpu *cpu, struct kp_member *member,
					   const struct task_struct *task, bool has_just_folded)
{
	const struct kp_membership *membership = kp_membership_of(member);

	if (unlikely(!kp_has_plan_for(cpu, membership)))
		kp_make_plan(cpu, membership);
	follow_plan(cpu, member, membership, task, has_just_folded);
}

/* What the caller has looked up so far may have changed without an interrupt. It must look again. */
static void get_involved(struct kp_cpu *cpu)
{
	/* Pairs with kp_cpus_refresh(): it sees the mark, or we see its change. */
	smp_store_mb(cpu->is_involved, true);
}

/* What a CPU has as its member while it counts the end of an exit. It has no task and no family. */
static struct kp_member stand_in = { .membership = RCU_INITIALIZER(&kp_no_families) };

/*
 * A task stays in its cgroup until its last switch, and on some kernels frees its memory only after
 * the exit probe. So for the cgroup's families, count on until the next switch. With interrupts
 * off, for an exiting task that is no member. @had is what it was until just now, or NULL.
 */
noinline void kp_count_end_of_exit(const struct task_struct *task, const struct kp_membership *had)
{
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	if (!kp_has_takers_of_exit(task, had))
		return;
	get_involved(cpu);
	kp_fold_and_stop();
	kp_put_off_start(cpu, local_clock());
	kp_make_exit_plan(cpu, task, had);
	follow_plan(cpu, &stand_in, &kp_no_families, task, false);
}

/* As perf does, count a migration when the task next runs, and several in a row as one. */
static __always_inline void count_migration(struct kp_cpu *cpu, struct kp_member *member,
					    const struct task_struct *task)
{
	if (unlikely(member->nr_migrations != (u32)task->se.nr_migrations)) {
		member->nr_migrations = task->se.nr_migrations;
		cpu->tallies[KP_TALLY_MIGRATIONS] += !kp_is_exiting(task);
	}
}

/* @needs are the plan's. Where they are known to be none, the code for them drops out. */
static __always_inline void count_switch(struct kp_cpu *cpu, struct task_struct *prev,
					 struct task_struct *next, unsigned int needs)
{
	if (kp_is_exiting(prev))
		return;
	cpu->tallies[KP_TALLY_SWITCHES]++;
#ifdef CONFIG_CGROUP_PERF
	if (unlikely(needs & KP_NEEDS_CGROUP_SWITCHES) &&
	    task_css_check(prev, perf_event_cgrp_id, true) !=
		    task_css_check(next, perf_event_cgrp_id, true))
		cpu->tallies[KP_TALLY_CGROUP_SWITCHES]++;
#endif
}

static noinline void switch_in(struct kp_cpu *cpu, struct kp_member *member,
			       struct task_struct *next)
{
	if (unlikely(!cpu->is_involved)) {
		get_involved(cpu);
		member = kp_table_find(next);
		if (!member)
			return;
	}
	cpu->counted_until = local_clock();
	start_counting(cpu, member, next, false);
	count_migration(cpu, member, next);
}

static __always_inline void bring_time_up_to_date(struct kp_cpu *cpu)
{
	if (kp_has_time_to_tally(cpu))
		kp_tally_time(cpu);
	else
		cpu->counted_until = local_clock();
}

static noinline void switch_across(struct kp_cpu *cpu, struct kp_member *member,
				   struct task_struct *next)
{
	bring_time_up_to_date(cpu);
	kp_fold_tallies(cpu);
	start_counting(cpu, member, next, true);
	count_migration(cpu, member, next);
}

static __always_inline void switch_inside(struct kp_cpu *cpu, struct kp_member *member,
					  struct task_struct *next)
{
	const bool was_paused = !cpu->member;

	WRITE_ONCE(cpu->member, member);
	count_migration(cpu, member, next);
	if (was_paused)
		kp_resume(cpu);
}

static noinline void switch_inside_with_resources(struct kp_cpu *cpu, struct kp_member *member,
						  struct task_struct *next)
{
	bring_time_up_to_date(cpu);
	if (cpu->plan.needs & KP_NEEDS_USAGE)
		kp_usages_pass_on(cpu, next);
	WRITE_ONCE(cpu->member, member);
	count_migration(cpu, member, next);
	if (cpu->plan.needs & KP_NEEDS_WAITS)
		kp_waits_end(cpu, member);
}

static noinline void switch_from_member(struct kp_cpu *cpu, struct task_struct *prev,
					struct task_struct *next, struct kp_member *member)
{
	count_switch(cpu, prev, next, cpu->plan.needs);
	if (!kp_has_plan_for(cpu, kp_membership_of(member)) ||
	    cpu->plan.needs & KP_NEEDS_OWN_COUNTS)
		switch_across(cpu, member, next);
	else if (cpu->plan.needs & KP_NEEDS_EACH_SWITCH)
		switch_inside_with_resources(cpu, member, next);
	else
		switch_inside(cpu, member, next);
}

/* The most common switch by far: between members of the same families, which only want tallies. */
static __always_inline bool is_plain_switch(const struct kp_cpu *cpu,
					    const struct kp_member *member)
{
	return cpu->membership == kp_membership_of(member) && kp_is_plan_current(cpu) &&
	       !(cpu->plan.needs & (KP_NEEDS_EACH_SWITCH | KP_NEEDS_CGROUP_SWITCHES));
}

static __always_inline void follow_switch(struct task_struct *prev, struct task_struct *next)
{
	struct kp_member *member = kp_table_find(next);
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	if (!member) {
		if (!cpu->membership)
			return;
		count_switch(cpu, prev, next, cpu->plan.needs);
		kp_fold_and_stop();
	} else if (likely(is_plain_switch(cpu, member))) {
		count_switch(cpu, prev, next, 0);
		switch_inside(cpu, member, next);
	} else if (cpu->membership) {
		switch_from_member(cpu, prev, next, member);
	} else {
		switch_in(cpu, member, next);
	}
}

/*
 * @next may have changed cgroup. Settling it takes memory, so an interrupt does that as soon as the
 * switch is over. The lock keeps the worker for moves off a task that is about to run.
 */
static void look_for_move(struct task_struct *next)
{
	struct kp_placement placement = { .judged = kp_unless_in_exec(next) };
	const struct kp_bucket *bucket = kp_bucket_of(next);
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);
	const struct kp_membership *membership;

	raw_spin_lock(kp_bucket_lock(bucket));
	WRITE_ONCE(cpu->incoming, next);
	membership = kp_membership_of(kp_bucket_find(bucket, next));
	raw_spin_unlock(kp_bucket_lock(bucket));
	if (!(next->flags & (PF_KTHREAD | PF_EXITING))) {
		placement.cgroup = kp_cgroup_of(next);
		if (kp_is_misplaced(&placement, membership))
			irq_work_queue(&cpu->after_switch);
	}
}

static noinline void switch_among_cgroups(struct task_struct *prev, struct task_struct *next)
{
	if (kp_has_unsettled_moves())
		look_for_move(next);
	follow_switch(prev, next);
	if (kp_is_exiting(next) && !__this_cpu_read(kp_cpus.member))
		kp_count_end_of_exit(next, NULL);
}

static __always_inline void handle_switch(struct task_struct *prev, struct task_struct *next)
{
	if (static_branch_unlikely(&kp_follows_moves) &&
	    (kp_has_unsettled_moves() || kp_is_exiting(next)))
		switch_among_cgroups(prev, next);
	else
		follow_switch(prev, next);
}

/* Any way through the switch reads the clock, so the wait begins just where the member's time ends. */
static noinline void switch_from_waiter(struct task_struct *prev, struct task_struct *next,
					unsigned int state)
{
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);
	const struct kp_member *member = cpu->member;

	/* With a signal pending it stays runnable, and some kernels then pass its earlier state. */
	if (task_is_running(prev))
		state = TASK_RUNNING;
	WRITE_ONCE(cpu->is_beginning_wait, true);
	cpu->start_delay = 0;
	handle_switch(prev, next);
	kp_waits_begin(member, kp_wait_kind_of(prev, state), cpu->counted_until - cpu->start_delay);
	/* Pairs with runs_member(): a reader that passes this CPU over finds the wait. */
	smp_store_release(&cpu->is_beginning_wait, false);
}

void kp_on_switch(void *data, bool preempt, KP_SWITCH_PARAMETERS(prev, next))
{
	if (static_branch_unlikely(&kp_follows_waits) && __this_cpu_read(kp_cpus.member) &&
	    __this_cpu_read(kp_cpus.plan.needs) & KP_NEEDS_WAITS)
		switch_from_waiter(prev, next, preempt ? TASK_RUNNING : kp_state_at_switch(prev));
	else
		handle_switch(prev, next);
}

/* With interrupts off: fold by the old plan, and look the running task up again. */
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
	if (!member && kp_has_cgroup_targets() && kp_is_exiting(current))
		kp_count_end_of_exit(current, NULL);
}
