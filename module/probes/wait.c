// SPDX-License-Identifier: GPL-2.0
/*
 * Follows members through their waits: from the switch that stops one, through the wake-up probe,
 * to the switch that resumes it. All three hold a run-queue lock, and have interrupts off.
 */
#include <linux/sched/clock.h>

#include "base/compat.h"
#include "probes/trigger.h"
#include "probes/wait.h"
#include "state/room.h"
#include "state/slot.h"
#include "state/table.h"

DEFINE_STATIC_KEY_FALSE(kp_follows_waits);

static __always_inline bool has_waits(const struct kp_account *account)
{
	return account->family->needs & KP_NEEDS_WAITS;
}

__always_inline void kp_waits_begin(const struct kp_member *member, enum kp_wait_kind kind, u64 now)
{
	struct kp_account *account;

	kp_for_each_account(account, member) {
		if (has_waits(account))
			kp_wait_begin(account, kind, now);
	}
}

/* Nothing else keeps a task that is not running from being moved, or one that is from exiting. */
static noinline void wake_member(const struct kp_bucket *bucket, const struct task_struct *task)
{
	raw_spinlock_t *lock = kp_bucket_lock(bucket);
	const u64 now = local_clock();
	const struct kp_member *member;
	struct kp_account *account;

	lockdep_assert_irqs_disabled();
	raw_spin_lock(lock);
	member = kp_bucket_find(bucket, task);
	if (likely(member)) {
		kp_for_each_account(account, member) {
			if (has_waits(account))
				kp_wait_wake(account, now);
		}
	}
	raw_spin_unlock(lock);
}

/* A task that wakes itself has not begun to wait, and may have interrupts on. */
void kp_on_wakeup(void *data, struct task_struct *task)
{
	const struct kp_bucket *bucket = kp_bucket_of(task);
	const struct kp_member *member = kp_bucket_find(bucket, task);

	if (member && rcu_access_pointer(member->accounts) && task != current)
		wake_member(bucket, task);
}

/* The member has neither its stack nor its memory yet, so an interrupt takes any sample. */
static __always_inline void count_down(struct kp_cpu *cpu, const struct kp_family *family,
				       u64 waited, bool is_extension)
{
	if (family->needs & KP_NEEDS_WAIT_SAMPLES &&
	    kp_count_down_waits(this_cpu_ptr(family->slots), waited, is_extension))
		irq_work_queue(&cpu->after_wait);
}

/* A wait has ended after counted_until. Lest that time count twice, the member runs from now on. */
static noinline void start_late(struct kp_cpu *cpu, const struct kp_member *member)
{
	const u64 now = local_clock();
	struct kp_account *account;

	kp_for_each_account(account, member) {
		if (has_waits(account))
			count_down(cpu, account->family,
				   kp_wait_extend(account, cpu->counted_until, now), true);
	}
	kp_put_off_start(cpu, now);
}

/*
 * A late start takes time from all of the plan's families, which a user's must not do to root's. And
 * a clock that stands can stay behind its rooms for good.
 */
static bool may_start_late(const struct kp_cpu *cpu, const struct kp_family *family)
{
	return (family->privileged || !cpu->plan.nr_privileged) && kp_wait_clock_runs(family);
}

/* The member runs from counted_until on, which this may put off. */
__always_inline void kp_waits_end(struct kp_cpu *cpu, const struct kp_member *member)
{
	struct kp_account *account;
	bool starts_late = false;

	kp_for_each_account(account, member) {
		bool is_overtaken = false;
		u64 waited;

		if (!has_waits(account))
			continue;
		waited = kp_wait_end(account, cpu->counted_until, &is_overtaken);
		count_down(cpu, account->family, waited, false);
		if (unlikely(is_overtaken))
			starts_late |= may_start_late(cpu, account->family);
	}
	if (unlikely(starts_late))
		start_late(cpu, member);
}

static void sample_after_wait(struct irq_work *interrupt)
{
	kp_trigger_resume();
}

/* These two are for process context. */

void kp_waits_start(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu_ptr(&kp_cpus, cpu)->after_wait = IRQ_WORK_INIT_HARD(sample_after_wait);
	static_branch_enable(&kp_follows_waits);
}

void kp_waits_stop(void)
{
	unsigned int cpu;

	static_branch_disable(&kp_follows_waits);
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(&kp_cpus, cpu)->after_wait);
}
