/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ACCOUNT_H
#define KP_ACCOUNT_H

#include "state/family.h"

/* Where a member is in its waiting. Under the lock of the room that @cpu names. */
struct kp_wait {
	/* By the family's wait clock. It has had @first_kind from one to the other, then @kind. */
	s64 since;
	union {
		s64 woken;
		s64 ended; /* while the member runs: when its last wait did, or 0 */
	};
	unsigned int cpu;
	u8 first_kind, kind; /* enum kp_wait_kind */
};

/*
 * A member's place among those of its family that have the same address space. The first of them
 * holds the space for all. Under the lock of that space's bucket.
 */
struct kp_space {
	struct mm_struct *mm; /* only compared, since it may have been freed; NULL for none */
	const struct task_struct *task;
	struct list_head sharers;
	struct kp_account *next_holder; /* in the bucket */
	union {
		unsigned long pages; /* the holder's */
		bool is_borrowed; /* any other's: the space is its creator's */
	};
	unsigned long peak_pages; /* the holder's, or that of a space which it has lost */
};

/* How a member's time is divided between user and system. */
struct kp_modes {
	u32 guessed_time; /* since the last tick that met it */
	s32 system_debt; /* system time that guesses have left out, or put in */
	u32 system_share; /* at that tick */
	bool has_met_tick;
};

struct kp_resources {
	struct kp_wait wait;
	struct kp_space space;
	struct kp_modes modes;
};

/*
 * What one family keeps for one member: resources, own counts, or one after the other. Only the CPU
 * that runs the member writes it, apart from the wait, its times and the space.
 */
struct kp_account {
	struct kp_account __rcu *next;
	struct kp_spare *next_spare; /* where a pool links it, out of the way of lookups */
	struct kp_family *family;
	u64 time_enabled; /* also the sequence number of the folds into its own counts */
	struct kp_resources resources[]; /* one with KP_NEEDS_RESOURCES, otherwise none */
};

/* Set in time_enabled for the length of a fold, which has interrupts off and waits for nothing. */
#define KP_ACCOUNT_FOLDING BIT_ULL(63)

/* An event's own_count is an index here. The array begins with one count for each source. */
static inline u64 *kp_own_counts(const struct kp_account *account)
{
	return (void *)account + account->family->own_counts_offset;
}

/* Likewise, in a sharing family: the time for which each was not counted, and its turn time. */
static inline u64 *kp_own_gaps(const struct kp_account *account)
{
	return kp_own_counts(account) + account->family->nr_sources;
}

static inline u64 *kp_own_turn_times(const struct kp_account *account)
{
	return kp_own_gaps(account) + account->family->nr_sources;
}

#endif /* KP_ACCOUNT_H */
