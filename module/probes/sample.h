/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SAMPLE_H
#define KP_SAMPLE_H

#include "base/cursor.h"
#include "base/unwind.h"

struct kp_event;
struct kp_family;
struct kp_slot;

/* A timer run, fault, overflow or wait. Its samples share one unwinding, and one sum a family. */
struct kp_occasion {
	struct pt_regs *regs;
	u64 address;
	u64 period; /* of the sample that is being taken */
	const struct kp_slot *last_summed;
	int effort_left;
	bool has_folded;
	bool has_kernel_chain, has_user_chain;
};

struct kp_chains {
	struct kp_chain kernel, user;
};

/* How much of an occasion's chains goes in one sample. */
struct kp_frames {
	const struct kp_chains *chains;
	unsigned int nr_kernel, nr_user;
};

int kp_samples_init(void);
void kp_samples_exit(void);
size_t kp_sample_max_size(const struct kp_family *family);
bool kp_sample_may_fit(struct kp_slot *slot, const struct kp_occasion *occasion);
void kp_sample_take(struct kp_slot *slot, const struct kp_event *event,
		    struct kp_occasion *occasion);
void kp_sample_snapshot(struct kp_slot *slot, const struct kp_event *event,
			struct kp_occasion *occasion, const struct kp_snapshot *snapshot);
void kp_sample_lose(struct kp_slot *slot, const struct kp_event *event);
void kp_sample_unwind(struct kp_frames *frames, u32 parts, struct pt_regs *user,
		      struct kp_occasion *occasion);

static __always_inline void kp_put_frames(struct kp_cursor *cursor, u64 context,
					  const struct kp_chain *chain, unsigned int count)
{
	u64 *frames;

	if (!count)
		return;
	kp_put_word(cursor, context);
	frames = kp_take_words(cursor, count);
	if (frames)
		memcpy(frames, chain->entries, count * sizeof(*frames));
}

/* PERF_SAMPLE_CALLCHAIN. */
static __always_inline void kp_put_chain(struct kp_cursor *cursor, const struct kp_frames *frames)
{
	u64 *length = kp_take_words(cursor, 1);
	const size_t start = cursor->count;

	kp_put_frames(cursor, PERF_CONTEXT_KERNEL, &frames->chains->kernel, frames->nr_kernel);
	kp_put_frames(cursor, PERF_CONTEXT_USER, &frames->chains->user, frames->nr_user);
	if (length)
		*length = cursor->count - start;
}

#endif /* KP_SAMPLE_H */
