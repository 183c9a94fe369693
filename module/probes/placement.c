// SPDX-License-Identifier: GPL-2.0
/*
 * Placement: works out which families a task should have in its cgroup, and changes no member.
 * Called with interrupts off. kp_is_misplaced() also runs under a run-queue lock.
 */
#include "probes/gap.h"
#include "probes/placement.h"
#include "state/cgroup.h"
#include "state/family.h"
#include "state/rights.h"
#include "state/table.h"

/* If it cannot be said now, the exec that is under way asks again. */
static bool may_join(struct kp_placement *placement, struct kp_family *family)
{
	if (!placement->judged)
		return family->privileged;
	if (kp_family_may_take_pinned(family, placement->judged))
		return true;
	placement->is_denied = true;
	kp_family_deny(family, 0);
	return false;
}

static bool is_taker(struct kp_placement *placement, struct kp_family *family)
{
	if (placement->takers == KP_TAKERS_NONE ||
	    (placement->takers == KP_TAKERS_PRIVILEGED && !family->privileged))
		return false;
	return may_join(placement, family);
}

static unsigned int count_cgroup_families(const struct kp_membership *membership)
{
	const struct kp_family *family;
	unsigned int count = 0;

	if (!membership)
		return 0;
	kp_for_each_family(family, membership)
		count += kp_has_cgroup(family);
	return count;
}

/* Whether a task that has @membership, which may be NULL, should join or leave some family. */
bool kp_is_misplaced(struct kp_placement *placement, const struct kp_membership *membership)
{
	struct kp_family *family;
	unsigned int nr_kept = 0;

	kp_for_each_cgroup_family(family, placement->cgroup) {
		if (kp_membership_has(membership, family))
			nr_kept++;
		else if (is_taker(placement, family))
			return true;
	}
	return nr_kept != count_cgroup_families(membership);
}

/* Those that had the task in @from come first, so that a newcomer cannot push one out. */
enum pass {
	PASS_KEEPERS,
	PASS_PRIVILEGED,
	PASS_UNPRIVILEGED,
};

static bool is_in_pass(struct kp_placement *placement, const struct kp_membership *from,
		       struct kp_family *family, enum pass pass)
{
	if (kp_membership_has(from, family))
		return pass == PASS_KEEPERS;
	return pass == (family->privileged ? PASS_PRIVILEGED : PASS_UNPRIVILEGED) &&
	       is_taker(placement, family);
}

static struct kp_membership *add_cgroup_families(struct kp_placement *placement,
						 const struct kp_membership *from,
						 struct kp_membership *to, enum pass pass)
{
	struct kp_family *family;

	kp_for_each_cgroup_family(family, placement->cgroup) {
		struct kp_membership *wider;

		/* A walk can meet a family twice, while ATTACH gives it another cgroup. */
		if (kp_membership_has(to, family) || !is_in_pass(placement, from, family, pass))
			continue;
		wider = kp_membership_with_in_probe(to, family);
		if (!IS_ERR(wider)) {
			to = wider;
			continue;
		}
		placement->is_short = true;
		placement->lacks_memory |= wider == ERR_PTR(-ENOMEM);
	}
	return to;
}

static bool leaves_any(const struct kp_placement *placement, const struct kp_membership *membership)
{
	const struct kp_family *family;
	unsigned int nr_kept = 0;

	kp_for_each_cgroup_family(family, placement->cgroup)
		nr_kept += kp_membership_has(membership, family);
	return nr_kept != count_cgroup_families(membership);
}

/* The membership that a task should have in place of @from. Either may be NULL, for no family. */
struct kp_membership *kp_place(struct kp_placement *placement, struct kp_membership *from)
{
	struct kp_membership *to = from;

	if (!kp_is_misplaced(placement, from))
		return from;
	if (from && leaves_any(placement, from))
		to = add_cgroup_families(placement, from, kp_heir(from, KP_HEIR_MOVED),
					 PASS_KEEPERS);
	/* First, so that they have the task even if a user's families use up the memory. */
	to = add_cgroup_families(placement, from, to, PASS_PRIVILEGED);
	return add_cgroup_families(placement, from, to, PASS_UNPRIVILEGED);
}

static bool is_new_loss(struct kp_family *family, enum kp_arrival arrival)
{
	return arrival != KP_ARRIVAL_UNKNOWN || !atomic64_read(kp_status_field(family, lost_tasks));
}

/* The task ends up with @membership: tell the cgroup's other families why they have not got it. */
void kp_note_left_out(struct kp_placement *placement, const struct kp_membership *membership,
		      enum kp_arrival arrival)
{
	struct kp_family *family;

	if (!placement->is_short && !(placement->is_denied && arrival == KP_ARRIVAL_BIRTH))
		return;
	kp_for_each_cgroup_family(family, placement->cgroup) {
		if (kp_membership_has(membership, family))
			continue;
		if (!may_join(placement, family)) {
			if (arrival == KP_ARRIVAL_BIRTH)
				kp_family_deny(family, 1);
		} else if (placement->is_short && is_new_loss(family, arrival)) {
			kp_note_lost_task(family);
		}
	}
}

/* @task has moved, with @nr_tasks - 1 more of its threads. Only its ids can be judged from here. */
void kp_count_denied_move(struct task_struct *task, unsigned int nr_tasks)
{
	const struct kp_membership *membership = kp_membership_of(kp_table_find(task));
	struct kp_family *family;

	kp_for_each_cgroup_family(family, kp_cgroup_of(task)) {
		if (kp_membership_has(membership, family))
			continue;
		if (task->flags & PF_KTHREAD ||
		    !(family->privileged || kp_has_creators_ids(family, task)))
			kp_family_deny(family, nr_tasks);
	}
}
