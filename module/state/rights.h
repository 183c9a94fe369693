/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_RIGHTS_H
#define KP_RIGHTS_H

#include <linux/types.h>

struct kp_family;
struct task_struct;

bool kp_caller_may_attach(const struct kp_family *family);
bool kp_has_creators_ids(const struct kp_family *family, const struct task_struct *task);
bool kp_family_may_take_pinned(const struct kp_family *family, const struct task_struct *task);
bool kp_family_may_take(const struct kp_family *family, struct task_struct *task);

#endif /* KP_RIGHTS_H */
