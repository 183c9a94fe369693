/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_THROTTLE_H
#define KP_THROTTLE_H

#include <linux/types.h>

struct kp_occasion;
struct kp_sampling;
struct kp_slot;

bool kp_throttle_admits(struct kp_slot *slot, struct kp_sampling *sampling, u64 now,
			struct kp_occasion *occasion);
void kp_throttle_follow_perf(struct kp_slot *slot, struct kp_sampling *sampling,
			     struct kp_occasion *occasion, bool is_members_overflow);

#endif /* KP_THROTTLE_H */
