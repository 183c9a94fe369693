/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_QUEUE_H
#define KP_QUEUE_H

#include <linux/workqueue.h>

/* There are several, since a queue runs only so many items at once, and the rest wait in line. */
enum kp_queue {
	/* Wake-ups and refills, which never wait, beside a few items of which there is only one each. */
	KP_QUEUE_PROMPT,
	/* For these three, users can queue an item for each family, and perf can make each wait long. */
	KP_QUEUE_GET_COUNTERS,
	KP_QUEUE_PUT_COUNTERS,
	KP_QUEUE_END,
	KP_QUEUE_TURNS, /* a dealer for each CPU */
	KP_QUEUE_BACKEND, /* wakes the readers of shared rings, and frees views and rings */
	KP_NR_QUEUES,
};

extern struct workqueue_struct *kp_queues[KP_NR_QUEUES];

int kp_queues_init(void);
void kp_queues_exit(void);

#endif /* KP_QUEUE_H */
