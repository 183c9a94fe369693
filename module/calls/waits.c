// SPDX-License-Identifier: GPL-2.0
/*
 * SAMPLE_WAITS: samples the members that are waiting, from outside. A member that is visited twice
 * has only its new wait sampled. Process context only.
 */
#include <linux/bitfield.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "base/unwind.h"
#include "calls/waits.h"
#include "probes/sample.h"
#include "probes/trigger.h"
#include "state/rights.h"
#include "state/room.h"
#include "state/slot.h"
#include "state/table.h"

/* The cursor: a bucket's number plus one, and the id of the last member that is done with there. */
#define CURSOR_BUCKET GENMASK_ULL(19, 0)
#define CURSOR_ID GENMASK_ULL(63, 20)

/* One member in turn. */
struct waiter {
	struct kp_family *family;
	const struct kp_bucket *bucket;
	u64 id, last_done_id;
	s64 since; /* which wait the snapshot is of */
	struct kp_snapshot *snapshot; /* with a reference to its task */
};

/* Under the bucket's lock, which keeps the task from exiting. NULL if it has left, or is running. */
static struct kp_account *waiting_account(const struct waiter *waiter)
{
	const struct kp_member *member = kp_bucket_find(waiter->bucket, waiter->snapshot->task);
	struct kp_account *account = member ? kp_account_of(member, waiter->family) : NULL;

	return account && kp_is_waiting(account) ? account : NULL;
}

static bool find_next_waiter(struct waiter *waiter)
{
	const struct kp_member *member;

	raw_spin_lock_irq(kp_bucket_lock(waiter->bucket));
	member = kp_bucket_next(waiter->bucket, waiter->family, waiter->last_done_id);
	if (member) {
		waiter->id = member->id;
		waiter->snapshot->task = get_task_struct(member->task);
	}
	raw_spin_unlock_irq(kp_bucket_lock(waiter->bucket));
	return member;
}

static bool copy_regs(struct waiter *waiter)
{
	struct kp_snapshot *snapshot = waiter->snapshot;
	const struct pt_regs *regs = NULL;
	struct kp_account *account;

	raw_spin_lock_irq(kp_bucket_lock(waiter->bucket));
	account = waiting_account(waiter);
	if (account) {
		/* The member cannot resume without this lock. */
		struct kp_room *room = kp_room_lock(account);

		waiter->since = account->resources->wait.since;
		regs = kp_is_waiting(account) ? kp_saved_user_regs(snapshot->task) : NULL;
		if (regs)
			snapshot->regs = *regs;
		kp_room_unlock(room);
	}
	raw_spin_unlock_irq(kp_bucket_lock(waiter->bucket));
	return regs;
}

/* Returns whether the member is waiting. With @is_denied the wait is only counted as lost. */
static bool take_snapshot(struct waiter *waiter, bool is_denied)
{
	const struct kp_family *family = waiter->family;

	if (!copy_regs(waiter))
		return false;
	waiter->snapshot->is_denied = is_denied ||
				      !kp_family_may_take(family, waiter->snapshot->task);
	if (waiter->snapshot->is_denied)
		return true;
	if (family->sample_parts & KINPERF_SAMPLE_USER_CHAIN)
		kp_snapshot_chain(waiter->snapshot);
	kp_snapshot_stack(waiter->snapshot, family->stack_size);
	return true;
}

/* For an unprivileged family, the lock keeps an exec from putting another program's memory there. */
static int take_snapshot_safely(struct waiter *waiter)
{
	struct task_struct *task = waiter->snapshot->task;
	bool is_taken;

	if (waiter->family->privileged)
		return take_snapshot(waiter, false);
	/* Without the lock, which another user can keep for as long as they like. */
	if (!kp_has_creators_ids(waiter->family, task))
		return take_snapshot(waiter, true);
	if (down_read_killable(&task->signal->exec_update_lock))
		return -EINTR;
	is_taken = take_snapshot(waiter, false);
	up_read(&task->signal->exec_update_lock);
	return is_taken;
}

/* Returns -ENOBUFS, with nothing changed, if the ring must be read first. */
static int sample_snapshot(const struct waiter *waiter)
{
	struct kp_account *account;
	struct kp_slot *slot;
	int err = 0;

	raw_spin_lock_irq(kp_bucket_lock(waiter->bucket));
	slot = this_cpu_ptr(waiter->family->slots);
	account = waiting_account(waiter);
	if (!kp_ring_has_room(&slot->ring, kp_sample_max_size(waiter->family), KP_RANK_SAMPLE))
		err = -ENOBUFS;
	else if (account)
		kp_trigger_snapshot(slot, kp_wait_split(account, waiter->since), waiter->snapshot);
	raw_spin_unlock_irq(kp_bucket_lock(waiter->bucket));
	return err;
}

static int sample_bucket(struct waiter *waiter)
{
	int result = 0;

	while (result >= 0 && find_next_waiter(waiter)) {
		result = fatal_signal_pending(current) ? -EINTR : take_snapshot_safely(waiter);
		if (result > 0)
			result = sample_snapshot(waiter);
		if (!result)
			waiter->last_done_id = waiter->id;
		put_task_struct(waiter->snapshot->task);
		cond_resched();
	}
	if (!result)
		waiter->last_done_id = 0;
	return result;
}

int kp_sample_waits(struct kp_family *family, struct kinperf_waits *request)
{
	struct waiter waiter = { .family = family,
				 .last_done_id = FIELD_GET(CURSOR_ID, request->cursor) };
	u64 next = request->cursor ? FIELD_GET(CURSOR_BUCKET, request->cursor) - 1 : 0;
	int err = 0;

	if (request->reserved || next >= kp_table.nr_buckets)
		return -EINVAL;
	if (!(family->needs & KP_NEEDS_WAIT_SAMPLES))
		return -EOPNOTSUPP;
	request->cursor = 0;
	if (!kp_family_is(family, KINPERF_STATUS_ENABLED))
		return 0;
	waiter.snapshot = kvzalloc(struct_size(waiter.snapshot, stack, family->stack_size),
				   GFP_KERNEL_ACCOUNT);
	if (!waiter.snapshot)
		return -ENOMEM;

	for (; !err && next < kp_table.nr_buckets; next++) {
		waiter.bucket = &kp_table.buckets[array_index_nospec(next, kp_table.nr_buckets)];
		if (kp_bucket_is_empty(waiter.bucket))
			waiter.last_done_id = 0;
		else
			err = sample_bucket(&waiter);
	}
	kvfree(waiter.snapshot);
	if (err != -ENOBUFS)
		return err;
	/* An id that is too long loses its high bits, which only repeats some of the bucket. */
	request->cursor = FIELD_PREP(CURSOR_BUCKET, next) |
			  FIELD_PREP(CURSOR_ID, waiter.last_done_id);
	return 0;
}
