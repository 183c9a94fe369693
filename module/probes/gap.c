// SPDX-License-Identifier: GPL-2.0
/*
 * Gaps: tells a family's readers of time and tasks that were not counted. Called with interrupts
 * off, perhaps under a run-queue lock.
 */
#include <linux/poll.h>

#include "probes/gap.h"
#include "probes/record.h"
#include "state/account.h"
#include "state/slot.h"
#include "state/status.h"

static void count_failure(struct kp_family *family)
{
	WRITE_ONCE(family->status->failures, family->status->failures + 1);
	kp_family_change_status(family, KINPERF_STATUS_FAILED, true);
}

/* The first time that members run on this CPU with @event uncounted, for this @cause. */
static noinline void note_new_cause(struct kp_family *family, unsigned int event, u32 cause)
{
	struct kinperf_event_status *status = kp_status_of_event(family, event);
	bool fails;

	raw_spin_lock(&family->lock);
	fails = cause & KINPERF_CAUSES_FAILED && status->failed_cpu < 0;
	WRITE_ONCE(status->causes, status->causes | cause);
	kp_family_change_status(family, KINPERF_STATUS_GAP, true);
	if (fails) {
		WRITE_ONCE(status->failed_cpu, smp_processor_id());
		kp_record_failure(family, event, cause);
		count_failure(family);
	}
	raw_spin_unlock(&family->lock);
	if (family->outlet && cause & KINPERF_CAUSES_FAILED)
		family->outlet->failure(family, event);
	if (fails)
		kp_notify(&family->notifier, EPOLLERR);
}

/* Another group may have had a turn with some of a group's counters. That does not count for it. */
static void keep_groups_together(const struct kp_slot *slot)
{
	const struct kp_source *sources = slot->family->sources;
	const unsigned int nr_sources = slot->family->nr_sources;
	struct kp_reading *readings = slot->readings;

	for (unsigned int i = 0; i < nr_sources; i++) {
		if (!sources[i].takes_turns)
			continue;
		if (sources[i].leader == i)
			readings[i].group_causes = 0;
		readings[sources[i].leader].group_causes |= readings[i].cause;
	}
	for (unsigned int i = 0; i < nr_sources; i++) {
		if (sources[i].takes_turns && !readings[i].cause &&
		    readings[sources[i].leader].group_causes & KINPERF_CAUSE_TURNS) {
			readings[i].cause = KINPERF_CAUSE_TURNS;
			readings[i].counter_delta = 0;
		}
	}
}

/*
 * In a growing family a group has one time running, as in perf. So what any of it missed, all of it
 * misses, its tallies too, unless nobody wants that event on this CPU. Each event has its own source.
 */
static void void_whole_groups(const struct kp_slot *slot)
{
	const struct kp_family *family = slot->family;
	struct kp_reading *readings = slot->readings;

	for (unsigned int i = 0; i < slot->nr_events; i++) {
		if (!READ_ONCE(family->sources[i].counter))
			readings[i].cause = 0;
		readings[i].group_causes = 0;
		if (readings[i].cause && family->outlet->is_wanted_here(family, i))
			readings[family->events[i].group].group_causes |= readings[i].cause;
	}
	for (unsigned int i = 0; i < slot->nr_events; i++)
		readings[i].cause |= readings[family->events[i].group].group_causes;
}

/* After kp_note_gaps(), in place of kp_slot_add(), for a growing family. */
noinline void kp_add_unless_void(const struct kp_slot *slot, u64 time)
{
	u64 *values = kp_slot_values(slot->totals);

	WRITE_ONCE(slot->totals->time_enabled, slot->totals->time_enabled + time);
	for (unsigned int i = 0; i < slot->nr_events; i++) {
		if (!slot->readings[i].cause)
			WRITE_ONCE(values[i], values[i] + *slot->deltas[i]);
	}
}

/* @turn_times may be NULL. */
static __always_inline void note_gap(const struct kp_slot *slot, const struct kp_event *event,
				     u64 time, u64 *turn_times)
{
	const u32 cause = slot->readings[event->source].cause;
	struct kinperf_gap *gap;

	if (!cause)
		return;
	gap = &kp_slot_gaps(slot->totals, slot->family->capacity.events)[event->index];
	if (unlikely(cause & ~gap->causes)) {
		note_new_cause(slot->family, event->index, cause);
		WRITE_ONCE(gap->causes, gap->causes | cause);
	}
	WRITE_ONCE(gap->time, gap->time + time);
	if (cause == KINPERF_CAUSE_TURNS && turn_times)
		WRITE_ONCE(turn_times[event->index], turn_times[event->index] + time);
}

/*
 * Within a write to @slot: the events whose readings have a cause were not counted for @time.
 * @causes has them all.
 */
noinline void kp_note_gaps(const struct kp_slot *slot, u64 time, u32 causes)
{
	const struct kp_family *family = slot->family;
	u64 *turn_times = NULL;

	if (family->outlet) {
		void_whole_groups(slot);
		for (unsigned int i = 0; i < slot->nr_events; i++)
			note_gap(slot, &family->events[i], time, NULL);
		return;
	}
	if (causes & KINPERF_CAUSE_TURNS && kp_shares_pmu(family)) {
		turn_times = kp_slot_turn_times(slot->totals, slot->nr_events);
		keep_groups_together(slot);
	}
	for (const struct kp_event *event = family->first_folded; event; event = event->next_folded)
		note_gap(slot, event, time, turn_times);
}

/* After kp_note_gaps(), for the member that ran, in a sharing family. */
noinline void kp_note_own_gaps(const struct kp_account *account, const struct kp_slot *slot,
			       u64 time)
{
	u64 *gaps = kp_own_gaps(account), *turn_times = kp_own_turn_times(account);

	for (unsigned int i = 0; i < slot->family->nr_sources; i++) {
		const u32 cause = slot->readings[i].cause;

		if (cause)
			WRITE_ONCE(gaps[i], gaps[i] + time);
		if (cause == KINPERF_CAUSE_TURNS)
			WRITE_ONCE(turn_times[i], turn_times[i] + time);
	}
}

void kp_note_lost_task(struct kp_family *family)
{
	bool is_first;

	raw_spin_lock(&family->lock);
	is_first = atomic64_inc_return(kp_status_field(family, lost_tasks)) == 1;
	if (is_first)
		kp_record_failure(family, -1, KINPERF_CAUSE_LOST_TASK);
	count_failure(family);
	raw_spin_unlock(&family->lock);
	if (family->outlet && is_first)
		family->outlet->failure(family, -1);
	kp_notify(&family->notifier, EPOLLERR);
}

/* For a family that records mappings. Nobody knows how many it has missed, so they count as one. */
void kp_note_missed_mapping(struct kp_family *family)
{
	raw_spin_lock(&family->lock);
	kp_family_change_status(family, KINPERF_STATUS_MISSED_MAPPINGS, true);
	raw_spin_unlock(&family->lock);
	kp_record_lost_mmap(family);
}
