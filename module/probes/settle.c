// SPDX-License-Identifier: GPL-2.0
/*
 * Settling: makes a task join the families of the cgroup that it is in, and leave those of any
 * other. Called with interrupts off: by the task, by an interrupt on top of it, or by the worker
 * for moves while the task is not running. Never under a run-queue lock, since it allocates.
 */
#include "base/compat.h"
#include "probes/fold.h"
#include "probes/record.h"
#include "probes/settle.h"
#include "probes/switch.h"
#include "state/accounts.h"
#include "state/cgroup.h"
#include "state/room.h"
#include "state/table.h"

/* What settling makes before it takes the bucket's lock. Whatever is left in it gets freed. */
struct settlement {
	struct task_struct *task;
	struct kp_bucket *bucket;
	const struct kp_settle_try *try; /* NULL if the task is current */
	struct kp_placement placement;
	struct kp_membership *from, *to;
	struct kp_member *member;
	struct kp_account *accounts;
};

/* Under the lock, so that a change which is under way is waited for. */
static void look(struct settlement *settlement)
{
	raw_spin_lock(kp_bucket_lock(settlement->bucket));
	settlement->from = kp_membership_of(kp_bucket_find(settlement->bucket, settlement->task));
	settlement->placement.cgroup = kp_cgroup_of(settlement->task);
	raw_spin_unlock(kp_bucket_lock(settlement->bucket));
}

static bool take_memory(struct settlement *settlement)
{
	if (!settlement->to)
		return true;
	if (settlement->from)
		return kp_accounts_take(&settlement->accounts, settlement->from, settlement->to);
	settlement->member = kp_member_new(settlement->task, settlement->to);
	return settlement->member;
}

static void free_leftovers(struct settlement *settlement)
{
	kp_accounts_free(settlement->accounts);
	if (settlement->member)
		kp_member_free(settlement->member);
	settlement->accounts = NULL;
	settlement->member = NULL;
}

/*
 * Under the bucket's lock. While a move is unsettled, a CPU takes that lock to name the task that
 * it switches to, so one that is not running now cannot start before we have done. A switch that
 * began before the move does not, and an interrupt waits for that one.
 */
static bool may_be_running(const struct settlement *settlement)
{
	const struct task_struct *task = settlement->task;
	const unsigned int cpu = task_cpu(task);

	if (READ_ONCE(task->on_rq) && !settlement->try->has_interrupted)
		return true;
	if (cpu_online(cpu) && READ_ONCE(per_cpu_ptr(&kp_cpus, cpu)->incoming) == task)
		return true;
	/* Pairs with the run-queue lock: a task is on the CPU before it is dequeued or replaced. */
	smp_rmb();
	return kp_is_on_cpu(task);
}

/* Under the member's bucket's lock, while it still has its account. */
void kp_count_move_out(struct kp_family *family, const struct kp_member *member)
{
	struct kp_account *account = kp_account_of(member, family);

	/* First, so that the record has just what the totals have. */
	if (account && family->needs & KP_NEEDS_WAITS)
		kp_wait_abandon(account);
	kp_record_exit(family, member, KINPERF_MEMBER_MOVED);
	atomic64_inc(kp_status_field(family, moved_out));
	kp_family_count_out(family);
}

static void move_out(struct settlement *settlement, struct kp_member *member)
{
	struct kp_family *family;

	kp_for_each_family(family, settlement->from) {
		if (!kp_has_cgroup(family) || kp_membership_has(settlement->to, family))
			continue;
		kp_count_move_out(family, member);
		kp_account_drop(&member->accounts, family, &settlement->accounts);
	}
}

static void move_in(const struct settlement *settlement, const struct kp_member *member)
{
	struct kp_family *family;

	kp_for_each_family(family, settlement->to) {
		struct kp_account *account = kp_account_of(member, family);

		if (!kp_has_cgroup(family) || kp_membership_has(settlement->from, family))
			continue;
		if (account)
			kp_account_open(account, settlement->task);
		kp_family_count_in(family, kp_status_field(family, moved_in));
		kp_record_move_in(family, member);
	}
}

