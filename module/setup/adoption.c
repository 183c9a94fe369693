// SPDX-License-Identifier: GPL-2.0
/*
 * Adoption: ATTACH makes one task a member from outside, while it may be running, exiting, or not
 * yet through its birth probe. Process context only.
 */
#include <linux/sched/signal.h>

#include "base/compat.h"
#include "probes/refresh.h"
#include "setup/adoption.h"
#include "state/accounts.h"
#include "state/cgroup.h"
#include "state/family.h"
#include "state/rights.h"
#include "state/table.h"

/* What an adoption makes before it takes the bucket's lock. It clears what it uses. */
struct adoption {
	struct kp_family *family;
	struct task_struct *task;
	struct kp_bucket *bucket;
	struct kp_membership *from, *to;
	struct kp_member *member;
	struct kp_account *account;
};

enum adoption_step {
	ADOPTION_NEEDLESS,
	ADOPTION_DONE,
	ADOPTION_NEEDS_MEMBER,
	ADOPTION_NEEDS_MEMBERSHIP,
};

/* Fails if the task's birth probe has just made it a member. */
static bool commit_adoption(struct adoption *adoption, struct kp_member *known)
{
	struct kp_member *member = known ?: adoption->member;
	struct kp_family *family = adoption->family;

	if (!known)
		kp_member_init(member, adoption->task, adoption->to);
	/* Before any CPU can fold for it in this family. */
	if (adoption->account)
		kp_account_add(adoption->account, &member->accounts, family);
	if (known) {
		rcu_assign_pointer(member->membership, adoption->to);
	} else {
		if (kp_bucket_insert(adoption->bucket, member, adoption->task))
			return false;
		adoption->member = NULL;
	}
	adoption->account = NULL;
	/* Its exit needs the bucket's lock, so it cannot be counted out first. */
	kp_family_count_in(family, kp_status_field(family, adopted));
	return true;
}

/* Under the bucket's lock. */
static enum adoption_step try_to_adopt(struct adoption *adoption)
{
	struct kp_member *known = kp_bucket_find(adoption->bucket, adoption->task);
	struct kp_membership *membership = kp_membership_of(known);

	/* PF_EXITING is set before the exit probe takes this lock. */
	if (READ_ONCE(adoption->task->flags) & PF_EXITING ||
	    kp_membership_has(membership, adoption->family))
		return ADOPTION_NEEDLESS;
	/* If it moves out later than this, it is settled after we let go of the lock. */
	if (kp_has_cgroup(adoption->family) && !kp_is_in_target(adoption->family, adoption->task))
		return ADOPTION_NEEDLESS;
	if (!known && !adoption->member)
		return ADOPTION_NEEDS_MEMBER;
	if (adoption->to && adoption->from == membership && commit_adoption(adoption, known))
		return ADOPTION_DONE;
	adoption->from = membership;
	return ADOPTION_NEEDS_MEMBERSHIP;
}

/*
 * Look, make the membership, and look again, since a birth, an exec or a teardown may have changed
 * the task's meanwhile. Returns the last step, or an error.
 */
static int adopt_with_memory(struct adoption *adoption, struct kinperf_refusal *refusal)
{
	int result;

	if (mutex_lock_killable(&kp_membership_lock))
		return -EINTR;
	adoption->to = NULL;
	do {
		raw_spin_lock_irq(kp_bucket_lock(adoption->bucket));
		result = try_to_adopt(adoption);
		raw_spin_unlock_irq(kp_bucket_lock(adoption->bucket));

		if (result == ADOPTION_NEEDS_MEMBERSHIP) {
			adoption->to =
				kp_membership_with(adoption->from, adoption->family, refusal);
			result = PTR_ERR_OR_ZERO(adoption->to) ?: result;
		}
	} while (result == ADOPTION_NEEDS_MEMBERSHIP);
	mutex_unlock(&kp_membership_lock);
	return result;
}

static bool seems_to_be_member(const struct adoption *adoption)
{
	bool is_member;

	rcu_read_lock();
	is_member = kp_bucket_find(adoption->bucket, adoption->task);
	rcu_read_unlock();
	return is_member;
}

