/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_VMA_HOOK_H
#define KP_VMA_HOOK_H

#include <linux/jump_label.h>

struct kp_plan;

/* While it is set, the timer owes kp_vma_hook_check(). */
DECLARE_STATIC_KEY_FALSE(kp_hooks_by_kprobe);

void kp_vma_hook_init(void);
void kp_vma_hook_exit(void);
bool kp_can_see_mappings(void);
int kp_vma_hook_start(void);
int kp_vma_hook_stop(void);
void kp_vma_hook_check(const struct kp_plan *plan);

#endif /* KP_VMA_HOOK_H */
