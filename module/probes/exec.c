// SPDX-License-Identifier: GPL-2.0
/*
 * The probes that follow a member through an exec or a change of name. They may not sleep, and turn
 * interrupts off before they touch anything.
 */
#include "probes/exec.h"
#include "probes/exit.h"
#include "probes/fold.h"
#include "probes/gap.h"
#include "probes/record.h"
#include "probes/refresh.h"
#include "probes/settle.h"
#include "probes/switch.h"
#include "state/accounts.h"
#include "state/cgroup.h"
#include "state/rights.h"
#include "state/space.h"
#include "state/table.h"

/* One refresh serves them all, however many families the exec enables. */
static void enable_at_exec(const struct kp_membership *membership)
{
	bool has_enabled = false, has_others = false;
	struct kp_family *family;

	kp_for_each_family(family, membership) {
		if (!kp_family_enable_at_exec(family))
			continue;
		has_enabled = true;
		has_others |= atomic64_read(kp_status_field(family, members)) > 1;
	}
	if (has_enabled)
		kp_cpus_refresh_soon(has_others);
}

static void tell_outlets_of_exec(void)
{
	const struct kp_membership *membership;
	struct kp_family *family;

	rcu_read_lock();
	membership = kp_membership_of(kp_table_find(current));
	if (membership) {
		kp_for_each_family(family, membership) {
			if (family->outlet)
				family->outlet->exec(family);
		}
	}
	rcu_read_unlock();
}

static bool has_mapping_records(const struct kp_membership *membership)
{
	const struct kp_family *family;

	kp_for_each_family(family, membership) {
		if (family->records & KINPERF_RECORDS_MMAP)
			return true;
	}
	return false;
}

static void change_spaces(const struct kp_member *member)
{
	struct kp_account *account;

	kp_for_each_account(account, member) {
		if (!(account->family->needs & KP_NEEDS_LEVELS))
			continue;
		kp_space_leave(account);
		kp_space_join(account, current);
	}
}

/* One thread can rename another, so the lock keeps the record ahead of that one's exit. */
void kp_on_rename(void *data, struct task_struct *task, const char *name)
{
	const bool is_exec = task == current && task->in_execve;
	const struct kp_bucket *bucket = kp_bucket_of(task);
	const struct kp_membership *membership;
	struct kp_member *member;
	struct kp_family *family;
	unsigned long flags;

	if (is_exec && this_cpu_read(kp_cpus.member))
		tell_outlets_of_exec();
	raw_spin_lock_irqsave(kp_bucket_lock(bucket), flags);
	member = kp_bucket_find(bucket, task);
	membership = kp_membership_of(member);
	if (membership) {
		if (is_exec && membership->records & KINPERF_RECORDS_EXEC_COUNTS)
			kp_fold();
		kp_for_each_family(family, membership)
			kp_record_rename(family, member, name, is_exec);
		if (is_exec) {
			change_spaces(member);
			member->awaits_mapping = has_mapping_records(membership);
		}
	}
	raw_spin_unlock(kp_bucket_lock(bucket));
	/* This is where perf's enable_on_exec acts too. */
	if (membership && is_exec)
		enable_at_exec(membership);
	local_irq_restore(flags);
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
			       struct kp_account **dropped)
{
	struct kp_membership *heir = kp_heir(membership, KP_HEIR_PRIVILEGED);
	struct kp_family *family;

	kp_fold_and_stop();
	kp_for_each_family(family, membership) {
		if (family->privileged)
			continue;
		kp_record_exit(family, member, KINPERF_MEMBER_LEFT);
		kp_account_drop(&member->accounts, family, dropped);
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
 * At the end of an exec. Nothing about the new program has been reported to an unprivileged family
 * that may not have it: such a family samples only user mode, and vma.c holds its mappings back.
 */
static void leave_if_privileged(void)
{
	const struct kp_bucket *bucket = kp_bucket_of(current);
	raw_spinlock_t *lock = kp_bucket_lock(bucket);
	const struct kp_membership *membership;
	struct kp_account *dropped = NULL;
	struct kp_member *member;
	bool is_gone;

	lockdep_assert_irqs_enabled();
	raw_spin_lock_irq(lock);
	member = kp_bucket_find(bucket, current);
	membership = kp_membership_of(member);
	if (!membership || may_stay(membership)) {
		raw_spin_unlock_irq(lock);
		return;
	}
	is_gone = leave_unprivileged(member, membership, &dropped);
	raw_spin_unlock(lock);
	kp_accounts_free(dropped);
	if (is_gone)
		kp_member_free(member);
	kp_end_empty_families(membership);
	local_irq_enable();
}

/* Every exec maps code. So if the hook saw none, something has switched it off. */
static noinline void report_missed_mappings(const struct kp_membership *membership)
{
	struct kp_family *family;

	kp_for_each_family(family, membership) {
		if (family->records & KINPERF_RECORDS_MMAP)
			kp_note_missed_mapping(family);
	}
}

/* Interrupts come on between two families, so a move can take the task out of the later ones. */
static noinline void record_arguments(const struct kp_membership *membership)
{
	struct kp_family *family;

	rcu_read_lock();
	kp_for_each_family(family, membership) {
		const struct kp_member *member = kp_table_find(current);

		if (!(family->records & KINPERF_RECORDS_ARGUMENTS) ||
		    !kp_membership_has(kp_membership_of(member), family))
			continue;
		kp_record_arguments(family, member);
		local_irq_enable();
		local_irq_disable();
	}
	rcu_read_unlock();
}

void kp_on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *binary)
{
	const struct kp_membership *membership;
	const struct kp_member *member;

	leave_if_privileged();
	local_irq_disable();
	/* The new credentials are final, and a family that could not take the task may do so now. */
	if (kp_has_cgroup_targets())
		kp_settle_current(current, KP_ARRIVAL_UNKNOWN);
	member = kp_table_find(current);
	membership = kp_membership_of(member);
	if (membership && unlikely(member->awaits_mapping))
		report_missed_mappings(membership);
	if (membership && membership->records & KINPERF_RECORDS_ARGUMENTS)
		record_arguments(membership);
	local_irq_enable();
}
