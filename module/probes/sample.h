/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SAMPLE_H
#define KP_SAMPLE_H

#include <linux/types.h>

struct kp_event;
struct kp_family;
struct kp_slot;
struct kp_snapshot;
struct pt_regs;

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

int kp_samples_init(void);
void kp_samples_exit(void);
size_t kp_sample_max_size(const struct kp_family *family);
bool kp_sample_may_fit(struct kp_slot *slot, const struct kp_occasion *occasion);
void kp_sample_take(struct kp_slot *slot, const struct kp_event *event,
		    struct kp_occasion *occasion);
void kp_sample_snapshot(struct kp_slot *slot, const struct kp_event *event,
			struct kp_occasion *occasion, const struct kp_snapshot *snapshot);

#endif /* KP_SAMPLE_H */
