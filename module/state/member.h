/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_MEMBER_H
#define KP_MEMBER_H

#include <linux/sched.h>

#include "base/pool.h"
#include "state/account.h"
#include "state/membership.h"

/*
 * A task that is in some family. It holds no reference: the exit probe removes it before the task
 * can go. Changed under its bucket's lock, and reused without a grace period.
 */
struct kp_member {
	struct kp_member *next; /* in its bucket */
	struct kp_spare *next_spare; /* where a pool links it, out of the way of lookups */
	struct task_struct *task; /* not its pid, which exec can change */
	struct kp_membership __rcu *membership;
	struct kp_account __rcu *accounts;
	u64 id;
	u32 nr_migrations; /* the task's, when it last ran */
	bool awaits_mapping; /* its exec has begun, and the hook for mappings has seen nothing of it */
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

static inline struct kp_membership *kp_membership_of(const struct kp_member *member)
{
	return member ? rcu_dereference_check(member->membership, rcu_read_lock_any_held()) : NULL;
}

/* With interrupts off, by the member itself or under its bucket's lock. */
static inline struct kp_account *kp_account_of(const struct kp_member *member,
					       const struct kp_family *family)
{
	struct kp_account *account = rcu_dereference_sched(member->accounts);

	while (account && account->family != family)
		account = rcu_dereference_sched(account->next);
	return account;
}

/* Likewise. Families that are closing are among them. */
#define kp_for_each_account(account, member)                                   \
	for ((account) = rcu_dereference_sched((member)->accounts); (account); \
	     (account) = rcu_dereference_sched((account)->next))

#endif /* KP_MEMBER_H */
