/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SLOT_H
#define KP_SLOT_H

#include "state/family.h"
#include "state/ring.h"

/* One source on one CPU. */
struct kp_reading {
	u64 counter_delta; /* what the fold that is under way took from its counter */
	u32 cause; /* why that was dropped, or 0 */
	u32 group_causes; /* in a leader, during a fold: those of all its group */
	u64 family_total; /* as the last sample here saw it */
};

/* One sampled event on one CPU. */
struct kp_sampling {
	const struct kp_event *event;
	enum kp_trigger trigger; /* the event's, or none while an outlet wants no samples here */
	u64 period;
	s64 countdown; /* to the next sample */
	u64 window_start;
	u32 window_samples;
	bool is_throttled;
};

/* What members have used on one CPU since the last fold. */
struct kp_usage {
	/* While one runs, the bytes are short by those that it had when it started. */
	u64 deltas[KP_NR_FOLDED_RESOURCES];
	u64 utime, stime; /* that member's, when it started */
	s64 orphaned_debt; /* the system debts of members that have left */
};

/* A sharing family's place in one CPU's line for turns. Under kp_seats_lock. */
struct kp_hand {
	u64 seen_time; /* the slot's time enabled at the dealer's last look */
	unsigned long patience_end; /* in jiffies */
	unsigned int next_source; /* where its next turn begins */
	bool is_in_line;
};

/* One family on one CPU. But for the hand, only that CPU writes it, with interrupts off or in an NMI. */
struct kp_slot {
	struct kinperf_slot *totals; /* in the mapping */
	struct kp_family *family;
	unsigned int nr_events, nr_sources; /* the family's, as of this revision */
	int revision;
	bool is_plain; /* a fold only adds tallies */
	bool is_sampling;
	struct kp_reading *readings; /* one for each source */
	struct kp_sampling *samplings, *samplings_end;
	struct kp_usage *usage; /* NULL without KP_NEEDS_USAGE */
	struct kp_ring ring;
	struct kp_hand hand;
	const u64 **own_deltas; /* what a fold adds to own counts, for each source */
	const u64 *deltas[]; /* what it adds to the totals, for each event but system calls */
};

#define kp_for_each_sampling(sampling, slot) \
	for ((sampling) = (slot)->samplings; (sampling) != (slot)->samplings_end; (sampling)++)

int kp_slots_alloc(struct kp_family *family, const struct kinperf_create *request);
void kp_slot_catch_up(struct kp_slot *slot);

static inline struct kinperf_slot *kp_totals_on(const struct kp_family *family, unsigned int cpu)
{
	const struct kinperf_mapping *layout = family->mapping.layout;

	return kp_mapping_at(&family->mapping, layout->slot_offset + cpu * layout->slot_stride);
}

static inline u64 *kp_slot_values(struct kinperf_slot *totals)
{
	return (u64 *)(totals + 1);
}

/* @capacity is the family's, for events. */
static inline struct kinperf_gap *kp_slot_gaps(struct kinperf_slot *totals, unsigned int capacity)
{
	return (struct kinperf_gap *)(kp_slot_values(totals) + capacity);
}

/* Only a sharing family has them. */
static inline u64 *kp_slot_turn_times(struct kinperf_slot *totals, unsigned int capacity)
{
	return (u64 *)(kp_slot_gaps(totals, capacity) + capacity);
}

/* A seqcount_t would do, but its layout is not ours to put in the ABI. */
static inline void kp_slot_begin_write(struct kinperf_slot *totals)
{
	WRITE_ONCE(totals->sequence, totals->sequence + 1);
	/* Pairs with the smp_rmb() of readers, in read.c and in user space. */
	smp_wmb();
}

static inline void kp_slot_end_write(struct kinperf_slot *totals)
{
	/* Pairs with the first load of readers. */
	smp_store_release(&totals->sequence, totals->sequence + 1);
}

#endif /* KP_SLOT_H */
