// SPDX-License-Identifier: GPL-2.0
/*
 * Who may attach, and which tasks a family may have. ptrace_may_access() is not exported, so this
 * applies its rules on ids, capabilities and dumpability. events.c decides which events are allowed.
 */
#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "base/compat.h"
#include "state/family.h"
#include "state/rights.h"

static bool has_only_ids_of(const struct cred *target, const struct cred *observer)
{
	return uid_eq(target->uid, observer->euid) && uid_eq(target->euid, observer->euid) &&
	       uid_eq(target->suid, observer->euid) && gid_eq(target->gid, observer->egid) &&
	       gid_eq(target->egid, observer->egid) && gid_eq(target->sgid, observer->egid);
}

static bool has_no_more_power(const struct cred *target, const struct cred *observer)
{
	if (target->user_ns == observer->user_ns)
		return cap_issubset(target->cap_permitted, observer->cap_permitted);

	/* Capabilities inside a namespace that the observer made are the observer's own. */
	for (const struct user_namespace *ns = target->user_ns; ns->parent; ns = ns->parent) {
		if (ns->parent == observer->user_ns)
			return uid_eq(ns->owner, observer->euid);
	}
	return false;
}

static bool is_ordinary_task_of(const struct task_struct *task, const struct cred *observer)
{
	const struct cred *target;
	bool allowed;

	rcu_read_lock();
	target = __task_cred(task);
	allowed = has_only_ids_of(target, observer) && has_no_more_power(target, observer);
	/* Pairs with commit_creds(), which clears dumpability before it changes the ids. */
	smp_rmb();
	allowed = allowed && kp_task_is_dumpable(task);
	rcu_read_unlock();
	return allowed;
}

/* An fd that was passed on must not let its holder borrow the creator's rights. */
bool kp_caller_may_attach(const struct kp_family *family)
{
	const struct cred *caller = current_cred();

	if (!family->privileged && uid_eq(caller->euid, family->creator->euid) &&
	    gid_eq(caller->egid, family->creator->egid) &&
	    has_no_more_power(family->creator, caller))
		return true;
	return perfmon_capable();
}

/* If not, the family may not take @task, whatever exec it is in. From any context. */
bool kp_has_creators_ids(const struct kp_family *family, const struct task_struct *task)
{
	bool has_ids;

	rcu_read_lock();
	has_ids = has_only_ids_of(__task_cred(task), family->creator);
	rcu_read_unlock();
	return has_ids;
}

/*
 * From any context, for a task that keeps its memory meanwhile: it is current, a CPU is switching to
 * it, or the caller holds its task_lock().
 */
bool kp_family_may_take_pinned(const struct kp_family *family, const struct task_struct *task)
{
	if (task->flags & PF_KTHREAD)
		return false;
	return family->privileged || is_ordinary_task_of(task, family->creator);
}

/*
 * For current, from any context. For another task, from process context and with its
 * exec_update_lock held for as long as the answer matters.
 */
bool kp_family_may_take(const struct kp_family *family, struct task_struct *task)
{
	bool allowed;

	if (family->privileged || task == current)
		return kp_family_may_take_pinned(family, task);

	task_lock(task);
	allowed = kp_family_may_take_pinned(family, task);
	task_unlock(task);
	return allowed;
}
