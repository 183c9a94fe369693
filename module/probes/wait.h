/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_WAIT_H
#define KP_WAIT_H

#include <linux/jump_label.h>

#include "state/cpu.h"
#include "state/member.h"

/* On while some family has a wait among its events. */
DECLARE_STATIC_KEY_FALSE(kp_follows_waits);

void kp_waits_start(void);
void kp_waits_stop(void);

void kp_on_wakeup(void *data, struct task_struct *task);
void kp_waits_begin(const struct kp_member *member, enum kp_wait_kind kind, u64 now);
void kp_waits_end(struct kp_cpu *cpu, const struct kp_member *member);

#endif /* KP_WAIT_H */
