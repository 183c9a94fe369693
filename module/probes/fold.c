// SPDX-License-Identifier: GPL-2.0
/*
 * Folds: a CPU moves what it has counted for members into their families' slots.
 *
 * A fold runs with interrupts off, which also holds off RCU. In the switch probe it has the
 * run-queue lock too, so nothing that it reaches may wake, allocate or print.
 */
#include <linux/math64.h>

#include "probes/fold.h"
#include "probes/gap.h"
#include "probes/usage.h"
#include "state/counter.h"
#include "state/member.h"

/* The members' share of a stopwatch's cycles is a fraction of this. */
#define CYCLES_SHIFT 24
/* More than any CPU counts in the longest publish interval, so the counter must have jumped. */
#define TOO_MANY_CYCLES BIT_ULL(64 - CYCLES_SHIFT)

/* Returns the reading's cause. A growing family can drop a source's counters at any moment. */
static __always_inline u32 read_counter(struct kp_reading *reading, const struct kp_source *source,
					u64 epoch)
{
	const struct kp_counter *counter = READ_ONCE(source->counter), *sampler;
	const struct kp_counter_cpu *state;
	u32 cause;

	if (!counter)
		return 0;
	state = kp_counter_advance(counter, epoch, KP_READ_ENDS_STRETCH);
	cause = state->cause;
	sampler = READ_ONCE(source->sampler);
	if (unlikely(sampler)) {
		const unsigned int purpose = KP_READ_ENDS_STRETCH | KP_READ_SAMPLER;

		cause = kp_counter_advance(sampler, epoch, purpose)->cause ?: cause;
	}
	reading->counter_delta = likely(!cause) ? state->delta : 0;
	reading->cause = cause;
	return cause;
}

/*
 * If a counter stopped somewhere in this stretch, all of it is a gap and its count is dropped, so
 * that a value always belongs to its time running. Returns whether there was one.
 */
static bool take_counter_deltas(struct kp_slot *slot, u64 time, u64 epoch)
{
	const struct kp_source *source = slot->family->sources;
	const struct kp_source *end = source + slot->nr_sources;
	struct kp_reading *reading = slot->readings;
	u32 causes = 0;

	do {
		causes |= read_counter(reading++, source, epoch);
	} while (++source != end);
	if (unlikely(causes))
		kp_note_gaps(slot, time, causes);
	return causes;
}

static void credit_member(const struct kp_slot *slot, const struct kp_member *member, u64 time,
			  bool has_gaps)
{
	struct kp_account *account = kp_account_of(member, slot->family);
	u64 time_before;

	/* Gone only if the family is closing. */
	if (unlikely(!account))
		return;
	time_before = account->time_enabled;
	WRITE_ONCE(account->time_enabled, time_before | KP_ACCOUNT_FOLDING);
	/* Pairs with the second look in kp_account_read(). */
	smp_wmb();
	kp_add_deltas(kp_own_counts(account), slot->own_deltas, slot->family->nr_sources);
	if (unlikely(has_gaps) && kp_shares_pmu(slot->family))
		kp_note_own_gaps(account, slot, time);
	/* Pairs with its first look. A clock that went back must not leave the mark set. */
	smp_store_release(&account->time_enabled, (time_before + time) & ~KP_ACCOUNT_FOLDING);
}

static void count_down_clocks(struct kp_slot *slot, u64 time)
{
	struct kp_sampling *sampling;

	kp_for_each_sampling(sampling, slot) {
		if (sampling->trigger == KP_TRIGGER_TIMER)
			sampling->countdown -= time;
	}
}

/* In place of kp_slot_add(), at a cost that does not grow with the system calls that are named. */
static noinline void add_all_but_syscalls(const struct kp_slot *slot, u64 time)
{
	const struct kp_event *event = slot->family->first_folded;
	u64 *values = kp_slot_values(slot->totals);

	WRITE_ONCE(slot->totals->time_enabled, slot->totals->time_enabled + time);
	for (const u64 *const *delta = slot->deltas; event; event = event->next_folded, delta++)
		WRITE_ONCE(values[event->index], values[event->index] + **delta);
}

void kp_slot_fold_fully(struct kp_slot *slot, const struct kp_cpu *cpu)
{
	const unsigned int needs = slot->family->needs;
	const u64 time = cpu->tallies[KP_TALLY_TIME];
	struct kinperf_slot *totals = slot->totals;
	bool has_gaps = false;

	if (needs & KP_NEEDS_USAGE && cpu->member)
		kp_usage_stop(slot, cpu);
	kp_slot_begin_write(totals);
	if (needs & KP_NEEDS_COUNTERS)
		has_gaps = take_counter_deltas(slot, time, cpu->epoch);
	if (unlikely(has_gaps) && slot->family->outlet)
		kp_add_unless_void(slot, time);
	else if (unlikely(needs & KP_NEEDS_SYSCALLS))
		add_all_but_syscalls(slot, time);
	else
		kp_slot_add(slot, totals, time);
	kp_slot_end_write(totals);

	if (needs & KP_NEEDS_OWN_COUNTS)
		credit_member(slot, cpu->member, time, has_gaps);
	if (needs & KP_NEEDS_TIMER_SAMPLES)
		count_down_clocks(slot, time);
}

noinline void kp_start_stopwatch(struct kp_cpu *cpu)
{
	cpu->counted_until = local_clock();
	cpu->stopwatch.start = get_cycles();
	cpu->stopwatch.run = -cpu->stopwatch.start;
	cpu->stopwatch.is_on = true;
}

/*
 * The cycles only divide the time that the clock gives. So their rate need not be known, and if they
 * make no sense, the worst is that the pauses are counted.
 */
noinline void kp_end_stopwatch(struct kp_cpu *cpu)
{
	const u64 cycles = get_cycles(), now = local_clock();
	const u64 run = cpu->stopwatch.run + (cpu->member ? cycles : 0);
	const u64 all = cycles - cpu->stopwatch.start;
	u64 time = now - cpu->counted_until;

	if (run < all && all < TOO_MANY_CYCLES)
		time = mul_u64_u32_shr(time, div64_u64(run << CYCLES_SHIFT, all), CYCLES_SHIFT);
	cpu->tallies[KP_TALLY_TIME] += time;
	cpu->counted_until = now;
	cpu->stopwatch.is_on = false;
}

/* Until the next switch, the running task counts as an outsider. */
noinline void kp_fold_and_stop(void)
{
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	lockdep_assert_irqs_disabled();
	if (kp_has_time_to_tally(cpu))
		kp_tally_time(cpu);
	else if (!cpu->membership)
		return;
	kp_fold_tallies(cpu);
	WRITE_ONCE(cpu->member, NULL);
	/* Pairs with runs_member(): whoever sees an outsider here sees the last fold too. */
	smp_store_release(&cpu->membership, NULL);
}

void kp_fold(void)
{
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	lockdep_assert_irqs_disabled();
	if (!cpu->member) {
		kp_fold_and_stop();
		return;
	}
	kp_tally_time(cpu);
	kp_fold_tallies(cpu);
	if (unlikely(cpu->plan.needs & KP_NEEDS_USAGE))
		kp_usages_restart(cpu, current);
}

/* As kp_pause(), for a CPU that runs no member, or whose plan needs more at each exit. */
noinline void kp_pause_fully(struct kp_cpu *cpu)
{
	if (!cpu->member || cpu->plan.needs & KP_NEEDS_PROMPT_FOLDS) {
		kp_fold_and_stop();
		return;
	}
	kp_tally_time(cpu);
	kp_usages_stop(cpu);
	WRITE_ONCE(cpu->member, NULL);
}
