/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_USAGE_H
#define KP_USAGE_H

#include "state/account.h"
#include "state/slot.h"

void kp_usage_start(struct kp_usage *usage, const struct task_struct *task);
void kp_usage_take(struct kp_usage *usage, struct kp_account *account, u64 time);

#endif /* KP_USAGE_H */
