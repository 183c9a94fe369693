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

/* Interrupts and execs meet the same task again and again, so they cannot count it. */
enum kp_arrival {
	KP_ARRIVAL_BIRTH,
	KP_ARRIVAL_MOVE,
	KP_ARRIVAL_UNKNOWN,
};

/* Where one task is, and who it is. */
struct kp_placement {
	struct cgroup *cgroup;
	/* Whose rights count, as kp_family_may_take_pinned() needs it. NULL during an exec. */
	const struct task_struct *judged;
	enum kp_takers takers; /* fewer than all only when memory is short */

	/* Outputs. */
	bool is_denied; /* to some family */
	bool is_short; /* some family may have had to go without it, for a limit or for memory */
	bool lacks_memory;
};

/* All of these are for a caller that has interrupts off. */
bool kp_is_misplaced(struct kp_placement *placement, const struct kp_membership *membership);
struct kp_membership *kp_place(struct kp_placement *placement, struct kp_membership *from);
void kp_note_left_out(struct kp_placement *placement, const struct kp_membership *membership,
		      enum kp_arrival arrival);
void kp_count_denied_move(struct task_struct *task, unsigned int nr_tasks);

/* An unprivileged family must not judge a task in the middle of an exec. */
static inline const struct task_struct *kp_unless_in_exec(const struct task_struct *task)
{
	return task->in_execve ? NULL : task;
}

#endif /* KP_PLACEMENT_H */
