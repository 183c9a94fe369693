// SPDX-License-Identifier: GPL-2.0
/*
 * The birth probe, by which a member's new task joins. It runs in the creator, may not sleep, and
 * turns interrupts off. The task cannot run yet, but ATTACH can already see it and adopt it.
 */
#include <linux/sched/signal.h>

#include "probes/birth.h"
#include "probes/exit.h"
#include "probes/gap.h"
#include "probes/record.h"
#include "state/cpu.h"
#include "state/family.h"
#include "state/table.h"

static __always_inline struct kp_membership *inheritance_of(const struct kp_member *creator,
							    bool is_thread)
{
	return kp_heir(kp_membership_of(creator), is_thread ? KP_HEIR_THREAD : KP_HEIR_PROCESS);
}

static struct kp_membership *look_up_inheritance(struct task_struct *task)
{
	return inheritance_of(__this_cpu_read(kp_cpus.member), !thread_group_leader(task));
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

/* Takes @membership apart from @member, because ATTACH may have added to that one's by now. */
static __always_inline void count_birth(const struct kp_membership *membership,
					const struct kp_member *member, struct task_struct *task)
{
	struct kp_family *family;

	kp_for_each_family(family, membership)
		kp_family_count_in(family, kp_status_field(family, born));
	if (unlikely(membership->records))
		record_birth(membership, member, task);
}

/*
 * @member has taken the place of one that ATTACH made. A probe cannot make a membership with the
 * families of both, so the creator's win. ATTACH takes a creator before its children, so another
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
		if (kp_membership_has(to, family))
			continue;
		kp_note_lost_task(family);
		kp_family_count_out(family);
	}
	kp_end_empty_families(from);
}

/*
 * Under the lock, since the bucket may hold the task already. Returns false, with @member freed, if
 * the creator has been adopted too since @inherited was looked up.
 */
static bool insert_with_lock(struct kp_member *member, struct task_struct *task,
			     const struct kp_membership *inherited)
{
	const struct kp_membership *membership = kp_membership_of(member), *from;
	struct kp_bucket *bucket = kp_bucket_of(task);
	raw_spinlock_t *lock = kp_bucket_lock(bucket);
	struct kp_member *adopted;
	bool is_current;

	raw_spin_lock(lock);
	adopted = kp_bucket_insert(bucket, member, task);
	if (likely(!adopted)) {
		raw_spin_unlock(lock);
		count_birth(membership, member, task);
		return true;
	}

	from = kp_membership_of(adopted);
	is_current = look_up_inheritance(task) == inherited;
	if (!is_current || kp_membership_includes(from, membership)) {
		raw_spin_unlock(lock);
		kp_member_free(member);
		return is_current;
	}
	member->id = adopted->id;
	kp_bucket_replace(bucket, adopted, member);
	raw_spin_unlock(lock);
	kp_member_free(adopted);
	count_change(from, membership, member, task);
	return true;
}

/* @member is NULL if memory was short. Each further try means one more family, so this ends. */
static noinline void join_slowly(struct kp_member *member, struct task_struct *task,
				 struct kp_membership *inherited)
{
	for (;;) {
		member = member ?: retry_or_lose(task, inherited);
		if (!member || insert_with_lock(member, task, inherited))
			return;
		inherited = look_up_inheritance(task);
		if (!inherited)
			return;
		member = kp_member_new(task, inherited);
	}
}

static __always_inline void join_at_birth(struct task_struct *task, struct kp_membership *inherited)
{
	struct kp_member *member = kp_member_new(task, inherited);

	if (likely(member && kp_bucket_insert_if_empty(kp_bucket_of(task), member, task)))
		count_birth(inherited, member, task);
	else
		join_slowly(member, task, inherited);
}

void kp_on_birth(void *data, struct task_struct *task, KP_CLONE_FLAGS clone_flags)
{
	const struct kp_member *creator;
	struct kp_membership *inherited;

	lockdep_assert_irqs_enabled();
	local_irq_disable();
	creator = __this_cpu_read(kp_cpus.member);
	inherited = creator ? inheritance_of(creator, clone_flags & CLONE_THREAD) : NULL;
	if (inherited)
		join_at_birth(task, inherited);
	local_irq_enable();
}
