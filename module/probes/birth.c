// SPDX-License-Identifier: GPL-2.0
/*
 * The birth probe, by which a new task joins the families of its creator and of its cgroup.
 * It runs in the creator, may not sleep, and turns interrupts off. The task cannot run yet, but
 * ATTACH can already see it and adopt it.
 */
#include <linux/sched/signal.h>

#include "probes/birth.h"
#include "probes/exit.h"
#include "probes/gap.h"
#include "probes/placement.h"
#include "probes/record.h"
#include "probes/settle.h"
#include "state/cgroup.h"
#include "state/cpu.h"
#include "state/family.h"
#include "state/table.h"

/* What a new task's families follow from. */
struct origin {
	struct kp_membership *inherited;
	struct cgroup *cgroup; /* NULL while no cgroup is a target */
};

static __always_inline struct kp_membership *inheritance_of(const struct kp_member *creator,
							    bool is_thread)
{
	return kp_heir(kp_membership_of(creator), is_thread ? KP_HEIR_THREAD : KP_HEIR_PROCESS);
}

static struct kp_membership *look_up_inheritance(struct task_struct *task)
{
	const struct kp_member *creator = __this_cpu_read(kp_cpus.member);

	return creator ? inheritance_of(creator, !thread_group_leader(task)) : NULL;
}

/* The families that @task should have, or NULL. It has its creator's rights. */
static struct kp_membership *look_up_families(struct task_struct *task, struct origin *origin)
{
	struct kp_placement placement = { .judged = current };
	struct kp_membership *membership;

	*origin = (struct origin){ .inherited = look_up_inheritance(task) };
	if (!kp_has_cgroup_targets())
		return origin->inherited;
	origin->cgroup = kp_cgroup_of(task);
	placement.cgroup = origin->cgroup;
	membership = kp_place(&placement, origin->inherited);
	kp_note_left_out(&placement, membership, KP_ARRIVAL_BIRTH);
	return membership;
}

/* A user's families may have run out of memory, which must not hide the task from root's. */
static struct kp_member *retry_or_lose(struct task_struct *task,
				       const struct kp_membership *membership)
{
	struct kp_membership *privileged = kp_heir(membership, KP_HEIR_PRIVILEGED);
	struct kp_member *member = NULL;
	struct kp_family *family;

	if (privileged && privileged != membership)
		member = kp_member_new(task, privileged);
	kp_for_each_family(family, membership) {
		if (!member || !family->privileged)
			kp_note_lost_task(family);
	}
	return member;
}

static noinline void record_birth(const struct kp_membership *membership,
				  const struct kp_member *member, struct task_struct *task)
{
	struct kp_family *family;

	kp_for_each_family(family, membership)
		kp_record_birth(family, member, task, __this_cpu_read(kp_cpus.member));
}

static noinline void count_in_all(const struct kp_membership *membership)
{
	struct kp_family *family;

	kp_for_each_family(family, membership)
		kp_family_count_in(family, kp_status_field(family, born));
}

/* Takes @membership apart from @member, because ATTACH may have added to that one's by now. */
static __always_inline void count_birth(const struct kp_membership *membership,
					const struct kp_member *member, struct task_struct *task)
{
	struct kp_family *family = kp_only_family(membership);

	if (likely(family))
		kp_family_count_in(family, kp_status_field(family, born));
	else
		count_in_all(membership);
	if (unlikely(membership->records))
		record_birth(membership, member, task);
}

/* @adopted was made for a cgroup that the task has left again, still before its birth probe. */
static void count_early_moves(const struct kp_member *adopted, const struct kp_membership *to)
{
	struct kp_family *family;

	kp_for_each_family(family, kp_membership_of(adopted)) {
		if (kp_has_cgroup(family) && !kp_membership_has(to, family))
			kp_count_move_out(family, adopted);
	}
}

