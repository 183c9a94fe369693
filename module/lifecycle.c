// SPDX-License-Identifier: GPL-2.0
/*
 * The probes by which members join at birth, change at exec, and leave at exit. They run in the
 * task's own context but may not sleep, and turn interrupts off before they touch anything.
 */
#include "family.h"
#include "fold.h"
#include "lifecycle.h"
#include "member.h"
#include "record.h"
#include "rights.h"
#include "status.h"

static noinline void lose_task(const struct kp_membership *membership)
{
	struct kp_family *family;

	kp_for_each_family(family, membership)
		kp_status_note_lost_task(family);
}

static void join_at_birth(struct task_struct *task, struct kp_membership *membership,
			  const struct kp_member *creator)
{
	struct kp_member *member = kp_member_new(task, membership);
	const unsigned long bucket = kp_bucket_of(task);
	raw_spinlock_t *lock = kp_bucket_lock(bucket);
	struct kp_family *family;

	if (unlikely(!member)) {
		lose_task(membership);
		return;
	}
	kp_for_each_family(family, membership) {
		kp_family_count_in(family, kp_status_field(family, born));
		if (unlikely(family->records))
			kp_record_birth(family, member, task, creator);
	}
	/* ATTACH leaves a task alone until it has been woken, so it is not in the table. */
	raw_spin_lock(lock);
	kp_member_insert(member, task, bucket);
	raw_spin_unlock(lock);
}

/* In the creator. @task cannot run yet. */
void kp_on_birth(void *data, struct task_struct *task, KP_CLONE_FLAGS clone_flags)
{
	const struct kp_member *creator;
	struct kp_membership *heir;
	unsigned long flags;

	local_irq_save(flags);
	creator = __this_cpu_read(kp_cpus.member);
	if (creator) {
		heir = kp_heir(kp_membership_of(creator),
			       clone_flags & CLONE_THREAD ? KP_HEIR_THREAD : KP_HEIR_PROCESS);
		if (heir)
			join_at_birth(task, heir, creator);
	}
	local_irq_restore(flags);
}

/*
 * Counting ends here, before wait() can return. Even an outsider takes the lock, because ATTACH
 * may be adopting it.
 */
void kp_on_exit(void *data, KP_EXIT_PARAMETERS(task))
{
	const unsigned long bucket = kp_bucket_of(task);
	raw_spinlock_t *lock = kp_bucket_lock(bucket);
	struct kp_family *family;
	struct kp_member *member;
	unsigned long flags;

	local_irq_save(flags);
	kp_fold_and_stop();
	raw_spin_lock(lock);
	member = kp_member_find_in(bucket, task);
	if (member) {
		const struct kp_membership *membership = kp_membership_of(member);

		kp_for_each_family(family, membership) {
			if (unlikely(family->records))
				kp_record_exit(family, member, 0);
			kp_family_count_out(family);
		}
		kp_member_remove(member);
	}
	raw_spin_unlock(lock);
	if (member)
		kp_member_free(member);
	local_irq_restore(flags);
}

static void enable_at_exec(struct kp_family *family)
{
	if (kp_family_enable_at_exec(family))
		kp_plans_outdate(atomic64_read(kp_status_field(family, members)) > 1);
}

/* One thread can rename another, so the lock keeps the record ahead of that one's exit. */
void kp_on_rename(void *data, struct task_struct *task, const char *name)
{
	raw_spinlock_t *lock = kp_bucket_lock(kp_bucket_of(task));
	const bool is_exec = task == current && task->in_execve;
	const struct kp_member *member;
	struct kp_family *family;
	unsigned long flags;

	raw_spin_lock_irqsave(lock, flags);
	member = kp_member_find(task);
	if (member) {
		const struct kp_membership *membership = kp_membership_of(member);

		kp_for_each_family(family, membership) {
			kp_record_rename(family, member, name, is_exec);
			/* This is where perf's enable_on_exec acts too. */
			if (is_exec)
				enable_at_exec(family);
		}
	}
	raw_spin_unlock_irqrestore(lock, flags);
}

static bool may_stay(const struct kp_membership *membership)
{
	const struct kp_family *family;

	if (!membership->has_unprivileged)
		return true;
	kp_for_each_family(family, membership) {
		if (!kp_family_may_take(family, current))
			return false;
	}
	return true;
}

/* Returns whether it has left the table too. */
static bool leave_unprivileged(struct kp_member *member, const struct kp_membership *membership,
			       struct kp_own_counts **dropped)
{
	struct kp_membership *heir = kp_heir(membership, KP_HEIR_PRIVILEGED);
	struct kp_family *family;

	kp_fold_and_stop();
	kp_for_each_family(family, membership) {
		if (family->privileged)
			continue;
		kp_record_exit(family, member, KINPERF_MEMBER_LEFT);
		kp_member_drop_own_counts(member, family, dropped);
		atomic64_inc(kp_status_field(family, left_tasks));
		kp_family_count_out(family);
	}
	if (heir) {
		rcu_assign_pointer(member->membership, heir);
		kp_fold_and_restart();
	} else {
		kp_member_remove(member);
	}
	return !heir;
}

/*
 * During an exec, once the new credentials are set and before anything about the new program is
 * reported. Unprivileged families sample only user mode, so no sample can come first.
 */
void kp_leave_if_privileged(void)
{
	raw_spinlock_t *lock = kp_bucket_lock(kp_bucket_of(current));
	const struct kp_membership *membership;
	struct kp_own_counts *dropped = NULL;
	struct kp_member *member;
	unsigned long flags;
	bool is_gone;

	raw_spin_lock_irqsave(lock, flags);
	member = kp_member_find(current);
	membership = kp_membership_of(member);
	is_gone = membership && !may_stay(membership) &&
		  leave_unprivileged(member, membership, &dropped);
	raw_spin_unlock(lock);
	kp_own_counts_free(dropped);
	if (is_gone)
		kp_member_free(member);
	local_irq_restore(flags);
}

void kp_on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *binary)
{
	kp_leave_if_privileged();
}
