// SPDX-License-Identifier: GPL-2.0
/*
 * A view's counts: the family's totals, less what they were while the view was not counting. So a
 * fold knows nothing of views. Exact counts need the cohort's lock; a sample takes none, even in an NMI.
 */
#include "base/compat.h"
#include "backend/counts.h"
#include "state/slot.h"

/* After this many, folds come so fast that a copy across one of them is off by next to nothing. */
#define MAX_SUM_TRIES 16

#define for_each_event_in(event, events)                                                     \
	for (u64 events_left = (events); events_left && ((event) = __ffs64(events_left), 1); \
	     events_left &= events_left - 1)

static struct kp_counts load_counts(const struct kp_family *family, struct kinperf_slot *totals,
				    unsigned int event)
{
	const u64 gap = READ_ONCE(kp_slot_gaps(totals, family->capacity.events)[event].time);
	const u64 time = READ_ONCE(totals->time_enabled);

	return (struct kp_counts){ READ_ONCE(kp_slot_values(totals)[event]), time,
				   time - min(time, gap) };
}

static void add_counts(struct kp_counts *sum, struct kp_counts part)
{
	sum->value += part.value;
	sum->time_enabled += part.time_enabled;
	sum->time_running += part.time_running;
}

/* A fold has interrupts off, so it is soon over. */
static u32 wait_for_fold(struct kinperf_slot *totals)
{
	/* Pairs with kp_slot_end_write(). */
	return smp_cond_load_acquire(&totals->sequence, !(VAL & 1));
}

static void copy_slot(struct kp_cohort *cohort, u64 events, unsigned int cpu)
{
	struct kinperf_slot *totals = kp_totals_on(cohort->family, cpu);
	unsigned int tries = 0, event;
	u32 sequence;

	do {
		sequence = wait_for_fold(totals);
		for_each_event_in(event, events)
			cohort->sums.on_one_cpu[event] = load_counts(cohort->family, totals, event);
		/* Pairs with kp_slot_begin_write(). */
		smp_rmb();
	} while (READ_ONCE(totals->sequence) != sequence && ++tries < MAX_SUM_TRIES);
}

static void sum_all_slots(struct kp_cohort *cohort, u64 events)
{
	unsigned int cpu, event;

	for_each_event_in(event, events)
		cohort->sums.on_any_cpu[event] = (struct kp_counts){};
	for_each_possible_cpu(cpu) {
		/* No member has run there. */
		if (!READ_ONCE(kp_totals_on(cohort->family, cpu)->time_enabled))
			continue;
		copy_slot(cohort, events, cpu);
		for_each_event_in(event, events)
			add_counts(&cohort->sums.on_any_cpu[event], cohort->sums.on_one_cpu[event]);
	}
	cohort->sums.events |= events;
}

/* As in perf, an event on one CPU is enabled for the members' time on all of them. */
static u64 time_on_any_cpu(const struct kp_family *family)
{
	unsigned int cpu;
	u64 time = 0;

	for_each_possible_cpu(cpu)
		time += READ_ONCE(kp_totals_on(family, cpu)->time_enabled);
	return time;
}

/* Adds up the slots for a group. The three functions below use the sums, until the next call. */
void kp_group_sum(struct kp_view *leader)
{
	struct kp_cohort *cohort = leader->cohort;
	const struct kp_view *view;
	u64 events = 0;

	kp_for_each_in_group(view, leader)
		events |= BIT_ULL(view->event);
	if (leader->cpu < 0) {
		if (events & ~cohort->sums.events)
			sum_all_slots(cohort, events);
		return;
	}
	copy_slot(cohort, events, leader->cpu);
	if (!cohort->sums.has_time)
		cohort->sums.time_enabled = time_on_any_cpu(cohort->family);
	cohort->sums.has_time = true;
}

static struct kp_counts summed_totals(const struct kp_view *view)
{
	const struct kp_cohort *cohort = view->cohort;
	struct kp_counts totals;

	if (view->cpu < 0)
		return cohort->sums.on_any_cpu[view->event];
	totals = cohort->sums.on_one_cpu[view->event];
	totals.time_enabled = cohort->sums.time_enabled;
	return totals;
}

/* Single loads, since an NMI cannot wait for the fold that it interrupted. */
static struct kp_counts loose_totals(const struct kp_view *view)
{
	const struct kp_family *family = view->cohort->family;
	struct kp_counts totals = {};
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct kp_counts part =
			load_counts(family, kp_totals_on(family, cpu), view->event);

		if (view->cpu < 0 || view->cpu == cpu)
			add_counts(&totals, part);
		else
			totals.time_enabled += part.time_enabled;
	}
	return totals;
}

