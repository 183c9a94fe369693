/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_NOTIFIER_H
#define KP_NOTIFIER_H

#include <linux/irq_work.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

/* Those who wait for news of one family, by poll() or for SIGIO. */
struct kp_notifier {
	atomic_t pending; /* EPOLL* that are still to be announced */
	struct irq_work interrupt;
	struct work_struct work; /* only used with KP_HAS_RT_RULES */
	wait_queue_head_t waiters;
	struct fasync_struct *fasync;
};

void kp_notifier_init(struct kp_notifier *notifier);
void kp_notifier_stop(struct kp_notifier *notifier);
void kp_notify(struct kp_notifier *notifier, __poll_t conditions);

#endif /* KP_NOTIFIER_H */
