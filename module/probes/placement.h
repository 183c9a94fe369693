/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PLACEMENT_H
#define KP_PLACEMENT_H

#include <linux/sched.h>

struct cgroup;
struct kp_membership;

/* Which of the cgroup's families may take a task that they do not have yet. */
enum kp_takers {
	KP_TAKERS_ALL,
	KP_TAKERS_PRIVILEGED,
	KP_TAKERS_NONE,
};

/* Where one task is, and who it is. */
struct kp_placement {
	struct cgroup *cgroup;
	/* Whose rights count, as kp_family_may_take_pinned() needs it. NULL during an exec. */
	const struct task_struct *judged;
	enum kp_takers takers; /* fewer than all only when memory is short */
	bool is_short; /* output: some family may have had to go without it */
};

/* All of these are for a caller that has interrupts off. */
bool kp_is_misplaced(const struct kp_placement *placement, const struct kp_membership *membership);
struct kp_membership *kp_place(struct kp_placement *placement, struct kp_membership *from);
void kp_note_left_out(const struct kp_placement *placement, const struct kp_membership *membership,
		      bool is_birth);
void kp_count_denied_move(struct task_struct *task, unsigned int nr_tasks);

/* An unprivileged family must not judge a task in the middle of an exec. */
static inline const struct task_struct *kp_unless_in_exec(const struct task_struct *task)
{
	return task->in_execve ? NULL : task;
}

#endif /* KP_PLACEMENT_H */
