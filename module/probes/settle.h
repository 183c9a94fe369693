/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SETTLE_H
#define KP_SETTLE_H

#include "probes/placement.h"

struct kp_family;
struct kp_member;

/* How far one try at settling another task may go. */
struct kp_settle_try {
	bool may_judge; /* the caller holds the task's exec_update_lock and task_lock() */
	bool has_interrupted; /* the task's CPU has answered an interrupt since the move */
	bool may_lose; /* a lack of memory is final */
};

void kp_count_move_out(struct kp_family *family, const struct kp_member *member);
void kp_settle_current(const struct task_struct *judged, enum kp_arrival arrival);
int kp_settle_other(struct task_struct *task, const struct kp_settle_try *try);

#endif /* KP_SETTLE_H */
