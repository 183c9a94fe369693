/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_RING_H
#define KP_RING_H

#include <linux/limits.h>
#include <asm/local64.h>

#include <kinperf.h>

/* A record's size is a u16, and a multiple of 8. */
#define KP_MAX_RECORD_SIZE (U16_MAX & ~7)

struct kp_mapping;
struct kp_notifier;

/* As a ring fills, it drops these in this order. */
enum kp_rank {
	KP_RANK_SAMPLE,
	KP_RANK_ORDINARY,
	KP_RANK_FAILURE,
	KP_NR_RANKS,
};

struct kp_ring {
	void *data; /* mapped twice in a row; NULL if the family has no rings */
	struct kinperf_ring_state *state;
	const u64 *tail; /* written by users, so any value at all */
	struct kp_notifier *notifier;
	u32 size;
	u32 watermark;
	u32 room[KP_NR_RANKS];

	local64_t head; /* reserved; the one in the mapping follows when writers finish */
	local64_t unreported_losses;
	u64 last_time;
	unsigned int nesting;
	unsigned int nr_writers; /* like nesting, but held until the head is published */
};

bool kp_ring_is_large_enough(const struct kinperf_create *request, size_t largest_sample);
void kp_ring_init(struct kp_ring *ring, const struct kp_mapping *mapping,
		  struct kp_notifier *notifier, const struct kinperf_create *request,
		  unsigned int cpu);

bool kp_ring_has_room(struct kp_ring *ring, u32 size, enum kp_rank rank);
void *kp_ring_reserve(struct kp_ring *ring, u32 size, enum kp_rank rank, u64 *time);
void kp_ring_commit(struct kp_ring *ring);

/* Counts a record that was due and is not written. */
static inline void kp_ring_lose(struct kp_ring *ring)
{
	local64_inc(&ring->unreported_losses);
	local64_inc((local64_t *)&ring->state->lost);
}

#endif /* KP_RING_H */
