// SPDX-License-Identifier: GPL-2.0
/*
 * Wakes and signals a family's readers. kp_notify() is for any context, an NMI or the scheduler
 * too. Those may not wake anyone, so an irq_work does it for them.
 */
#include <linux/fs.h>
#include <linux/poll.h>

#include "base/compat.h"
#include "base/queue.h"
#include "state/notifier.h"

static void announce(struct kp_notifier *notifier)
{
	const __poll_t conditions = (__force __poll_t)atomic_xchg(&notifier->pending, 0);

	wake_up_all(&notifier->waiters);
	if (conditions & EPOLLERR)
		kill_fasync(&notifier->fasync, SIGIO, POLL_ERR);
	if (conditions & EPOLLIN)
		kill_fasync(&notifier->fasync, SIGIO, POLL_IN);
	if (conditions & EPOLLHUP)
		kill_fasync(&notifier->fasync, SIGIO, POLL_HUP);
}

static void announce_from_worker(struct work_struct *work)
{
	announce(container_of(work, struct kp_notifier, work));
}

/*
 * On PREEMPT_RT, waking takes locks that sleep. The kernel would run an ordinary irq_work in a
 * thread bound to this CPU, which a real-time member can starve. A worker can run elsewhere.
 */
static void on_interrupt(struct irq_work *interrupt)
{
	struct kp_notifier *notifier = container_of(interrupt, struct kp_notifier, interrupt);

	if (KP_HAS_RT_RULES)
		queue_work(kp_queues[KP_QUEUE_PROMPT], &notifier->work);
	else
		announce(notifier);
}

void kp_notify(struct kp_notifier *notifier, __poll_t conditions)
{
	atomic_or((__force int)conditions, &notifier->pending);
	irq_work_queue(&notifier->interrupt);
}

void kp_notifier_init(struct kp_notifier *notifier)
{
	notifier->interrupt = IRQ_WORK_INIT_HARD(on_interrupt);
	INIT_WORK(&notifier->work, announce_from_worker);
	init_waitqueue_head(&notifier->waiters);
}

/* After the last kp_notify(). */
void kp_notifier_stop(struct kp_notifier *notifier)
{
	irq_work_sync(&notifier->interrupt);
	if (KP_HAS_RT_RULES)
		cancel_work_sync(&notifier->work);
}
