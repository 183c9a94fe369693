// SPDX-License-Identifier: GPL-2.0
/*
 * The exit probe, by which a member leaves, and the end of a family that has lost its last one. The
 * probe runs in the exiting task, may not sleep, and turns interrupts off.
 */
#include "probes/exit.h"
#include "probes/fold.h"
#include "probes/record.h"
#include "probes/refresh.h"
#include "probes/switch.h"
#include "state/cgroup.h"
#include "state/table.h"

/* Needs interrupts on, and does not sleep. Callers that race each other all return to ENDED. */
void kp_end_if_empty(struct kp_family *family)
{
	if (!kp_family_begin_ending(family))
		return;
	/* CPUs that are still paused hold the last of the totals. */
	kp_cpus_fold(family);
	kp_family_finish_ending(family);
}

/* With interrupts off. It turns them on for a while, so @membership may be gone on return. */
noinline void kp_end_empty_families(const struct kp_membership *membership)
{
	struct kp_family *family;

	rcu_read_lock();
	local_irq_enable();
	kp_for_each_family(family, membership)
		kp_end_if_empty(family);
	rcu_read_unlock();
	local_irq_disable();
}

static noinline bool count_out_of_all(const struct kp_membership *membership)
{
	struct kp_family *family;
	bool is_any_empty = false;

	kp_for_each_family(family, membership)
		is_any_empty |= kp_family_count_out(family);
	return is_any_empty;
}

/* Returns whether any of the families has no member left. */
static __always_inline bool count_out(const struct kp_membership *membership)
{
	struct kp_family *family = kp_only_family(membership);

	return likely(family) ? kp_family_count_out(family) : count_out_of_all(membership);
}

static noinline void record_exit(const struct kp_member *member)
{
	struct kp_family *family;

	kp_for_each_family(family, kp_membership_of(member))
		kp_record_exit(family, member, 0);
}

/* Returns the membership that @task had, or NULL. ATTACH may be adopting even an outsider. */
static __always_inline const struct kp_membership *leave_table(struct task_struct *task)
{
	struct kp_bucket *bucket = kp_bucket_of(task);
	raw_spinlock_t *lock = kp_bucket_lock(bucket);
	const struct kp_membership *membership;
	struct kp_member *member;

	raw_spin_lock(lock);
	member = kp_bucket_find(bucket, task);
	if (!member) {
		raw_spin_unlock(lock);
		return NULL;
	}
	membership = kp_membership_of(member);
	if (unlikely(membership->records))
		record_exit(member);
	kp_bucket_remove(bucket, member);
	raw_spin_unlock(lock);
	kp_member_free(member);
	return membership;
}

/* A member's counting ends here, before wait() can return. */
void kp_on_exit(void *data, KP_EXIT_PARAMETERS(task))
{
	const struct kp_membership *membership;

	lockdep_assert_irqs_enabled();
	local_irq_disable();
	kp_pause();
	membership = leave_table(task);
	if (kp_has_cgroup_targets())
		kp_count_end_of_exit(task, membership);
	if (membership && unlikely(count_out(membership)))
		kp_end_empty_families(membership);
	local_irq_enable();
}
