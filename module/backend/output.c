// SPDX-License-Identifier: GPL-2.0
/*
 * What all of the backend's records have in common: finding room, reporting losses, the trailer
 * of sample_id_all, and waking readers. With interrupts off, or in an NMI.
 */
#include <linux/poll.h>

#include "backend/output.h"
#include "backend/perf_ring.h"

#define LOST_RECORD_SIZE (sizeof(struct perf_event_header) + 2 * sizeof(u64))

void kp_put_header(struct kp_cursor *cursor, u32 type, u16 misc, u16 size)
{
	struct perf_event_header *header = (void *)kp_take_words(cursor, 1);

	if (header)
		*header = (struct perf_event_header){ type, misc, size };
}

void kp_put_pair(struct kp_cursor *cursor, u32 first, u32 second)
{
	u32 *pair = (u32 *)kp_take_words(cursor, 1);

	if (!pair)
		return;
	pair[0] = first;
	pair[1] = second;
}

void kp_put_trailer(struct kp_cursor *cursor, const struct kp_output *output)
{
	const struct kp_view *view = output->view;
	const u64 type = view->attr.sample_id_all ? view->attr.sample_type : 0;

	if (type & PERF_SAMPLE_TID)
		kp_put_pair(cursor, output->ids.pid, output->ids.tid);
	if (type & PERF_SAMPLE_TIME)
		kp_put_word(cursor, output->time);
	if (type & PERF_SAMPLE_ID)
		kp_put_word(cursor, view->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		kp_put_word(cursor, view->id);
	if (type & PERF_SAMPLE_CPU)
		kp_put_pair(cursor, smp_processor_id(), 0);
	if (type & PERF_SAMPLE_IDENTIFIER)
		kp_put_word(cursor, view->id);
}

u32 kp_trailer_size(const struct kp_output *output)
{
	struct kp_cursor measure = {};

	kp_put_trailer(&measure, output);
	return measure.count * sizeof(u64);
}

/* NULL if records have nowhere to go, which as in perf is no loss. */
static struct kp_perf_ring *ring_to_write(const struct kp_view *view)
{
	struct kp_perf_ring *ring = rcu_dereference_sched(view->ring);

	return ring && ring->size ? ring : NULL;
}

bool kp_output_open(struct kp_output *output, struct kp_view *view, struct kp_ids ids)
{
	*output = (struct kp_output){ .view = view, .ids = ids, .ring = ring_to_write(view) };
	if (output->ring)
		output->time = view->clock();
	return output->ring;
}

static void count_loss(struct kp_view *view, struct kp_perf_ring *ring)
{
	atomic64_inc(&view->lost);
	atomic64_inc(&ring->unreported_losses);
}

/* Counts a record that was due and is not written. */
void kp_output_lose(struct kp_view *view)
{
	struct kp_perf_ring *ring = ring_to_write(view);

	if (ring)
		count_loss(view, ring);
}

/* Room for @size bytes at the cursor, behind a record of the losses so far if there are any. */
static bool reserve_behind_losses(struct kp_output *output, u32 size)
{
	struct kp_perf_ring *ring = output->ring;
	u32 report_size = 0;
	u64 losses = 0;

	if (READ_ONCE(ring->is_paused))
		return false;
	if (unlikely(atomic64_read(&ring->unreported_losses)))
		losses = atomic64_xchg(&ring->unreported_losses, 0);
	if (losses)
		report_size = LOST_RECORD_SIZE + kp_trailer_size(output);
	output->cursor.words = kp_perf_ring_reserve(ring, report_size + size);
	if (!output->cursor.words) {
		atomic64_add(losses, &ring->unreported_losses);
		return false;
	}
	if (losses) {
		kp_put_header(&output->cursor, PERF_RECORD_LOST, 0, report_size);
		kp_put_word(&output->cursor, output->view->id);
		kp_put_word(&output->cursor, losses);
		kp_put_trailer(&output->cursor, output);
	}
	return true;
}

/* Fill @size bytes at the cursor, then call kp_output_commit(). False if the record is lost. */
bool kp_output_reserve(struct kp_output *output, u32 size)
{
	if (likely(reserve_behind_losses(output, size)))
		return true;
	count_loss(output->view, output->ring);
	return false;
}

void kp_output_commit(const struct kp_output *output, bool wants_wakeup)
{
	struct kp_perf_ring *ring = output->ring;

	if (likely(!kp_perf_ring_commit(ring, wants_wakeup)))
		return;
	/* Pairs with the exchange in poll(), which is on the wait queue by then. */
	atomic_xchg(&ring->is_readable, true);
	kp_notify(&output->view->notifier, EPOLLIN);
	if (READ_ONCE(ring->nr_views) > 1)
		irq_work_queue(&ring->wake_interrupt);
}

/* For a loss after which no other record may bring the news. In a switch, current may be an outsider. */
void kp_output_report_loss(struct kp_view *view)
{
	struct kp_output output;

	if (!kp_output_open(&output, view, (struct kp_ids){}))
		return;
	count_loss(view, output.ring);
	if (reserve_behind_losses(&output, 0))
		kp_output_commit(&output, true);
}
