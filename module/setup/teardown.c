// SPDX-License-Identifier: GPL-2.0
/*
 * Teardown: workers take closed families apart, since that needs grace periods, which close() should
 * not wait for. Nor does any other call, unless it would otherwise be refused for something that a
 * closed family still holds. Process context only.
 */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "base/queue.h"
#include "setup/dismissal.h"
#include "setup/hotplug.h"
#include "setup/registration.h"
#include "setup/sources.h"
#include "setup/teardown.h"
#include "state/accounts.h"

/* Families that close within this time share their grace periods and one sweep of the table. */
#define BATCH_DELAY msecs_to_jiffies(10)

static DEFINE_SPINLOCK(teardown_lock);
static LIST_HEAD(next_batch);
static bool is_next_urgent; /* somebody waits for what it holds */
static LIST_HEAD(unfinished); /* by number */
static u64 last_number;
static unsigned long progress; /* changes whenever something has been given back */
static DECLARE_WAIT_QUEUE_HEAD(progress_waiters);

static void release_memory(struct kp_family *family)
{
	if (family->holds_probes)
		kp_hotplug_remove(family);
	kp_notifier_stop(&family->notifier);
	kp_accounts_stop(family);
	free_percpu(family->slots);
	kp_mapping_free(&family->mapping);
	kp_uncharge(&family->charge);
}

static void release_counters_and_probes(struct kp_family *family)
{
	kp_sources_put_counters(family);
	if (family->holds_probes)
		kp_probes_put(family);
}

static void free_family(struct kp_family *family)
{
	if (family->outlet && family->growth.owner)
		family->outlet->release(family);
	put_pid(family->creator_pid);
	put_pid_ns(family->pid_ns);
	put_cred(family->creator);
	kvfree(family->events_at_syscall);
	kvfree(family);
}

/* For a family that a failed CREATE built in part. It has had no member, and holds no counter. */
void kp_family_discard(struct kp_family *family)
{
	release_memory(family);
	release_counters_and_probes(family);
	free_family(family);
}

static void announce_progress(struct kp_family *finished)
{
	spin_lock(&teardown_lock);
	if (finished)
		list_del(&finished->teardown.unfinished_link);
	WRITE_ONCE(progress, progress + 1);
	spin_unlock(&teardown_lock);
	wake_up_all(&progress_waiters);
}

/* Dealers look at its slots until it has put its counters, and a worker may be about to add some. */
static bool needs_memory_to_the_end(const struct kp_family *family)
{
	return family->needs & KP_NEEDS_TURNS || family->growth.has_used_workers;
}

static void finish_teardown(struct kp_family *family)
{
	release_counters_and_probes(family);
	if (needs_memory_to_the_end(family))
		release_memory(family);
	announce_progress(family);
	free_family(family);
}

static void finish_from_worker(struct work_struct *work)
{
	finish_teardown(container_of(work, struct kp_family, teardown.work));
}

static void tear_down_batch(struct work_struct *work)
{
	struct kp_family *family, *next;
	LIST_HEAD(batch);
	bool is_urgent;

	spin_lock(&teardown_lock);
	list_splice_init(&next_batch, &batch);
	is_urgent = is_next_urgent;
	is_next_urgent = false;
	spin_unlock(&teardown_lock);
	if (list_empty(&batch))
		return;

	kp_dismiss(&batch, is_urgent);
	list_for_each_entry_safe(family, next, &batch, teardown.batch_link) {
		if (!needs_memory_to_the_end(family))
			release_memory(family);
		if (!kp_may_have_counters(family)) {
			finish_teardown(family);
			continue;
		}
		announce_progress(NULL);
		/* perf can take seconds over many counters, which must not hold up other families. */
		INIT_WORK(&family->teardown.work, finish_from_worker);
		queue_work(kp_queues[KP_QUEUE_PUT_COUNTERS], &family->teardown.work);
	}
}

static DECLARE_DELAYED_WORK(batch_work, tear_down_batch);

static void hurry(void)
{
	spin_lock(&teardown_lock);
	is_next_urgent = true;
	spin_unlock(&teardown_lock);
	mod_delayed_work(kp_queues[KP_QUEUE_PROMPT], &batch_work, 0);
}

/* For a family that holds its probes. Never waits. */
void kp_family_close(struct kp_family *family)
{
	/* Others, native perf among them, may be about to ask for the same hardware. */
	const bool is_urgent = family->needs & KP_NEEDS_COUNTERS;

	kp_charge_close(&family->charge);
	spin_lock(&teardown_lock);
	family->teardown.number = ++last_number;
	list_add_tail(&family->teardown.unfinished_link, &unfinished);
	list_add_tail(&family->teardown.batch_link, &next_batch);
	spin_unlock(&teardown_lock);

	if (is_urgent)
		hurry();
	else
		queue_delayed_work(kp_queues[KP_QUEUE_PROMPT], &batch_work, BATCH_DELAY);
}

/* For rmmod, when every family is closed. */
void kp_teardowns_finish(void)
{
	flush_delayed_work(&batch_work);
	drain_workqueue(kp_queues[KP_QUEUE_PUT_COUNTERS]);
}

static void look_at_teardowns(struct kp_teardown_watch *watch)
{
	const struct kp_family *oldest;

	spin_lock(&teardown_lock);
	oldest = list_first_entry_or_null(&unfinished, struct kp_family, teardown.unfinished_link);
	watch->is_any_pending = oldest && oldest->teardown.number <= watch->last_number;
	watch->progress = progress;
	spin_unlock(&teardown_lock);
	watch->is_own_pending = watch->is_any_pending && kp_caller_has_closed_families();
}

/* Before a call's first try. Families that close later are not waited for, so the wait ends. */
void kp_teardown_watch_begin(struct kp_teardown_watch *watch)
{
	spin_lock(&teardown_lock);
	watch->last_number = last_number;
	spin_unlock(&teardown_lock);
	look_at_teardowns(watch);
}

static bool may_be_held_by_closed(const struct kp_teardown_watch *watch, int result,
				  const struct kinperf_refusal *refusal)
{
	if (result != -EDQUOT)
		return result == -ENOSPC || result == -ENOMEM;
	switch (refusal->limit) {
	case KINPERF_LIMIT_USER_FAMILIES:
	case KINPERF_LIMIT_USER_LOCKED_KB:
		return watch->is_own_pending;
	case KINPERF_LIMIT_TASK_FAMILIES:
	case KINPERF_LIMIT_COUNTERS:
	case KINPERF_LIMIT_MEMBERS:
	case KINPERF_LIMIT_FAMILY_OVERLAPS:
		return true;
	default:
		return false;
	}
}

/*
 * After each try, whose outcome is *@result. If closed families may hold what it lacked, this waits
 * until they have given something back, and returns true for another try. A caller that is killed
 * meanwhile gets -EINTR.
 */
bool kp_teardown_may_cure(struct kp_teardown_watch *watch, int *result,
			  const struct kinperf_refusal *refusal)
{
	if (!watch->is_any_pending || !may_be_held_by_closed(watch, *result, refusal))
		return false;
	hurry();
	if (wait_event_killable(progress_waiters, READ_ONCE(progress) != watch->progress) ||
	    fatal_signal_pending(current)) {
		*result = -EINTR;
		return false;
	}
	look_at_teardowns(watch);
	return true;
}
