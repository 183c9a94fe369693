/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SCAN_H
#define KP_SCAN_H

#include <linux/sched.h>

#include "base/compat.h"

struct kp_family;
struct kp_verdict;

/* Finds the tasks that an ATTACH has still to adopt. */
struct kp_scan {
	const struct kp_family *family;
	struct pid *root; /* the target's process, or NULL for the family's cgroup */
	bool takes_descendants;
	u64 start_time; /* of the call */

	/* For descendants: a hash table that is kept half empty. nr_processes may overshoot. */
	struct kp_verdict *verdicts;
	unsigned int nr_processes, nr_verdicts;
	bool is_unsure; /* whether some process is in scope */

	/* What was found, each with a reference, and a creator ahead of what it created. */
	struct task_struct **tasks;
	unsigned int nr_tasks, room;
};

int kp_scan_list(struct kp_scan *scan);
void kp_scan_put_tasks(struct kp_scan *scan);
void kp_scan_free(struct kp_scan *scan);

/* It is on the task list, but its creator has not woken it, and may never. */
static inline bool kp_is_unborn(const struct task_struct *task)
{
	return kp_task_state(task) & TASK_NEW;
}

#endif /* KP_SCAN_H */
