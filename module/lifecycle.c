// SPDX-License-Identifier: GPL-2.0
/*
 * The probes by which members join at birth, change at exec, and leave at exit. They run in the
 * task's own context but may not sleep, and turn interrupts off before they touch anything.
 */
#include "family.h"
#include "fold.h"
#include "lifecycle.h"
#include "record.h"
#include "refresh.h"
#include "rights.h"
#include "status.h"
#include "table.h"

static noinline void record_birth(const struct kp_member *member, struct task_struct *task)
{
	struct kp_family *family;

	kp_for_each_family(family, kp_membership_of(member))
		kp_record_birth(family, member, task, __this_cpu_read(kp_cpus.member));
}

/* A user's families may have run out of memory, which must not hide the task from root's. */
static noinline struct kp_member *retry_or_lose(struct task_struct *task,
						const struct kp_membership *membership)
{
	struct kp_membership *privileged = kp_heir(membership, KP_HEIR_PRIVILEGED);
	struct kp_member *member = NULL;
	struct kp_family *family;

	if (privileged && privileged != membership)
		member = kp_member_new(task, privileged);
	kp_for_each_family(family, membership) {
		if (!member || !family->privileged)
			kp_status_note_lost_task(family);
	}
	return member;
}

static void join_at_birth(struct task_struct *task, struct kp_membership *membership)
{
	struct kp_member *member = kp_member_new(task, membership);
	struct kp_family *family;

	if (unlikely(!member)) {
		member = retry_or_lose(task, membership);
		if (!member)
			return;
		membership = kp_membership_of(member);
	}
	kp_for_each_family(family, membership)
		kp_family_count_in(family, kp_status_field(family, born));
	if (unlikely(membership->records))
		record_birth(member, task);
	/* ATTACH leaves a task alone until it has been woken. */
	kp_table_insert(member, task);
}

/* In the creator. @task cannot run yet. */
void kp_on_birth(void *data, struct task_struct *task, KP_CLONE_FLAGS clone_flags)
{
	const struct kp_member *creator;
	struct kp_membership *heir;

	lockdep_assert_irqs_enabled();
	local_irq_disable();
	creator = __this_cpu_read(kp_cpus.member);
	if (creator) {
		heir = kp_heir(kp_membership_of(creator),
			       clone_flags & CLONE_THREAD ? KP_HEIR_THREAD : KP_HEIR_PROCESS);
		if (heir)
			join_at_birth(task, heir);
	}
	local_irq_enable();
}

/* Ending needs interrupts on for a while, so @membership may be gone on return. */
static noinline void end_empty_families(const struct kp_membership *membership)
{
	struct kp_family *family;

	rcu_read_lock();
	local_irq_enable();
	kp_for_each_family(family, membership)
		kp_family_end_if_empty(family);
	rcu_read_unlock();
	local_irq_disable();
}

/* Returns whether any of the families has no member left. */
static bool count_out(const struct kp_membership *membership)
{
	struct kp_family *family;
	bool is_any_empty = false;

	kp_for_each_family(family, membership)
		is_any_empty |= kp_family_count_out(family);
	return is_any_empty;
}

static noinline void record_exit(const struct kp_member *member)
{
	struct kp_family *family;

	kp_for_each_family(family, kp_membership_of(member))
		kp_record_exit(family, member, 0);
}

/*
 * Counting ends here, before wait() can return. Even an outsider takes the lock, because ATTACH
 * may be adopting it.
 */
void kp_on_exit(void *data, KP_EXIT_PARAMETERS(task))
{
	struct kp_bucket *bucket = kp_bucket_of(task);
	raw_spinlock_t *lock = kp_bucket_lock(bucket);
	const struct kp_membership *membership;
	struct kp_member *member;

	lockdep_assert_irqs_enabled();
	raw_spin_lock_irq(lock);
	kp_pause();
	member = kp_bucket_find(bucket, task);
	if (!member) {
		raw_spin_unlock_irq(lock);
		return;
	}
	membership = kp_membership_of(member);
	if (unlikely(membership->records))
		record_exit(member);
	kp_bucket_remove(bucket, member);
	raw_spin_unlock(lock);
	kp_member_free(member);
	if (unlikely(count_out(membership)))
		end_empty_families(membership);
	local_irq_enable();
}

static void enable_at_exec(struct kp_family *family)
{
	if (kp_family_enable_at_exec(family))
		kp_cpus_refresh_soon(atomic64_read(kp_status_field(family, members)) > 1);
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
	member = kp_table_find(task);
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
		kp_refresh();
	} else {
		kp_bucket_remove(kp_bucket_of(current), member);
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
	bool is_gone;

	lockdep_assert_irqs_enabled();
	raw_spin_lock_irq(lock);
	member = kp_table_find(current);
	membership = kp_membership_of(member);
	if (!membership || may_stay(membership)) {
		raw_spin_unlock_irq(lock);
		return;
	}
	is_gone = leave_unprivileged(member, membership, &dropped);
	raw_spin_unlock(lock);
	kp_own_counts_free(dropped);
	if (is_gone)
		kp_member_free(member);
	end_empty_families(membership);
	local_irq_enable();
}

void kp_on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *binary)
{
	kp_leave_if_privileged();
}