/*
 * @member has taken the place of one that ATTACH made. A membership with the families of both is
 * not at hand, so the creator's win. ATTACH takes a creator before its children, so another
 * family is left over only if the creator was out of its scope or was denied.
 */
static void count_change(const struct kp_membership *from, const struct kp_membership *to,
			 const struct kp_member *member, struct task_struct *task)
{
	struct kp_family *family;

	kp_for_each_family(family, to) {
		if (kp_membership_has(from, family))
			continue;
		kp_family_count_in(family, kp_status_field(family, born));
		kp_record_birth(family, member, task, __this_cpu_read(kp_cpus.member));
	}
	kp_for_each_family(family, from) {
		if (kp_has_cgroup(family) || kp_membership_has(to, family))
			continue;
		kp_note_lost_task(family);
		kp_family_count_out(family);
	}
}

/*
 * Under the lock, since the bucket may hold the task already, and since a move could take it out of
 * a family before its birth is counted. Returns false, with @member freed, if the task has moved or
 * its creator has been adopted too since @origin was looked up.
 */
static bool insert_with_lock(struct kp_member *member, struct task_struct *task,
			     const struct origin *origin)
{
	const struct kp_membership *membership = kp_membership_of(member), *from;
	struct kp_bucket *bucket = kp_bucket_of(task);
	raw_spinlock_t *lock = kp_bucket_lock(bucket);
	struct kp_member *adopted;
	bool is_current = false;

	raw_spin_lock(lock);
	if (origin->cgroup && origin->cgroup != kp_cgroup_of(task))
		goto discard;
	adopted = kp_bucket_insert(bucket, member, task);
	if (likely(!adopted)) {
		count_birth(membership, member, task);
		raw_spin_unlock(lock);
		return true;
	}

	from = kp_membership_of(adopted);
	is_current = look_up_inheritance(task) == origin->inherited;
	if (!is_current || kp_membership_includes(from, membership))
		goto discard;
	count_early_moves(adopted, membership);
	member->id = adopted->id;
	kp_bucket_replace(bucket, adopted, member);
	count_change(from, membership, member, task);
	raw_spin_unlock(lock);
	kp_member_free(adopted);
	kp_end_empty_families(from);
	return true;

discard:
	raw_spin_unlock(lock);
	kp_member_free(member);
	return is_current;
}

/* Each further try follows an adoption or a move. */
static noinline void join_slowly(struct task_struct *task)
{
	struct kp_member *member;
	struct origin origin;

	do {
		struct kp_membership *membership = look_up_families(task, &origin);

		if (!membership)
			return;
		member = kp_member_new(task, membership) ?: retry_or_lose(task, membership);
	} while (member && !insert_with_lock(member, task, &origin));
}

/* @member is NULL if memory was short. */
static noinline void join_full_bucket(struct kp_member *member, struct task_struct *task,
				      struct kp_membership *inherited)
{
	const struct origin origin = { .inherited = inherited };

	member = member ?: retry_or_lose(task, inherited);
	if (member && !insert_with_lock(member, task, &origin))
		join_slowly(task);
}

static __always_inline void join_at_birth(struct task_struct *task, bool is_thread)
{
	const struct kp_member *creator = __this_cpu_read(kp_cpus.member);
	struct kp_membership *inherited = creator ? inheritance_of(creator, is_thread) : NULL;
	struct kp_member *member;

	if (!inherited)
		return;
	member = kp_member_new(task, inherited);
	if (likely(member && kp_bucket_insert_if_empty(kp_bucket_of(task), member, task)))
		count_birth(inherited, member, task);
	else
		join_full_bucket(member, task, inherited);
}

void kp_on_birth(void *data, struct task_struct *task, KP_CLONE_FLAGS clone_flags)
{
	lockdep_assert_irqs_enabled();
	local_irq_disable();
	if (kp_has_cgroup_targets())
		join_slowly(task);
	else
		join_at_birth(task, clone_flags & CLONE_THREAD);
	local_irq_enable();
}
