// SPDX-License-Identifier: GPL-2.0
/*
 * Changes to a running task's membership from outside: ATTACH adopts it, and a family that closes
 * dismisses it. Process context, under kp_membership_lock and the task's bucket lock.
 */
#include "adoption.h"
#include "family.h"
#include "refresh.h"
#include "table.h"

/* What an adoption allocates before it takes the bucket's lock. It clears what it uses. */
struct adoption {
	struct kp_membership *from, *to;
	struct kp_member *member;
	struct kp_own_counts *counts;
};

static int prepare_adoption(struct adoption *adoption, struct kp_family *family,
			    struct kinperf_refusal *refusal)
{
	adoption->to = kp_membership_with(adoption->from, family, refusal);
	if (IS_ERR(adoption->to))
		return PTR_ERR(adoption->to);

	if (kp_keeps_own_counts(family) && !adoption->counts) {
		adoption->counts = kp_pool_alloc(&family->own_counts_pool, GFP_KERNEL_ACCOUNT);
		if (!adoption->counts)
			return -ENOMEM;
	}
	if (adoption->from || adoption->member)
		return 0;
	return kp_member_alloc_sleeping(&adoption->member, refusal);
}

static void commit_adoption(struct adoption *adoption, struct kp_family *family,
			    struct task_struct *task, struct kp_member *known)
{
	struct kp_member *member = known ?: adoption->member;

	if (!known)
		kp_member_init(member, task, adoption->to);
	if (adoption->counts)
		kp_member_add_own_counts(member, family, adoption->counts);
	adoption->counts = NULL;
	kp_family_count_in(family, kp_status_field(family, adopted));
	if (known) {
		rcu_assign_pointer(member->membership, adoption->to);
	} else {
		kp_table_insert(member, task);
		adoption->member = NULL;
	}
}

/*
 * Make @task a member: 1 if it joined, 0 if it was one or is exiting. Its birth must be past. If it
 * is running, it is counted from its next switch or kp_cpus_refresh().
 */
int kp_adopt(struct kp_family *family, struct task_struct *task, struct kinperf_refusal *refusal)
{
	raw_spinlock_t *lock = kp_bucket_lock(kp_bucket_of(task));
	struct adoption adoption = {};
	int result;

	mutex_lock(&kp_membership_lock);
	/* Look, allocate, and look again: an exec may have changed its membership meanwhile. */
	do {
		struct kp_membership *membership;
		struct kp_member *member;

		raw_spin_lock_irq(lock);
		member = kp_table_find(task);
		membership = kp_membership_of(member);
		/* PF_EXITING is set before the exit probe takes this lock. */
		if (READ_ONCE(task->flags) & PF_EXITING || kp_membership_has(membership, family)) {
			result = 0;
		} else if (adoption.to && adoption.from == membership) {
			commit_adoption(&adoption, family, task, member);
			result = 1;
		} else {
			adoption.from = membership;
			result = -EAGAIN;
		}
		raw_spin_unlock_irq(lock);

		if (result == -EAGAIN)
			result = prepare_adoption(&adoption, family, refusal) ?: -EAGAIN;
	} while (result == -EAGAIN);
	mutex_unlock(&kp_membership_lock);

	if (adoption.member)
		kp_member_free_sleeping(adoption.member);
	if (adoption.counts)
		kp_pool_free(&family->own_counts_pool, adoption.counts);
	return result;
}

/* What a closing family's members leave behind, to be freed when no CPU can see it. */
struct remains {
	struct hlist_head memberships;
	struct kp_spares members;
	struct kp_spares own_counts;
};

static void dismiss_bucket(struct kp_bucket *bucket, const struct kp_family *family,
			   struct remains *remains)
{
	struct kp_member *member;

	raw_spin_lock_irq(kp_bucket_lock(bucket));
	kp_for_each_member(member, bucket) {
		const struct kp_membership *membership = kp_membership_of(member);
		struct kp_own_counts *counts = kp_member_unlink_own_counts(member, family);

		if (counts)
			kp_spares_push(&remains->own_counts, counts);
		if (!membership->is_retired)
			continue;
		if (membership->replacement) {
			rcu_assign_pointer(member->membership, membership->replacement);
		} else {
			kp_bucket_remove(bucket, member);
			kp_spares_push(&remains->members, member);
		}
	}
	raw_spin_unlock_irq(kp_bucket_lock(bucket));
}

/* CPUs remember their member from one switch to the next: make them forget, then wait. */
static void wait_for_readers(void)
{
	kp_cpus_refresh();
	synchronize_rcu_expedited();
}

/* Take every member out of @family. On return no probe, timer or CPU refers to it. */
void kp_dismiss_all(struct kp_family *family)
{
	/* Zero lasts, since no ATTACH can come. Once memberships change, the count means nothing. */
	const bool has_members = atomic64_read(kp_status_field(family, members));
	struct remains remains = {};
	void *object;

	mutex_lock(&kp_membership_lock);
	if (!kp_memberships_drop(family, &remains.memberships))
		goto unlock;
	wait_for_readers();

	if (has_members) {
		for (unsigned int i = 0; i < kp_table.nr_buckets; i++) {
			if (kp_bucket_is_empty(&kp_table.buckets[i]))
				continue;
			dismiss_bucket(&kp_table.buckets[i], family, &remains);
			cond_resched();
		}
		wait_for_readers();
	}

	while ((object = kp_spares_pop(&remains.members)))
		kp_member_free_sleeping(object);
	while ((object = kp_spares_pop(&remains.own_counts)))
		kp_pool_free(&family->own_counts_pool, object);
	/* A plan made during the wait may still name one, and its address will be reused. */
	kp_plans_outdate();
	kp_memberships_free(&remains.memberships);
unlock:
	mutex_unlock(&kp_membership_lock);
}
