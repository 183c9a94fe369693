// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Merging the rings in time order. A pass asks SYNC how far they are complete, and hands out what
 * is no later than that from a heap of the rings that hold any. All of it is async-signal-safe.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "family.h"
#include "record.h"

int lkp_merge_init(struct kinperf_family *family)
{
	const struct kinperf_mapping *layout = family->layout;
	struct lkp_merge *merge = &family->merge;

	if (!layout->ring_size)
		return 0;
	merge->rings = calloc(layout->nr_cpus, sizeof(*merge->rings));
	merge->heap = calloc(layout->nr_cpus, sizeof(*merge->heap));
	if (!merge->rings || !merge->heap)
		return -ENOMEM;
	merge->nr_rings = layout->nr_cpus;
	merge->ring_size = layout->ring_size;
	for (size_t cpu = 0; cpu < merge->nr_rings; cpu++) {
		struct lkp_ring *ring = &merge->rings[cpu];

		ring->state = lkp_mapped(family, layout->ring_state_offset +
							 cpu * layout->ring_state_stride);
		ring->data = lkp_mapped(family, layout->ring_offset + cpu * layout->ring_stride);
		ring->shared_tail = (uint64_t *)lkp_mapped(
			family, layout->tail_offset + cpu * layout->tail_stride);
	}
	return 0;
}

/* Acquire: pairs with the module's release of the head after it has written the records. */
static bool load_ring(struct lkp_ring *ring)
{
	ring->head = __atomic_load_n(&ring->state->head, __ATOMIC_ACQUIRE);
	ring->tail = __atomic_load_n(ring->shared_tail, __ATOMIC_RELAXED);
	return ring->head != ring->tail;
}

/* Release: the module may write over all before @tail as soon as it sees it. */
static void move_tail(struct lkp_ring *ring, uint64_t tail)
{
	ring->tail = tail;
	__atomic_store_n(ring->shared_tail, tail, __ATOMIC_RELEASE);
}

static const struct perf_event_header *record_at_tail(const struct lkp_merge *merge,
						      const struct lkp_ring *ring)
{
	return (const void *)(ring->data + (ring->tail & (merge->ring_size - 1)));
}

/* Anyone with the fd can move a tail, so it is not taken on trust. */
static inline bool tail_is_at_record(const struct lkp_merge *merge, const struct lkp_ring *ring)
{
	const struct perf_event_header *record;
	uint64_t unread = ring->head - ring->tail;
	size_t least = sizeof(*record) + sizeof(struct kinperf_record_trailer);

	if (unread > merge->ring_size || ring->tail % 8)
		return false;
	record = record_at_tail(merge, ring);
	if (record->type == PERF_RECORD_SAMPLE)
		least = sizeof(struct kinperf_sample);
	return record->size >= least && record->size <= unread && record->size % 8 == 0;
}

/* Whether the ring of @pending has another record for this pass, which is then noted there. */
static inline bool peek(struct lkp_merge *merge, struct lkp_pending *pending)
{
	struct lkp_ring *ring = pending->ring;

	if (ring->tail == ring->head)
		return false;
	if (!tail_is_at_record(merge, ring)) {
		move_tail(ring, ring->head);
		merge->discards++;
		return false;
	}
	pending->record = record_at_tail(merge, ring);
	pending->time = lkp_record_time(pending->record);
	return pending->time <= merge->horizon;
}

static void sift_down(struct lkp_merge *merge, size_t index)
{
	struct lkp_pending *heap = merge->heap, moving = heap[index];

	for (size_t child; (child = 2 * index + 1) < merge->nr_pending; index = child) {
		if (child + 1 < merge->nr_pending && heap[child + 1].time < heap[child].time)
			child++;
		if (heap[child].time >= moving.time)
			break;
		heap[index] = heap[child];
	}
	heap[index] = moving;
}

static bool all_empty(struct lkp_merge *merge)
{
	for (size_t i = 0; i < merge->nr_rings; i++)
		if (load_ring(&merge->rings[i]))
			return false;
	return true;
}

static __attribute__((noinline)) int begin_pass(struct lkp_merge *merge, int fd)
{
	struct kinperf_sync sync = { .size = sizeof(sync) };

	if (all_empty(merge))
		return 0;
	if (ioctl(fd, KINPERF_IOC_SYNC, &sync) < 0)
		return -errno;
	/* Only heads that are loaded after SYNC cover all that is earlier than its time. */
	merge->horizon = sync.time;
	for (size_t i = 0; i < merge->nr_rings; i++) {
		struct lkp_pending first = { .ring = &merge->rings[i] };

		if (load_ring(first.ring) && peek(merge, &first))
			merge->heap[merge->nr_pending++] = first;
	}
	for (size_t i = merge->nr_pending / 2; i--;)
		sift_down(merge, i);
	return 0;
}

static void release_top(struct lkp_merge *merge)
{
	struct lkp_pending *top = &merge->heap[0];

	move_tail(top->ring, top->ring->tail + top->record->size);
	if (!peek(merge, top))
		*top = merge->heap[--merge->nr_pending];
	if (merge->nr_pending > 1)
		sift_down(merge, 0);
}

int kinperf_read_record(struct kinperf_family *family, const struct perf_event_header **record)
{
	struct lkp_merge *merge = &family->merge;
	int result = 0;

	if (merge->nr_pending)
		release_top(merge);
	else
		result = merge->nr_rings ? begin_pass(merge, family->fd) : -EINVAL;
	*record = merge->nr_pending ? merge->heap[0].record : NULL;
	return *record ? 1 : result;
}

const struct perf_event_header *kinperf_next_record(struct kinperf_family *family)
{
	const struct perf_event_header *record;

	kinperf_read_record(family, &record);
	return record;
}

uint64_t kinperf_lost_records(const struct kinperf_family *family)
{
	uint64_t sum = family->merge.discards;

	for (size_t i = 0; i < family->merge.nr_rings; i++)
		sum += __atomic_load_n(&family->merge.rings[i].state->lost, __ATOMIC_RELAXED);
	return sum;
}
