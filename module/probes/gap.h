/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_GAP_H
#define KP_GAP_H

#include <linux/types.h>

struct kp_account;
struct kp_family;
struct kp_slot;

void kp_note_gaps(const struct kp_slot *slot, u64 time, u32 causes);
void kp_add_unless_void(const struct kp_slot *slot, u64 time);
void kp_note_own_gaps(const struct kp_account *account, const struct kp_slot *slot, u64 time);
void kp_note_lost_task(struct kp_family *family);
void kp_note_missed_mapping(struct kp_family *family);

#endif /* KP_GAP_H */
