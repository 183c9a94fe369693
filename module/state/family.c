// SPDX-License-Identifier: GPL-2.0
/*
 * A family's changes of state: its levels, enabled or disabled, attaching, ending and ended. These
 * only change the state. Telling the CPUs is the caller's part, and each function names its context.
 */
#include <linux/poll.h>
#include <linux/sched/clock.h>

#include "base/queue.h"
#include "state/family.h"

void kp_family_change_status(struct kp_family *family, u32 flag, bool set)
{
	const u32 flags = family->status->flags;

	lockdep_assert_held(&family->lock);
	/* Pairs with kp_family_is(), and with readers of the mapping. */
	smp_store_release(&family->status->flags, set ? flags | flag : flags & ~flag);
}

static void raise_peaks(struct kp_family *family, s64 rss)
{
	kp_raise_to(kp_status_field(family, peak_rss), rss);
	kp_raise_to(&family->recent_peak, rss);
}

/* From any context. */
void kp_family_add_rss(struct kp_family *family, s64 bytes)
{
	/* Its barrier pairs with change_enabled(): one of the two raises the peaks. */
	const s64 rss = atomic64_add_return(bytes, kp_status_field(family, rss));

	if (bytes > 0 && kp_family_is(family, KINPERF_STATUS_ENABLED))
		raise_peaks(family, rss);
}

/* From any context. The next interval starts at the present level. */
u64 kp_family_take_peak(struct kp_family *family)
{
	const s64 peak = atomic64_xchg(&family->recent_peak, 0);
	const s64 rss = atomic64_read(kp_status_field(family, rss));

	if (!kp_family_is(family, KINPERF_STATUS_ENABLED))
		return peak;
	raise_peaks(family, rss);
	return max(peak, rss);
}

static void change_enabled(struct kp_family *family, bool enabled)
{
	if (enabled == kp_family_is(family, KINPERF_STATUS_ENABLED))
		return;
	if (family->needs & KP_NEEDS_WAITS) {
		const u64 now = local_clock();
		const s64 time = kp_wait_clock(family, now);

		WRITE_ONCE(family->wait_clock_start, time);
		/* Pairs with backdate(). */
		smp_wmb();
		WRITE_ONCE(family->wait_clock, enabled ? (now - time) * 2 + 1 : time * 2);
	}
	kp_family_change_status(family, KINPERF_STATUS_ENABLED, enabled);
	if (enabled && family->needs & KP_NEEDS_LEVELS) {
		/* Pairs with kp_family_add_rss(). */
		smp_mb();
		raise_peaks(family, atomic64_read(kp_status_field(family, rss)));
	}
}

/* With interrupts on. */
void kp_family_set_enabled(struct kp_family *family, bool enabled)
{
	raw_spin_lock_irq(&family->lock);
	WRITE_ONCE(family->enable_on_exec, false);
	change_enabled(family, enabled);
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
		change_enabled(family, true);
	raw_spin_unlock(&family->lock);
	return enabled;
}

/* With interrupts on. */
bool kp_family_is_or_will_be_enabled(struct kp_family *family)
{
	bool result;

	raw_spin_lock_irq(&family->lock);
	result = family->enable_on_exec || kp_family_is(family, KINPERF_STATUS_ENABLED);
	raw_spin_unlock_irq(&family->lock);
	return result;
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
		WRITE_ONCE(family->is_ending, true);
	is_ending = family->is_ending;
	raw_spin_unlock_irq(&family->lock);
	return is_ending;
}

/* With interrupts on, once the totals are final. Any number of callers may race. */
void kp_family_finish_ending(struct kp_family *family)
{
	bool is_first;

	/* First, so that a CREATE which follows the news finds the work and waits for it. */
	if (family->needs & KP_NEEDS_COUNTERS && !kp_family_is(family, KINPERF_STATUS_ENDED))
		queue_work(kp_queues[KP_QUEUE_END], &family->end_work);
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
