/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_TABLE_H
#define KP_TABLE_H

#include <linux/spinlock.h>

#include "state/member.h"

#define KP_NR_BUCKET_LOCKS 1024

/*
 * A chain of members, which ends in the bucket's own mark. Lookups take no lock, nor does a birth
 * that finds the bucket empty. Whoever else adds, changes or removes a member holds the bucket's.
 */
struct kp_bucket {
	struct kp_member *first;
};

/* From a task to its member. Exists while the task probes are registered. */
struct kp_table {
	struct kp_bucket *buckets;
	u64 multiplier; /* secret, since MEMBERS shows bucket numbers */
	unsigned int shift;
	unsigned int nr_buckets;
};

extern struct kp_table kp_table;
extern raw_spinlock_t kp_bucket_locks[KP_NR_BUCKET_LOCKS];

unsigned int kp_buckets_for_machine(void);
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

/* Each load depends on the one before, which pairs with kp_bucket_push(). */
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
			/* Pairs with kp_member_set_task(). */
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

static __always_inline void kp_member_set_task(struct kp_member *member, struct task_struct *task)
{
	/* Pairs with kp_bucket_find(), which can reach a reused member from its old place. */
	smp_store_release(&member->task, task);
}

/* Under the bucket's lock: its member of @family with the lowest id above @last_id, or NULL. */
static inline const struct kp_member *kp_bucket_next(const struct kp_bucket *bucket,
						     const struct kp_family *family, u64 last_id)
{
	const struct kp_member *member, *next = NULL;

	kp_for_each_member(member, bucket) {
		if (member->id > last_id && (!next || member->id < next->id) &&
		    kp_membership_has(kp_membership_of(member), family))
			next = member;
	}
	return next;
}

/* Fails if the bucket no longer begins with @first. */
static __always_inline bool kp_bucket_push(struct kp_bucket *bucket, struct kp_member *first,
					   struct kp_member *member)
{
	/* A lookup that is at a reused member goes on to @first, and must see that one whole. */
	smp_store_release(&member->next, first);
	return try_cmpxchg(&bucket->first, &first, member);
}

/* With no lock, for a task that cannot run yet. An empty bucket proves that it is no member. */
static __always_inline bool kp_bucket_insert_if_empty(struct kp_bucket *bucket,
						      struct kp_member *member,
						      struct task_struct *task)
{
	struct kp_member *first = READ_ONCE(bucket->first);

	if (unlikely(!kp_is_end_mark(first)))
		return false;
	/* First, or an adoption could find the member without its task, and add another. */
	kp_member_set_task(member, task);
	if (likely(kp_bucket_push(bucket, first, member)))
		return true;
	kp_member_set_task(member, NULL);
	return false;
}

/* Inserts @member, unless @task has one already, which is then returned. */
static inline struct kp_member *kp_bucket_insert(struct kp_bucket *bucket, struct kp_member *member,
						 struct task_struct *task)
{
	struct kp_member *first, *known;

	lockdep_assert_held(kp_bucket_lock(bucket));
	/* A birth can get in between only while the bucket is empty, so this repeats once at most. */
	do {
		/* Pairs with kp_bucket_push(): the search is no older than @first. */
		first = smp_load_acquire(&bucket->first);
		known = kp_bucket_find(bucket, task);
		if (known)
			return known;
	} while (!kp_bucket_push(bucket, first, member));
	kp_member_set_task(member, task);
	return NULL;
}

/* Keeps member->next, for lookups that are on their way through. */
static __always_inline void kp_bucket_remove(struct kp_bucket *bucket, struct kp_member *member)
{
	struct kp_member **link = &bucket->first;

	lockdep_assert_held(kp_bucket_lock(bucket));
	while (unlikely(*link != member))
		link = &(*link)->next;
	/* Pairs with kp_for_each_member(). */
	smp_store_release(link, member->next);
	WRITE_ONCE(member->task, NULL);
}

/* @known keeps the bucket from being empty, so no birth can change it meanwhile. */
static inline void kp_bucket_replace(struct kp_bucket *bucket, struct kp_member *known,
				     struct kp_member *member)
{
	kp_member_set_task(member, known->task);
	kp_bucket_push(bucket, bucket->first, member);
	kp_bucket_remove(bucket, known);
}

#endif /* KP_TABLE_H */
