/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_FOLD_H
#define KP_FOLD_H

#include <linux/sched/clock.h>
#include <linux/timex.h>

#include "state/cpu.h"
#include "state/slot.h"

/* All of these are for this CPU, with interrupts off. */
void kp_fold(void);
void kp_fold_and_stop(void);
void kp_pause_fully(struct kp_cpu *cpu);
void kp_slot_fold_fully(struct kp_slot *slot, const struct kp_cpu *cpu);
void kp_start_stopwatch(struct kp_cpu *cpu);
void kp_end_stopwatch(struct kp_cpu *cpu);

/* Otherwise members have not run since counted_until. */
static __always_inline bool kp_has_time_to_tally(const struct kp_cpu *cpu)
{
	return likely(cpu->member) || cpu->stopwatch.is_on;
}

static __always_inline void kp_tally_time(struct kp_cpu *cpu)
{
	u64 now;

	if (unlikely(cpu->stopwatch.is_on)) {
		kp_end_stopwatch(cpu);
		return;
	}
	now = local_clock();
	cpu->tallies[KP_TALLY_TIME] += now - cpu->counted_until;
	cpu->counted_until = now;
}

/* @count is never 0. Counting down saves an instruction in the module's hottest loop. */
static __always_inline void kp_add_deltas(u64 *values, const u64 *const *deltas, size_t count)
{
	do {
		WRITE_ONCE(values[count - 1], values[count - 1] + *deltas[count - 1]);
	} while (--count);
}

static __always_inline void kp_slot_add(const struct kp_slot *slot, struct kinperf_slot *totals,
					u64 time)
{
	WRITE_ONCE(totals->time_enabled, totals->time_enabled + time);
	kp_add_deltas(kp_slot_values(totals), slot->deltas, slot->nr_events);
}

/* Moves the tallies, and what the counters have counted, into the slots of the plan. */
static __always_inline void kp_fold_tallies(struct kp_cpu *cpu)
{
	const u64 time = cpu->tallies[KP_TALLY_TIME];

	cpu->tallies[KP_TALLY_FAULTS] =
		cpu->tallies[KP_TALLY_USER_FAULTS] + cpu->tallies[KP_TALLY_KERNEL_FAULTS];
	cpu->epoch++;
	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		struct kp_slot *slot = cpu->plan.slots[i];
		struct kinperf_slot *totals = slot->totals;

		if (unlikely(!slot->is_plain)) {
			kp_slot_fold_fully(slot, cpu);
			continue;
		}
		kp_slot_begin_write(totals);
		kp_slot_add(slot, totals, time);
		kp_slot_end_write(totals);
	}

	cpu->tallies[KP_TALLY_SWITCHES] = 0;
	cpu->tallies[KP_TALLY_MIGRATIONS] = 0;
	cpu->tallies[KP_TALLY_CGROUP_SWITCHES] = 0;
	cpu->tallies[KP_TALLY_USER_FAULTS] = 0;
	cpu->tallies[KP_TALLY_KERNEL_FAULTS] = 0;
	cpu->tallies[KP_TALLY_TIME] = 0;
}

/*
 * Counts nothing more for the running task, which is exiting. The next one is often a member too,
 * so plain tallies wait for the next fold. Readers and the timer find them as if it still ran.
 */
static __always_inline void kp_pause(void)
{
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	if (unlikely(!cpu->member || cpu->plan.needs & KP_NEEDS_FULL_PAUSES)) {
		kp_pause_fully(cpu);
		return;
	}
	if (cpu->stopwatch.is_on)
		cpu->stopwatch.run += get_cycles();
	else
		kp_tally_time(cpu);
	WRITE_ONCE(cpu->member, NULL);
}

/* A member follows a pause, with no fold in between. */
static __always_inline void kp_resume(struct kp_cpu *cpu)
{
	if (cpu->stopwatch.is_on)
		cpu->stopwatch.run -= get_cycles();
	else
		kp_start_stopwatch(cpu);
}

#endif /* KP_FOLD_H */
