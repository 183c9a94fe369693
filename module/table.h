/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_TABLE_H
#define KP_TABLE_H

#include <linux/spinlock.h>

#include "member.h"

#define KP_NR_BUCKET_LOCKS 1024

/*
 * A chain of members, which ends in the bucket's own mark. Lookups and insertions take no lock.
 * Whoever removes or changes a member holds the bucket's.
 */
struct kp_bucket {
	struct kp_member *first;
};

/* From a task to its member. Exists while any family does. */
struct kp_table {
	struct kp_bucket *buckets;
	u64 multiplier; /* secret, since MEMBERS shows bucket numbers */
	unsigned int shift;
	unsigned int nr_buckets;
};

extern struct kp_table kp_table;
extern raw_spinlock_t kp_bucket_locks[KP_NR_BUCKET_LOCKS];

int kp_table_start(void);
void kp_table_stop(void);

static inline struct kp_bucket *kp_bucket_of(const struct task_struct *task)
{
	return &kp_table.buckets[(unsigned long)task * kp_table.multiplier >> kp_table.shift];
}

static inline raw_spinlock_t *kp_bucket_lock(const struct kp_bucket *bucket)
{
	return &kp_bucket_locks[(unsigned long)bucket / sizeof(*bucket) % KP_NR_BUCKET_LOCKS];
}

static inline struct kp_member *kp_end_mark(const struct kp_bucket *bucket)
{
	return (void *)bucket + 1;
}

static inline bool kp_is_end_mark(const struct kp_member *link)
{
	return (unsigned long)link & 1;
}

static inline bool kp_bucket_is_empty(const struct kp_bucket *bucket)
{
	return kp_is_end_mark(READ_ONCE(bucket->first));
}

/* Each load depends on the one before, which pairs with kp_table_insert(). */
#define kp_for_each_member(member, bucket)                                   \
	for ((member) = READ_ONCE((bucket)->first); !kp_is_end_mark(member); \
	     (member) = READ_ONCE((member)->next))

/*
 * Under RCU or with interrupts off. The result stays @task's while the bucket is locked, or while
 * @task cannot exit.
 */
static __always_inline struct kp_member *kp_bucket_find(const struct kp_bucket *bucket,
							const struct task_struct *task)
{
	struct kp_member *member;

	/* A member that was reused under us leads to the end of another bucket. */
	do {
		kp_for_each_member(member, bucket) {
			/* Pairs with kp_table_insert(). */
			if (likely(smp_load_acquire(&member->task) == task))
				return member;
		}
	} while (unlikely(member != kp_end_mark(bucket)));
	return NULL;
}

static __always_inline struct kp_member *kp_table_find(const struct task_struct *task)
{
	return kp_bucket_find(kp_bucket_of(task), task);
}

/* The caller knows that @task is not in the table, and that nobody else is inserting it. */
static __always_inline void kp_table_insert(struct kp_member *member, struct task_struct *task)
{
	struct kp_bucket *bucket = kp_bucket_of(task);
	struct kp_member *first = READ_ONCE(bucket->first);

	/* Pairs with kp_bucket_find(), which can reach a reused member from its old place. */
	smp_store_release(&member->task, task);
	do {
		/* Such a lookup goes on to @first, so it must see what the insertion of that did. */
		smp_store_release(&member->next, first);
	} while (unlikely(!try_cmpxchg(&bucket->first, &first, member)));
}

/* Keeps member->next, for lookups that are on their way through. */
static __always_inline void kp_bucket_remove(struct kp_bucket *bucket, struct kp_member *member)
{
	struct kp_member *before = member;

	lockdep_assert_held(kp_bucket_lock(bucket));
	/* Insertions change only the bucket's own link, so the others need no atomic operation. */
	if (unlikely(!try_cmpxchg(&bucket->first, &before, member->next))) {
		while (before->next != member)
			before = before->next;
		/* Pairs with kp_for_each_member(). */
		smp_store_release(&before->next, member->next);
	}
	WRITE_ONCE(member->task, NULL);
}

#endif /* KP_TABLE_H */
