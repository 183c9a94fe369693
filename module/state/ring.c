// SPDX-License-Identifier: GPL-2.0
/*
 * Rings: one for each family and CPU. Only that CPU writes, with interrupts off or in an NMI, so a
 * writer can be interrupted only by one that finishes first. Space is reserved by a local
 * compare-and-swap, and the outermost writer publishes the head for all.
 */
#include <linux/poll.h>
#include <linux/timekeeping.h>

#include "state/mapping.h"
#include "state/notifier.h"
#include "state/ring.h"

struct lost_record {
	struct perf_event_header header;
	u64 id;
	u64 count;
	struct kinperf_record_trailer trailer;
};

static u32 watermark_of(const struct kinperf_create *request)
{
	return request->watermark ?: request->ring_size / 4;
}

static u32 room_for_samples(const struct kinperf_create *request)
{
	return request->ring_size / 4 * 3;
}

static u32 kept_for_failures(const struct kinperf_create *request)
{
	return (request->nr_events + 1) *
	       (sizeof(struct kinperf_failure_record) + sizeof(struct kinperf_record_trailer));
}

/* A ring that dropped samples below its watermark would never wake its reader. */
bool kp_ring_is_large_enough(const struct kinperf_create *request, size_t largest_sample)
{
	return kept_for_failures(request) <= request->ring_size / 8 &&
	       watermark_of(request) + sizeof(struct lost_record) + largest_sample <=
		       room_for_samples(request);
}

void kp_ring_init(struct kp_ring *ring, const struct kp_mapping *mapping,
		  struct kp_notifier *notifier, const struct kinperf_create *request,
		  unsigned int cpu)
{
	const struct kinperf_mapping *layout = mapping->layout;

	ring->data = kp_mapping_at(mapping, layout->ring_offset + cpu * layout->ring_stride);
	ring->tail = kp_mapping_at(mapping, layout->tail_offset + cpu * layout->tail_stride);
	ring->state =
		kp_mapping_at(mapping, layout->ring_state_offset + cpu * layout->ring_state_stride);
	ring->state->size = sizeof(*ring->state);
	ring->notifier = notifier;
	ring->size = request->ring_size;
	ring->watermark = watermark_of(request);
	ring->room[KP_RANK_SAMPLE] = room_for_samples(request);
	ring->room[KP_RANK_ORDINARY] = ring->size - kept_for_failures(request);
	ring->room[KP_RANK_FAILURE] = ring->size;
}

static __always_inline void publish(struct kp_ring *ring, u64 head)
{
	const u64 old_head = READ_ONCE(ring->state->head);
	u64 tail;

	/* Pairs with the reader's load of the head. */
	smp_store_release(&ring->state->head, head);
	/* Pairs with is_readable() in file.c: it sees this head, or we see the reader's tail. */
	smp_mb();
	tail = READ_ONCE(*ring->tail);
	if (unlikely(head - tail >= ring->watermark) && old_head - tail < ring->watermark)
		kp_notify(ring->notifier, EPOLLIN);
}

static __always_inline void publish_all(struct kp_ring *ring)
{
	for (;;) {
		const u64 head = local64_read(&ring->head);

		publish(ring, head);
		barrier();
		WRITE_ONCE(ring->nesting, 0);
		barrier();
		/* An NMI just before that store left its record for us to publish. */
		if (likely(head == local64_read(&ring->head)))
			return;
		WRITE_ONCE(ring->nesting, 1);
		barrier();
	}
}

__always_inline void kp_ring_commit(struct kp_ring *ring)
{
	barrier();
	if (unlikely(ring->nesting > 1))
		WRITE_ONCE(ring->nesting, ring->nesting - 1);
	else
		publish_all(ring);
	/* Pairs with is_being_written() in sync.c. */
	smp_store_release(&ring->nr_writers, ring->nr_writers - 1);
}

static __always_inline bool fits(const struct kp_ring *ring, u64 start, u32 size, u32 room)
{
	/* Pairs with the reader's store: it has finished with what lies before the tail. */
	return size <= room && start - smp_load_acquire(ring->tail) <= room - size;
}

/* For a writer who would rather not prepare a record in vain. */
bool kp_ring_has_room(struct kp_ring *ring, u32 size, enum kp_rank rank)
{
	return fits(ring, local64_read(&ring->head), size, ring->room[rank]);
}

/* NULL if there is no room. */
static __always_inline void *claim(struct kp_ring *ring, u32 size, enum kp_rank rank, u64 *time)
{
	u64 start;

	do {
		start = local64_read(&ring->head);
		/*
		 * Inside the loop, so that an NMI cannot put a later time ahead of this one. The
		 * fast clock may step back a little while the timekeeper is being updated.
		 */
		*time = max(ktime_get_mono_fast_ns(), READ_ONCE(ring->last_time));
		if (unlikely(!fits(ring, start, size, ring->room[rank])))
			return NULL;
	} while (unlikely(local64_cmpxchg(&ring->head, start, start + size) != start));
	WRITE_ONCE(ring->last_time, *time);
	return ring->data + (start & (ring->size - 1));
}

/* The first record after a loss has the report of it in front. */
static noinline void *claim_with_report(struct kp_ring *ring, u32 size, enum kp_rank rank,
					u64 *time)
{
	const u64 losses = local64_xchg(&ring->unreported_losses, 0);
	struct lost_record *report = claim(ring, size + (losses ? sizeof(*report) : 0), rank, time);

	if (!report)
		local64_add(losses, &ring->unreported_losses);
	if (!report || !losses)
		return report;
	*report = (struct lost_record){
		.header = { .type = PERF_RECORD_LOST, .size = sizeof(*report) },
		.count = losses,
		.trailer = { .time = *time, .cpu = smp_processor_id() },
	};
	return report + 1;
}

static noinline void give_up(struct kp_ring *ring)
{
	kp_ring_lose(ring);
	kp_ring_commit(ring);
}

/*
 * Room for @size bytes, and the record's @time. Fill all of it, then call kp_ring_commit(). NULL
 * means that the record was counted as lost.
 */
__always_inline void *kp_ring_reserve(struct kp_ring *ring, u32 size, enum kp_rank rank, u64 *time)
{
	void *record;

	WRITE_ONCE(ring->nr_writers, ring->nr_writers + 1);
	WRITE_ONCE(ring->nesting, ring->nesting + 1);
	/* Pairs with kp_sync(): it sees this writer, or our time is later than its. */
	smp_mb();

	if (unlikely(local64_read(&ring->unreported_losses)) && rank != KP_RANK_FAILURE)
		record = claim_with_report(ring, size, rank, time);
	else
		record = claim(ring, size, rank, time);
	if (unlikely(!record))
		give_up(ring);
	return record;
}
