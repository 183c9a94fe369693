/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_MEMBER_H
#define KP_MEMBER_H

#include <linux/rculist_nulls.h>
#include <linux/sched.h>

#include "membership.h"
#include "pool.h"

/* One member's own counts in one family. Only the CPU that runs the member writes them. */
struct kp_own_counts {
	struct kp_own_counts __rcu *next;
	struct kp_family *family;
	u64 time_enabled;
	u64 values[];
};

/*
 * A task that is in some family. It holds no reference: the exit probe removes it before the task
 * can go. Changed under its bucket's lock, and reused without a grace period.
 */
struct kp_member {
	struct hlist_nulls_node link;
	struct task_struct *task; /* not its pid, which exec can change */
	struct kp_membership __rcu *membership;
	struct kp_own_counts __rcu *own_counts;
	u64 id;
	u32 nr_migrations; /* the task's, when it last ran */
};

/* Exists while any family does. */
struct kp_member_table {
	struct hlist_nulls_head *buckets;
	struct kp_bucket_lock *locks;
	u64 multiplier; /* secret, since MEMBERS shows bucket numbers */
	unsigned int shift;
	unsigned int nr_buckets;
};

#define KP_NR_BUCKET_LOCKS 1024

struct kp_bucket_lock {
	raw_spinlock_t lock;
};

extern struct kp_member_table kp_members;

int kp_members_init(void);
void kp_members_exit(void);
int kp_members_start(void);
void kp_members_stop(void);

struct kp_member *kp_member_new(struct task_struct *task, struct kp_membership *membership);
void kp_member_free(struct kp_member *member);
void kp_member_drop_own_counts(struct kp_member *member, const struct kp_family *family,
			       struct kp_own_counts **dropped);
void kp_own_counts_free(struct kp_own_counts *counts);
int kp_member_adopt(struct kp_family *family, struct task_struct *task,
		    struct kinperf_refusal *refusal);
void kp_members_dismiss(struct kp_family *family);

static inline unsigned long kp_bucket_of(const struct task_struct *task)
{
	return (unsigned long)task * kp_members.multiplier >> kp_members.shift;
}

static inline raw_spinlock_t *kp_bucket_lock(unsigned long bucket)
{
	return &kp_members.locks[bucket % KP_NR_BUCKET_LOCKS].lock;
}

/*
 * Under RCU or with interrupts off. The result stays @task's while the bucket is locked, or while
 * @task cannot exit.
 */
static __always_inline struct kp_member *kp_member_find_in(unsigned long bucket,
							   const struct task_struct *task)
{
	struct hlist_nulls_node *node;
	struct kp_member *member;

	/* A member that was reused under us leads to the end of another bucket. */
	do {
		hlist_nulls_for_each_entry_rcu(member, node, &kp_members.buckets[bucket], link) {
			/* Pairs with kp_member_insert(). */
			if (smp_load_acquire(&member->task) == task)
				return member;
		}
	} while (unlikely(get_nulls_value(node) != bucket));
	return NULL;
}

static __always_inline struct kp_member *kp_member_find(const struct task_struct *task)
{
	return kp_member_find_in(kp_bucket_of(task), task);
}

static inline void kp_member_insert(struct kp_member *member, struct task_struct *task,
				    unsigned long bucket)
{
	lockdep_assert_held(kp_bucket_lock(bucket));
	/* Pairs with kp_member_find_in(), which can reach a reused member from its old place. */
	smp_store_release(&member->task, task);
	hlist_nulls_add_head_rcu(&member->link, &kp_members.buckets[bucket]);
}

static inline void kp_member_remove(struct kp_member *member)
{
	hlist_nulls_del_rcu(&member->link);
	WRITE_ONCE(member->task, NULL);
}

static inline struct kp_membership *kp_membership_of(const struct kp_member *member)
{
	return member ? rcu_dereference_check(member->membership, rcu_read_lock_any_held()) : NULL;
}

/* With interrupts off, by the member itself or under its bucket's lock. */
static inline struct kp_own_counts *kp_own_counts_of(const struct kp_member *member,
						     const struct kp_family *family)
{
	struct kp_own_counts *counts = rcu_dereference_sched(member->own_counts);

	while (counts && READ_ONCE(counts->family) != family)
		counts = rcu_dereference_sched(counts->next);
	return counts;
}

#endif /* KP_MEMBER_H */
