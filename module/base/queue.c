// SPDX-License-Identifier: GPL-2.0
/* The module's workqueues. Loading makes them, and any context but an NMI may queue work. */
#include "base/queue.h"

struct workqueue_struct *kp_queues[KP_NR_QUEUES];

/* Unbound, so that a real-time task that never sleeps cannot keep a worker from running. */
int kp_queues_init(void)
{
	kp_queues[KP_QUEUE_PROMPT] = alloc_workqueue("kinperf", WQ_UNBOUND | WQ_HIGHPRI, 0);
	kp_queues[KP_QUEUE_GET_COUNTERS] = alloc_workqueue("kinperf_get", WQ_UNBOUND, 0);
	kp_queues[KP_QUEUE_PUT_COUNTERS] = alloc_workqueue("kinperf_put", WQ_UNBOUND, 0);
	kp_queues[KP_QUEUE_END] = alloc_workqueue("kinperf_end", WQ_UNBOUND, 0);
	kp_queues[KP_QUEUE_TURNS] = alloc_workqueue("kinperf_turns", WQ_UNBOUND | WQ_HIGHPRI, 0);
	kp_queues[KP_QUEUE_BACKEND] = alloc_workqueue("kinperf_backend", WQ_UNBOUND, 0);
	for (enum kp_queue queue = 0; queue < KP_NR_QUEUES; queue++) {
		if (!kp_queues[queue]) {
			kp_queues_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void kp_queues_exit(void)
{
	for (enum kp_queue queue = 0; queue < KP_NR_QUEUES; queue++) {
		if (kp_queues[queue])
			destroy_workqueue(kp_queues[queue]);
	}
}
