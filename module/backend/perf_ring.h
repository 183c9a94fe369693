/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PERF_RING_H
#define KP_PERF_RING_H

#include <linux/irq_work.h>
#include <linux/perf_event.h>
#include <linux/workqueue.h>

#include "base/pages.h"
#include "state/charge.h"

/* A ring as perf maps it. Nothing is ever read back from its pages but the tail, which may be anything. */
struct kp_perf_ring {
	struct perf_event_mmap_page *first_page;
	void *data; /* mapped twice in a row */
	u32 size; /* 0 if it has only the first page */
	u32 watermark;
	bool is_paused;

	atomic64_t state; /* see perf_ring.c */
	u64 head, next_wakeup; /* these two belong to whichever writer is alone */
	atomic64_t nr_samples; /* of views that wake their readers by count */
	atomic64_t unreported_losses;
	atomic_t is_readable; /* from a wake-up until the next poll() */

	/* Changed under rings_lock. */
	struct list_head views;
	unsigned int nr_views, nr_mappings;

	struct irq_work wake_interrupt; /* these two wake the readers of all its views */
	struct work_struct wake_work;
	struct kp_pages pages; /* the first, and then those of the data twice */
	struct kp_charge charge;
	struct rcu_work free_work;
};

u64 *kp_perf_ring_reserve(struct kp_perf_ring *ring, u32 size);
bool kp_perf_ring_commit(struct kp_perf_ring *ring, bool wants_wakeup);

#endif /* KP_PERF_RING_H */
