/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ADOPTION_H
#define KP_ADOPTION_H

#include "family.h"

int kp_adopt(struct kp_family *family, struct task_struct *task, struct kinperf_refusal *refusal);
void kp_dismiss_all(struct kp_family *family);

#endif /* KP_ADOPTION_H */