static void change_member(struct settlement *settlement, struct kp_member *member)
{
	kp_accounts_add_taken(&member->accounts, &settlement->accounts);
	move_out(settlement, member);
	if (settlement->to) {
		rcu_assign_pointer(member->membership, settlement->to);
		move_in(settlement, member);
	} else {
		kp_bucket_remove(settlement->bucket, member);
		settlement->member = member;
	}
}

/* Fails if the task's birth probe has just made it a member. */
static int add_member(struct settlement *settlement)
{
	if (kp_bucket_insert(settlement->bucket, settlement->member, settlement->task))
		return -EAGAIN;
	move_in(settlement, settlement->member);
	settlement->member = NULL;
	return 0;
}

/* Under the bucket's lock. */
static int commit(struct settlement *settlement)
{
	struct kp_member *member = kp_bucket_find(settlement->bucket, settlement->task);
	int err = 0;

	/* PF_EXITING is set before the exit probe takes this lock. */
	if (READ_ONCE(settlement->task->flags) & PF_EXITING)
		return -ESRCH;
	if (kp_membership_of(member) != settlement->from ||
	    kp_cgroup_of(settlement->task) != settlement->placement.cgroup)
		return -EAGAIN;
	if (!settlement->try)
		kp_fold_and_stop();
	else if (may_be_running(settlement))
		return -EBUSY;

	if (member)
		change_member(settlement, member);
	else
		err = add_member(settlement);
	if (!settlement->try)
		kp_refresh();
	return err;
}

static int try_to_settle(struct settlement *settlement)
{
	const bool may_lose = !settlement->try || settlement->try->may_lose;
	struct kp_placement *placement = &settlement->placement;
	int err;

	look(settlement);
	settlement->to = kp_place(placement, settlement->from);
	if (settlement->to != settlement->from && !take_memory(settlement)) {
		placement->is_short = true;
		/* With no takers it needs no memory, so this ends. */
		placement->takers++;
		return may_lose ? -EAGAIN : -ENOMEM;
	}
	if (placement->lacks_memory && !may_lose)
		return -ENOMEM;
	if (settlement->to == settlement->from)
		return 0;

	raw_spin_lock(kp_bucket_lock(settlement->bucket));
	err = commit(settlement);
	raw_spin_unlock(kp_bucket_lock(settlement->bucket));
	return err;
}

static int settle(struct task_struct *task, const struct task_struct *judged,
		  const struct kp_settle_try *try, enum kp_arrival arrival)
{
	struct settlement settlement = { .task = task, .try = try, .placement.judged = judged };
	int err;

	lockdep_assert_irqs_disabled();
	if (!kp_has_cgroup_targets() || READ_ONCE(task->flags) & (PF_EXITING | PF_KTHREAD))
		return 0;
	settlement.bucket = kp_bucket_of(task);
	/* Each further try follows somebody else's change to this task. */
	do {
		err = try_to_settle(&settlement);
		free_leftovers(&settlement);
	} while (err == -EAGAIN);
	if (!err)
		kp_note_left_out(&settlement.placement, settlement.to, arrival);
	return err == -ESRCH ? 0 : err;
}

/* @judged is current, or NULL in the middle of an exec. */
void kp_settle_current(const struct task_struct *judged, enum kp_arrival arrival)
{
	settle(current, judged, NULL, arrival);
}

/*
 * Only while a move is unsettled. Changes nothing and gives -EBUSY if @task may be running, or
 * -ENOMEM if memory is short and @try may not lose it.
 */
int kp_settle_other(struct task_struct *task, const struct kp_settle_try *try)
{
	return settle(task, try->may_judge ? task : NULL, try, KP_ARRIVAL_MOVE);
}