/* Likewise, but much cheaper. The times are not set. */
static struct kp_counts loose_value(const struct kp_view *view)
{
	const struct kp_family *family = view->cohort->family;
	const struct kinperf_mapping *layout = family->mapping.layout;
	const void *value = kp_slot_values(kp_totals_on(family, max(view->cpu, 0))) + view->event;
	u64 total = 0;

	for (unsigned int left = view->cpu < 0 ? layout->nr_cpus : 1; left; left--) {
		total += READ_ONCE(*(const u64 *)value);
		value += layout->slot_stride;
	}
	return (struct kp_counts){ total };
}

static struct kp_counts load_stored(const struct kp_counts *stored)
{
	return (struct kp_counts){ READ_ONCE(stored->value), READ_ONCE(stored->time_enabled),
				   READ_ONCE(stored->time_running) };
}

static void store_counts(struct kp_counts *stored, struct kp_counts counts)
{
	WRITE_ONCE(stored->value, counts.value);
	WRITE_ONCE(stored->time_enabled, counts.time_enabled);
	WRITE_ONCE(stored->time_running, counts.time_running);
}

static __always_inline struct kp_counts counts_of(
	const struct kp_view *view, struct kp_counts (*totals_of)(const struct kp_view *))
{
	struct kp_counts counts;

	/* Pairs with kp_view_set_counting(). */
	if (!smp_load_acquire(&view->is_counting))
		return load_stored(&view->frozen);
	counts = load_stored(&view->offsets);
	/* Pairs with kp_view_reset(): the totals are no older than those that the offset was made of. */
	smp_rmb();
	add_counts(&counts, totals_of(view));
	/* On one CPU, the two are not read at the same moment. */
	counts.time_running = min(counts.time_running, counts.time_enabled);
	return counts;
}

struct kp_counts kp_view_counts(const struct kp_view *view)
{
	return counts_of(view, summed_totals);
}

void kp_view_set_counting(struct kp_view *view, bool is_counting)
{
	const struct kp_counts counts = kp_view_counts(view), totals = summed_totals(view);

	if (is_counting)
		store_counts(&view->offsets,
			     (struct kp_counts){ counts.value - totals.value,
						 counts.time_enabled - totals.time_enabled,
						 counts.time_running - totals.time_running });
	else
		store_counts(&view->frozen, counts);
	/* Pairs with counts_of(). */
	smp_store_release(&view->is_counting, is_counting);
}

/* As in perf, the times go on. */
void kp_view_reset(struct kp_view *view)
{
	WRITE_ONCE(view->frozen.value, 0);
	/* Pairs with counts_of(). */
	smp_store_release(&view->offsets.value, -summed_totals(view).value);
}

/* Under the cohort's lock, or with interrupts off. */
struct kp_readout kp_readout_of(struct kp_view *view, bool is_summed)
{
	struct kp_readout readout = { view, view, 1, is_summed };

	if (!(view->attr.read_format & PERF_FORMAT_GROUP))
		return readout;
	readout.first = kp_leader_of(view);
	readout.nr_views = kp_group_size(view);
	return readout;
}

static void put_both_times(struct kp_cursor *cursor, u64 format, const struct kp_counts *counts)
{
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		kp_put_word(cursor, counts->time_enabled);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		kp_put_word(cursor, counts->time_running);
}

/* A sample has zeros for a sibling that is closed while it is written. */
void kp_put_readout(struct kp_cursor *cursor, const struct kp_readout *readout)
{
	const u64 format = readout->view->attr.read_format;
	const struct kp_view *view = readout->first;

	if (format & PERF_FORMAT_GROUP)
		kp_put_word(cursor, readout->nr_views);
	for (unsigned int i = 0; i < readout->nr_views; i++) {
		struct kp_counts counts = {};

		if (view && cursor->words && readout->is_summed)
			counts = kp_view_counts(view);
		else if (view && cursor->words)
			counts = i ? counts_of(view, loose_value) : counts_of(view, loose_totals);
		if (format & PERF_FORMAT_GROUP && !i)
			put_both_times(cursor, format, &counts);
		kp_put_word(cursor, counts.value);
		if (!(format & PERF_FORMAT_GROUP))
			put_both_times(cursor, format, &counts);
		if (format & PERF_FORMAT_ID)
			kp_put_word(cursor, view ? view->id : 0);
		if (format & PERF_FORMAT_LOST)
			kp_put_word(cursor, view ? atomic64_read(&view->lost) : 0);
		view = view ? kp_view_dereference(view, next_in_group) : NULL;
	}
}
