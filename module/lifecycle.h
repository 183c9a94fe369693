/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_LIFECYCLE_H
#define KP_LIFECYCLE_H

#include "compat.h"

struct linux_binprm;

void kp_on_birth(void *data, struct task_struct *task, KP_CLONE_FLAGS clone_flags);
void kp_on_exit(void *data, KP_EXIT_PARAMETERS(task));
void kp_on_rename(void *data, struct task_struct *task, const char *name);
void kp_on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *binary);

void kp_leave_if_privileged(void);

#endif /* KP_LIFECYCLE_H */
