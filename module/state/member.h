/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_MEMBER_H
#define KP_MEMBER_H

#include <linux/sched.h>

#include "base/pool.h"
#include "state/membership.h"

/* One member's own counts in one family. Only the CPU that runs the member writes them. */
struct kp_own_counts {
	struct kp_own_counts __rcu *next;
	struct kp_spare *next_spare; /* where a pool links it, out of the way of lookups */
	struct kp_family *family;
	u64 time_enabled;
	u64 values[]; /* one for each of the family's sources */
};

/*
 * A task that is in some family. It holds no reference: the exit probe removes it before the task
 * can go. Changed under its bucket's lock, and reused without a grace period.
 */
struct kp_member {
	struct kp_member *next; /* in its bucket */
	struct kp_spare *next_spare; /* where a pool links it, out of the way of lookups */
	struct task_struct *task; /* not its pid, which exec can change */
	struct kp_membership __rcu *membership;
	struct kp_own_counts __rcu *own_counts;
	u64 id;
	u32 nr_migrations; /* the task's, when it last ran */
};

int kp_members_init(void);
void kp_members_exit(void);
int kp_members_start(void);
void kp_members_stop(void);
void kp_members_drop_spares(void);

struct kp_member *kp_member_new(struct task_struct *task, struct kp_membership *membership);
void kp_member_free(struct kp_member *member);
int kp_member_alloc_sleeping(struct kp_member **member, struct kinperf_refusal *refusal);
void kp_member_free_sleeping(struct kp_member *member);
void kp_member_init(struct kp_member *member, const struct task_struct *task,
		    struct kp_membership *membership);

void kp_member_add_own_counts(struct kp_member *member, struct kp_family *family,
			      struct kp_own_counts *counts);
bool kp_own_counts_take(struct kp_own_counts **taken, const struct kp_membership *from,
			const struct kp_membership *to);
void kp_member_add_taken_counts(struct kp_member *member, struct kp_own_counts **taken);
void kp_member_unlink_dismissed_counts(struct kp_member *member, struct kp_spares *unlinked);
void kp_member_drop_own_counts(struct kp_member *member, const struct kp_family *family,
			       struct kp_own_counts **dropped);
void kp_own_counts_free(struct kp_own_counts *counts);

static inline struct kp_membership *kp_membership_of(const struct kp_member *member)
{
	return member ? rcu_dereference_check(member->membership, rcu_read_lock_any_held()) : NULL;
}

/* With interrupts off, by the member itself or under its bucket's lock. */
static inline struct kp_own_counts *kp_own_counts_of(const struct kp_member *member,
						     const struct kp_family *family)
{
	struct kp_own_counts *counts = rcu_dereference_sched(member->own_counts);

	while (counts && counts->family != family)
		counts = rcu_dereference_sched(counts->next);
	return counts;
}

#endif /* KP_MEMBER_H */