/*
 * A switch that was under way has missed the new member, and a CPU that runs it does not know it
 * yet. After an interrupt there, the task is either seen to run, or will be before it next does.
 * That can wait for kp_cpus_refresh(), unless its account must know whether it is waiting.
 */
static void tell_its_cpu(const struct adoption *adoption)
{
	const struct task_struct *task = adoption->task;

	/* Pairs with the barrier in schedule(): its probe sees the member, or we see it runnable. */
	smp_mb();
	if (!READ_ONCE(task->on_rq) && !kp_is_on_cpu(task))
		return;
	if (adoption->family->needs & KP_NEEDS_WAITS)
		kp_cpu_refresh(task_cpu(task));
	else
		kp_cpu_summon(task_cpu(task));
}

static void open_account(const struct adoption *adoption)
{
	struct task_struct *task = adoption->task;
	const struct kp_member *member;
	struct kp_account *account;

	task_lock(task);
	raw_spin_lock_irq(kp_bucket_lock(adoption->bucket));
	member = kp_bucket_find(adoption->bucket, task);
	account = member ? kp_account_of(member, adoption->family) : NULL;
	if (account)
		kp_account_open(account, task);
	raw_spin_unlock_irq(kp_bucket_lock(adoption->bucket));
	task_unlock(task);
}

/*
 * Make @task a member: 1 if it joined, 0 if it was one or is exiting. If it is running, it is
 * counted from its next switch or kp_cpus_refresh().
 */
static int adopt(struct kp_family *family, struct task_struct *task,
		 struct kinperf_refusal *refusal)
{
	struct adoption adoption = { .family = family, .task = task, .bucket = kp_bucket_of(task) };
	int result = ADOPTION_NEEDS_MEMBER;

	if (family->target == KP_TARGET_NONE)
		WRITE_ONCE(family->target, KP_TARGET_TASKS);
	/* Memory comes before the lock, because the caller's cgroup may make it wait for that. */
	if (kp_keeps_accounts(family)) {
		adoption.account = kp_pool_alloc(&family->account_pool, GFP_KERNEL_ACCOUNT);
		if (!adoption.account)
			return -ENOMEM;
	}
	if (seems_to_be_member(&adoption))
		result = adopt_with_memory(&adoption, refusal);
	if (result == ADOPTION_NEEDS_MEMBER)
		result = kp_member_alloc_sleeping(&adoption.member, refusal) ?:
				 adopt_with_memory(&adoption, refusal);
	if (result == ADOPTION_DONE)
		tell_its_cpu(&adoption);
	if (result == ADOPTION_DONE && family->needs & KP_NEEDS_RESOURCES)
		open_account(&adoption);

	if (adoption.member)
		kp_member_free_sleeping(adoption.member);
	if (adoption.account)
		kp_pool_free(&family->account_pool, adoption.account);
	return result < 0 ? result : result == ADOPTION_DONE;
}

static int deny(const struct task_struct *task)
{
	return READ_ONCE(task->flags) & PF_EXITING ? 0 : -EPERM;
}

/* 1 if @task joined, 0 if it is a member or is exiting, -EPERM if it is denied. */
static int adopt_if_allowed(struct kp_family *family, struct task_struct *task,
			    struct kinperf_refusal *refusal)
{
	return kp_family_may_take(family, task) ? adopt(family, task, refusal) : deny(task);
}

/* Likewise. An unprivileged family must not judge a task in the middle of an exec. */
int kp_adopt(struct kp_family *family, struct task_struct *task, struct kinperf_attach *request)
{
	struct rw_semaphore *exec_lock = &task->signal->exec_update_lock;
	int result;

	if (family->privileged) {
		result = adopt_if_allowed(family, task, &request->refusal);
	} else if (!kp_has_creators_ids(family, task)) {
		/* Without the lock, which another user can keep for as long as they like. */
		result = deny(task);
	} else if (down_read_killable(exec_lock)) {
		result = -EINTR;
	} else {
		result = adopt_if_allowed(family, task, &request->refusal);
		up_read(exec_lock);
	}
	request->joined += result > 0;
	return result;
}
