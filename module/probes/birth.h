/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_BIRTH_H
#define KP_BIRTH_H

#include "base/compat.h"

void kp_on_birth(void *data, struct task_struct *task, KP_CLONE_FLAGS clone_flags);

#endif /* KP_BIRTH_H */
