// SPDX-License-Identifier: GPL-2.0
/*
 * The birth probe, by which a member's new task joins. It runs in the creator, may not sleep, and
 * turns interrupts off. The task cannot run yet, but ATTACH can already see it and adopt it.
 */
#include "probes/birth.h"
#include "probes/exit.h"
#include "probes/gap.h"
#include "probes/record.h"
#include "state/cpu.h"
#include "state/family.h"
#include "state/table.h"

static __always_inline struct kp_membership *inheritance_of(const struct kp_member *creator,
							    enum kp_heir heir)
{
	return kp_heir(kp_membership_of(creator), heir);
}

/* A user's families may have run out of memory, which must not hide the task from root's. */
static noinline struct kp_member *retry_or_lose(struct task_struct *task,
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
 * The bucket is not empty, so it may hold the task already. Returns false if the creator has been
 * adopted too since @inherited was looked up: then @member is freed, and the birth starts again.
 */
static noinline bool join_occupied_bucket(struct kp_member *member, struct task_struct *task,
					  const struct kp_membership *inherited, enum kp_heir heir)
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
	is_current = inheritance_of(__this_cpu_read(kp_cpus.member), heir) == inherited;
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

static __always_inline bool try_to_join(struct task_struct *task, const struct kp_member *creator,
					enum kp_heir heir)
{
	struct kp_membership *inherited = inheritance_of(creator, heir);
	const struct kp_membership *membership = inherited;
	struct kp_member *member;

	if (!inherited)
		return true;
	member = kp_member_new(task, inherited);
	if (unlikely(!member)) {
		member = retry_or_lose(task, inherited);
		if (!member)
			return true;
		membership = kp_membership_of(member);
	}
	if (unlikely(!kp_bucket_insert_if_empty(kp_bucket_of(task), member, task)))
		return join_occupied_bucket(member, task, inherited, heir);
	count_birth(membership, member, task);
	return true;
}

void kp_on_birth(void *data, struct task_struct *task, KP_CLONE_FLAGS clone_flags)
{
	const enum kp_heir heir = clone_flags & CLONE_THREAD ? KP_HEIR_THREAD : KP_HEIR_PROCESS;
	const struct kp_member *creator;

	lockdep_assert_irqs_enabled();
	local_irq_disable();
	creator = __this_cpu_read(kp_cpus.member);
	/* Each further try means one more family for the creator, and those are limited. */
	while (creator && unlikely(!try_to_join(task, creator, heir)))
		;
	local_irq_enable();
}
