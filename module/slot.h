/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SLOT_H
#define KP_SLOT_H

#include "family.h"
#include "ring.h"

struct kp_member;

/* One event on one CPU. */
struct kp_slot_event {
	const u64 *delta; /* what the next fold adds: a tally, or counter_delta */
	u64 counter_delta;
	s64 countdown; /* to the next sample */
	u64 family_total; /* as the last sample here saw it */
	u64 window_start;
	u32 window_samples;
	bool is_throttled;
};

/* One family on one CPU. Only that CPU writes it, with interrupts off or in an NMI. */
struct kp_slot {
	struct kinperf_slot *totals; /* in the mapping */
	struct kp_family *family;
	unsigned int nr_events;
	bool is_plain; /* a fold only adds tallies */
	bool is_sampling;
	struct kp_ring ring;
	struct kp_slot_event events[];
};

int kp_slots_alloc(struct kp_family *family, const struct kinperf_create *request);
void kp_slot_start_counters(struct kp_slot *slot, u64 epoch);
void kp_slot_fold_fully(struct kp_slot *slot, struct kp_member *member, u64 time, u64 epoch);
void kp_slots_sum(const struct kp_family *family, struct kinperf_totals *sum,
		  struct kinperf_total *scratch);

static inline u64 *kp_slot_values(struct kinperf_slot *totals)
{
	return (u64 *)(totals + 1);
}

/* A seqcount_t would do, but its layout is not ours to put in the ABI. */
static inline void kp_slot_begin_write(struct kinperf_slot *totals)
{
	WRITE_ONCE(totals->sequence, totals->sequence + 1);
	/* Pairs with the smp_rmb() of readers, in try_copy() and in user space. */
	smp_wmb();
}

static inline void kp_slot_end_write(struct kinperf_slot *totals)
{
	/* Pairs with the first load of readers. */
	smp_store_release(&totals->sequence, totals->sequence + 1);
}

static __always_inline void kp_slot_add_deltas(const struct kp_slot *slot, u64 *values)
{
	const struct kp_slot_event *event = slot->events;
	const u64 *end = values + slot->nr_events;

	do {
		WRITE_ONCE(*values, *values + *event++->delta);
	} while (++values != end);
}

/* Add what happened in the last @time nanoseconds, during which @member ran last. */
static __always_inline void kp_slot_fold(struct kp_slot *slot, struct kp_member *member, u64 time,
					 u64 epoch)
{
	struct kinperf_slot *totals = slot->totals;

	if (unlikely(!slot->is_plain)) {
		kp_slot_fold_fully(slot, member, time, epoch);
		return;
	}
	kp_slot_begin_write(totals);
	WRITE_ONCE(totals->time_enabled, totals->time_enabled + time);
	kp_slot_add_deltas(slot, kp_slot_values(totals));
	kp_slot_end_write(totals);
}

#endif /* KP_SLOT_H */
