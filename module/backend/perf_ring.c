// SPDX-License-Identifier: GPL-2.0
/*
 * Writing to a ring of the backend, with interrupts off or in an NMI. Several CPUs may write at once,
 * and none waits for another. One word holds the head and the number of writers, and a writer that
 * finds itself alone publishes for all before it leaves. So no two ever publish at once.
 */
#include "backend/perf_ring.h"

/* The state's upper half is the lower half of the head. */
#define STATE_HEAD_SHIFT 32
#define STATE_WANTS_WAKEUP BIT_ULL(31)
#define STATE_WRITERS GENMASK_ULL(30, 0)

static u32 head_in(u64 state)
{
	return state >> STATE_HEAD_SHIFT;
}

/* Fill all of it, then call kp_perf_ring_commit(). NULL if it does not fit. */
u64 *kp_perf_ring_reserve(struct kp_perf_ring *ring, u32 size)
{
	/* Pairs with the reader's store: it has finished with what lies before the tail. */
	const u32 tail = smp_load_acquire(&ring->first_page->data_tail);
	s64 state = atomic64_read(&ring->state);

	do {
		if ((u64)(head_in(state) - tail) + size >= ring->size)
			return NULL;
	} while (!atomic64_try_cmpxchg(&ring->state, &state,
				       state + ((u64)size << STATE_HEAD_SHIFT) + 1));
	return ring->data + (head_in(state) & (ring->size - 1));
}

/* Returns whether the head has passed another watermark. */
static bool publish_head(struct kp_perf_ring *ring, u32 head)
{
	ring->head += head - (u32)ring->head;
	/* Pairs with the reader's load of the head. */
	smp_store_release(&ring->first_page->data_head, ring->head);
	if (ring->head <= ring->next_wakeup)
		return false;
	ring->next_wakeup += roundup((u32)(ring->head - ring->next_wakeup), ring->watermark);
	return true;
}

/* Returns whether the caller must wake the readers. Otherwise a later writer does, if need be. */
bool kp_perf_ring_commit(struct kp_perf_ring *ring, bool wants_wakeup)
{
	for (;;) {
		/* Pairs with the exchange below, by which the other writers have left. */
		s64 state = atomic64_read_acquire(&ring->state);
		const bool is_alone = (state & STATE_WRITERS) == 1;
		u64 next = state - 1;

		if (is_alone) {
			wants_wakeup |= publish_head(ring, head_in(state));
			next &= ~STATE_WANTS_WAKEUP;
		} else if (wants_wakeup) {
			next |= STATE_WANTS_WAKEUP;
		}
		if (atomic64_try_cmpxchg(&ring->state, &state, next))
			return is_alone && (wants_wakeup || state & STATE_WANTS_WAKEUP);
	}
}
