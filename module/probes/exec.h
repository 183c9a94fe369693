/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_EXEC_H
#define KP_EXEC_H

#include <linux/types.h>

struct linux_binprm;
struct task_struct;

void kp_on_rename(void *data, struct task_struct *task, const char *name);
void kp_on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *binary);

#endif /* KP_EXEC_H */
