// SPDX-License-Identifier: GPL-2.0
/*
 * Dismissal: takes closed families away from their members. Only the teardown worker calls it, so
 * there is one at a time. It holds no lock while it waits for RCU, which can take any time.
 */
#include <linux/sched/isolation.h>

#include "base/compat.h"
#include "probes/plan.h"
#include "probes/refresh.h"
#include "setup/dismissal.h"
#include "state/accounts.h"
#include "state/cgroup.h"
#include "state/family.h"
#include "state/table.h"

/* What the families' members leave behind, to be freed when no CPU can see it. */
struct remains {
	struct hlist_head memberships;
	struct kp_spares members;
	struct kp_spares accounts;
};

static noinline void sweep_bucket(struct kp_bucket *bucket, struct remains *remains)
{
	struct kp_member *member;

	raw_spin_lock_irq(kp_bucket_lock(bucket));
	kp_for_each_member(member, bucket) {
		const struct kp_membership *membership = kp_membership_of(member);

		kp_accounts_unlink_dismissed(&member->accounts, &remains->accounts);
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
	cond_resched();
}

static void sweep_table(struct remains *remains)
{
	struct kp_bucket *const end = kp_table.buckets + kp_table.nr_buckets;

	for (struct kp_bucket *bucket = kp_table.buckets; bucket != end; bucket++) {
		if (unlikely(!kp_bucket_is_empty(bucket)))
			sweep_bucket(bucket, remains);
	}
}

/*
 * CPUs remember their member from one switch to the next: make them forget, then wait. The quick way
 * to wait interrupts every busy CPU.
 */
static void wait_for_readers(bool is_urgent)
{
	kp_cpus_refresh();
	if (is_urgent && !housekeeping_enabled(HK_TYPE_DOMAIN))
		synchronize_rcu_expedited();
	else
		synchronize_rcu();
}

static void free_remains(struct remains *remains)
{
	struct kp_account *account;
	struct kp_member *member;

	while ((member = kp_spares_pop(&remains->members))) {
		kp_member_free_sleeping(member);
		cond_resched();
	}
	while ((account = kp_spares_pop(&remains->accounts))) {
		kp_pool_free(&account->family->account_pool, account);
		cond_resched();
	}

	mutex_lock(&kp_membership_lock);
	/* A plan made during the wait may still name one, and its address will be reused. */
	kp_plans_outdate();
	kp_memberships_free(&remains->memberships);
	/* Spare members count against max_members, which the next family should have to itself. */
	if (!kp_memberships_exist() && !kp_nr_cgroup_targets)
		kp_members_drop_spares();
	mutex_unlock(&kp_membership_lock);
}

/* On return no probe or CPU reaches a family on @batch by way of its cgroup. */
static void drop_cgroup_targets(struct list_head *batch, bool is_urgent)
{
	struct kp_family *family;
	bool has_dropped = false;

	list_for_each_entry(family, batch, teardown.batch_link)
		has_dropped |= kp_cgroup_target_drop(family);
	if (has_dropped)
		wait_for_readers(is_urgent);
}

/* On return no member, probe, timer or CPU refers to a family on @batch. */
void kp_dismiss(struct list_head *batch, bool is_urgent)
{
	bool has_members, has_memberships;
	struct remains remains = {};
	struct kp_family *family;

	drop_cgroup_targets(batch, is_urgent);
	mutex_lock(&kp_membership_lock);
	/* A move can hand any task a membership that is being retired, as another's heir. */
	has_members = kp_nr_cgroup_targets;
	list_for_each_entry(family, batch, teardown.batch_link) {
		/* Zero lasts, since no ATTACH can come. After the drop the count means nothing. */
		has_members |= atomic64_read(kp_status_field(family, members)) != 0;
		WRITE_ONCE(family->teardown.is_dismissed, true);
	}
	has_memberships = kp_memberships_drop_dismissed(&remains.memberships);
	mutex_unlock(&kp_membership_lock);
	if (!has_memberships)
		return;

	wait_for_readers(is_urgent);
	if (has_members) {
		sweep_table(&remains);
		wait_for_readers(is_urgent);
	}
	free_remains(&remains);
}
