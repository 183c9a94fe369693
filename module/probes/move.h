/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_MOVE_H
#define KP_MOVE_H

#include <linux/types.h>

struct cgroup;
struct task_struct;

void kp_on_move(void *data, struct cgroup *cgroup, const char *path, struct task_struct *task,
		bool is_whole_process);
int kp_moves_wait(void);

void kp_moves_init(void);
int kp_moves_start(void);
void kp_moves_stop(void);

#endif /* KP_MOVE_H */
