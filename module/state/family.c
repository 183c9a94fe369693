// SPDX-License-Identifier: GPL-2.0
/*
 * A family's changes of state: enabled or disabled, attaching, ending and ended. These only change
 * the state. Telling the CPUs is the caller's part, and each function names its context.
 */
#include <linux/poll.h>

#include "state/family.h"

void kp_family_change_status(struct kp_family *family, u32 flag, bool set)
{
	const u32 flags = family->status->flags;

	lockdep_assert_held(&family->lock);
	/* Pairs with kp_family_is(), and with readers of the mapping. */
	smp_store_release(&family->status->flags, set ? flags | flag : flags & ~flag);
}

/* With interrupts on. */
void kp_family_set_enabled(struct kp_family *family, bool enabled)
{
	raw_spin_lock_irq(&family->lock);
	WRITE_ONCE(family->enable_on_exec, false);
	kp_family_change_status(family, KINPERF_STATUS_ENABLED, enabled);
	raw_spin_unlock_irq(&family->lock);
}

/* With interrupts off. Returns whether it enabled the family. */
bool kp_family_enable_at_exec(struct kp_family *family)
{
	bool enabled;

	if (!READ_ONCE(family->enable_on_exec))
		return false;
	raw_spin_lock(&family->lock);
	enabled = family->enable_on_exec;
	WRITE_ONCE(family->enable_on_exec, false);
	if (enabled)
		kp_family_change_status(family, KINPERF_STATUS_ENABLED, true);
	raw_spin_unlock(&family->lock);
	return enabled;
}

/* With interrupts off: its cgroup holds a task that it may not take. @nr_tasks may be 0. */
void kp_family_deny(struct kp_family *family, unsigned int nr_tasks)
{
	if (nr_tasks)
		atomic64_add(nr_tasks, kp_status_field(family, denied_tasks));
	if (kp_family_is(family, KINPERF_STATUS_DENIED))
		return;
	raw_spin_lock(&family->lock);
	kp_family_change_status(family, KINPERF_STATUS_DENIED, true);
	raw_spin_unlock(&family->lock);
}

/* With interrupts on. Returns whether the family has had its last member. A cgroup can fill again. */
bool kp_family_begin_ending(struct kp_family *family)
{
	bool is_ending;

	raw_spin_lock_irq(&family->lock);
	if (!family->is_attaching && !kp_has_cgroup(family) &&
	    atomic64_read(kp_status_field(family, adopted)) &&
	    !atomic64_read_acquire(kp_status_field(family, members)))
		family->is_ending = true;
	is_ending = family->is_ending;
	raw_spin_unlock_irq(&family->lock);
	return is_ending;
}

/* With interrupts on, once the totals are final. Any number of callers may race. */
void kp_family_finish_ending(struct kp_family *family)
{
	bool is_first;

	raw_spin_lock_irq(&family->lock);
	is_first = !kp_family_is(family, KINPERF_STATUS_ENDED);
	kp_family_change_status(family, KINPERF_STATUS_ENDED, true);
	raw_spin_unlock_irq(&family->lock);
	if (is_first)
		kp_notify(&family->notifier, EPOLLHUP);
}

/*
 * One ATTACH at a time, or one could take for done a task that another has not yet made its CPU
 * count. It also keeps the family from ending when the first tasks that it takes exit at once.
 * Process context only.
 */
int kp_family_begin_attach(struct kp_family *family)
{
	if (mutex_lock_killable(&family->attach_lock))
		return -EINTR;
	raw_spin_lock_irq(&family->lock);
	family->is_attaching = !family->is_ending;
	raw_spin_unlock_irq(&family->lock);
	if (family->is_attaching)
		return 0;
	mutex_unlock(&family->attach_lock);
	return -ESRCH;
}

/* The caller then owes kp_end_if_empty(). */
void kp_family_end_attach(struct kp_family *family)
{
	raw_spin_lock_irq(&family->lock);
	family->is_attaching = false;
	raw_spin_unlock_irq(&family->lock);
	mutex_unlock(&family->attach_lock);
}
