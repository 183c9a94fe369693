/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_QUEUE_H
#define KP_QUEUE_H

#include <linux/workqueue.h>

/* There are three, so that work of one kind never waits in line behind another. */
enum kp_queue {
	KP_QUEUE_PROMPT, /* what running families wait for: wake-ups, refills, repairs, probes */
	KP_QUEUE_COUNTERS, /* getting a new family's counters */
	KP_QUEUE_TEARDOWN,
	KP_NR_QUEUES,
};

extern struct workqueue_struct *kp_queues[KP_NR_QUEUES];

int kp_queues_init(void);
void kp_queues_exit(void);

#endif /* KP_QUEUE_H */
