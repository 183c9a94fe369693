// SPDX-License-Identifier: GPL-2.0
/*
 * A family's sticky status, and telling its readers. Gaps and lost tasks are noted with interrupts
 * off, perhaps under a run-queue lock; kp_status_notify() is also safe in an NMI.
 */
#include <linux/fs.h>
#include <linux/poll.h>

#include "family.h"
#include "record.h"
#include "status.h"

static struct kinperf_event_status *status_of_event(const struct kp_family *family,
						    unsigned int event)
{
	const struct kinperf_mapping *layout = family->mapping.layout;

	return kp_mapping_at(&family->mapping,
			     layout->event_status_offset + event * layout->event_status_stride);
}

void kp_status_init(struct kp_family *family, bool enabled)
{
	family->status = kp_mapping_at(&family->mapping, family->mapping.layout->status_offset);
	family->status->size = sizeof(*family->status);
	family->status->flags = (enabled ? KINPERF_STATUS_ENABLED : 0) |
				(family->privileged ? KINPERF_STATUS_PRIVILEGED : 0);
	for (unsigned int i = 0; i < family->nr_events; i++) {
		status_of_event(family, i)->size = sizeof(struct kinperf_event_status);
		status_of_event(family, i)->failed_cpu = -1;
	}
}

void kp_status_change(struct kp_family *family, u32 flag, bool set)
{
	const u32 flags = family->status->flags;

	lockdep_assert_held(&family->lock);
	/* Pairs with kp_family_is(), and with readers of the mapping. */
	smp_store_release(&family->status->flags, set ? flags | flag : flags & ~flag);
}

static void count_failure(struct kp_family *family)
{
	WRITE_ONCE(family->status->failures, family->status->failures + 1);
	kp_status_change(family, KINPERF_STATUS_FAILED, true);
}

/* The first time that members run on this CPU with @event uncounted, for this @cause. */
void kp_status_note_gap(struct kp_family *family, unsigned int event, u32 cause)
{
	struct kinperf_event_status *status = status_of_event(family, event);
	bool fails;

	raw_spin_lock(&family->lock);
	fails = cause & KINPERF_CAUSES_FAILED && status->failed_cpu < 0;
	WRITE_ONCE(status->causes, status->causes | cause);
	kp_status_change(family, KINPERF_STATUS_GAP, true);
	if (fails) {
		WRITE_ONCE(status->failed_cpu, smp_processor_id());
		kp_record_failure(family, event, cause);
		count_failure(family);
	}
	raw_spin_unlock(&family->lock);
	if (fails)
		kp_status_notify(family, EPOLLERR);
}

void kp_status_note_lost_task(struct kp_family *family)
{
	raw_spin_lock(&family->lock);
	if (atomic64_inc_return(kp_status_field(family, lost_tasks)) == 1)
		kp_record_failure(family, -1, KINPERF_CAUSE_LOST_TASK);
	count_failure(family);
	raw_spin_unlock(&family->lock);
	kp_status_notify(family, EPOLLERR);
}

bool kp_status_has_new_failure(const struct kp_family *family)
{
	return READ_ONCE(family->status->failures) != READ_ONCE(family->acked_failures);
}

void kp_status_ack(struct kp_family *family)
{
	raw_spin_lock_irq(&family->lock);
	WRITE_ONCE(family->acked_failures, family->status->failures);
	raw_spin_unlock_irq(&family->lock);
}

/* Most callers may not wake anyone, so an irq_work does. */
void kp_status_notify(struct kp_family *family, __poll_t conditions)
{
	atomic_or((__force int)conditions, &family->pending);
	irq_work_queue(&family->notify);
}

void kp_status_announce(struct irq_work *work)
{
	struct kp_family *family = container_of(work, struct kp_family, notify);
	const __poll_t conditions = (__force __poll_t)atomic_xchg(&family->pending, 0);

	wake_up_all(&family->waiters);
	if (conditions & EPOLLERR)
		kill_fasync(&family->fasync, SIGIO, POLL_ERR);
	if (conditions & EPOLLIN)
		kill_fasync(&family->fasync, SIGIO, POLL_IN);
	if (conditions & EPOLLHUP)
		kill_fasync(&family->fasync, SIGIO, POLL_HUP);
}
