// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU's timer, which folds once a publish interval and takes the samples of the clocks. It
 * runs in a hard interrupt, and the switch probe arms it.
 */
#include "base/compat.h"
#include "probes/fold.h"
#include "probes/timer.h"
#include "probes/vma_hook.h"

#define TIMER_MODE HRTIMER_MODE_REL_PINNED_HARD

noinline void kp_timer_arm(struct kp_cpu *cpu, u64 due)
{
	if (!cpu->plan.nr_slots)
		return;
	cpu->timer_due = due;
	hrtimer_start(&cpu->timer, due - cpu->counted_until, TIMER_MODE);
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
	if (!cpu->member || !cpu->plan.nr_slots) {
		cpu->timer_due = U64_MAX;
		kp_retire_if_idle(cpu);
		return HRTIMER_NORESTART;
	}

	if (static_branch_unlikely(&kp_hooks_by_kprobe))
		kp_vma_hook_check(&cpu->plan);
	if (cpu->plan.needs & KP_NEEDS_TIMER_SAMPLES)
		kp_trigger_clocks(cpu);
	cpu->timer_due = kp_timer_next_due(cpu);

	/* However much there is to sample, leave members at least as long as it took. */
	now = local_clock();
	delay = max3((s64)(cpu->timer_due - now), (s64)(now - cpu->counted_until),
		     (s64)KP_MIN_TIMER_DELAY);
	hrtimer_set_expires(timer, ktime_get() + delay);
	return HRTIMER_RESTART;
}

/* From process context, while @cpu runs no member. */
void kp_timer_cancel(unsigned int cpu)
{
	hrtimer_cancel(&per_cpu_ptr(&kp_cpus, cpu)->timer);
	WRITE_ONCE(per_cpu_ptr(&kp_cpus, cpu)->timer_due, U64_MAX);
}

void kp_timers_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct kp_cpu *state = per_cpu_ptr(&kp_cpus, cpu);

		hrtimer_setup(&state->timer, on_timer, CLOCK_MONOTONIC, TIMER_MODE);
		state->timer_due = U64_MAX;
	}
}
