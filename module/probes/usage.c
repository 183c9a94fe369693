// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: the time by mode and the bytes that the kernel keeps for each task. A CPU notes them when a
 * member starts to run, and a fold takes the differences. With interrupts off.
 */
#include <linux/math64.h>

#include "probes/usage.h"

/* A share of time is a fraction of this. */
#define SHARE_SHIFT 16

static __always_inline void note_usage(struct kp_usage *usage, enum kinperf_resource resource,
				       u64 value, bool takes_delta)
{
	if (takes_delta)
		usage->deltas[resource] = value - usage->baselines[resource];
	usage->baselines[resource] = value;
}

static __always_inline void read_usage(struct kp_usage *usage, const struct task_struct *task,
				       bool takes_deltas)
{
	note_usage(usage, KINPERF_RESOURCE_USER_CLOCK, task->utime, takes_deltas);
	note_usage(usage, KINPERF_RESOURCE_SYSTEM_CLOCK, task->stime, takes_deltas);
#ifdef CONFIG_TASK_XACCT
	note_usage(usage, KINPERF_RESOURCE_READ_BYTES, task->ioac.rchar, takes_deltas);
	note_usage(usage, KINPERF_RESOURCE_WRITE_BYTES, task->ioac.wchar, takes_deltas);
#endif
#ifdef CONFIG_TASK_IO_ACCOUNTING
	note_usage(usage, KINPERF_RESOURCE_DISK_READ_BYTES, task->ioac.read_bytes, takes_deltas);
	note_usage(usage, KINPERF_RESOURCE_DISK_WRITE_BYTES, task->ioac.write_bytes, takes_deltas);
#endif
}

__always_inline void kp_usage_start(struct kp_usage *usage, const struct task_struct *task)
{
	read_usage(usage, task, false);
}

static s64 share_of(u64 time, u32 share)
{
	return mul_u64_u32_shr(time, share, SHARE_SHIFT);
}

/* Ticks have met the member, and stand for all its time since the last: put the guesses right. */
static noinline s64 learn_share(struct kp_modes *modes, u64 user_ticks, u64 system_ticks)
{
	const s64 guess = share_of(modes->guessed_time, modes->system_share);
	const u64 guessed_time = modes->guessed_time;

	modes->system_share = div64_u64(system_ticks << SHARE_SHIFT, user_ticks + system_ticks);
	modes->guessed_time = 0;
	modes->has_met_tick = true;
	return share_of(guessed_time, modes->system_share) - guess;
}

/*
 * The kernel charges whole ticks to a mode, and most stretches between two folds have none. Those
 * are divided as the member's last ticks were. Totals may not fall, so an error in that guess
 * becomes a debt, which the following stretches pay.
 */
static __always_inline u64 system_part_of(u64 time, struct kp_modes *modes, u64 user_ticks,
					  u64 system_ticks)
{
	s64 wanted = modes->system_debt, system;

	if (unlikely(user_ticks | system_ticks))
		wanted += learn_share(modes, user_ticks, system_ticks);
	else
		modes->guessed_time = min_t(u64, modes->guessed_time + time, S32_MAX);
	wanted += share_of(time, modes->system_share);
	system = clamp_t(s64, wanted, 0, time);
	modes->system_debt = clamp_t(s64, wanted - system, S32_MIN, S32_MAX);
	return system;
}

/*
 * A short life can end before its debt is paid. That falls to the next members, and only to their
 * time before a first tick, of which nothing is known.
 */
static u64 pay_orphaned_debt(struct kp_usage *usage, u64 time)
{
	const s64 paid = clamp_t(s64, usage->orphaned_debt, 0, time);

	usage->orphaned_debt -= paid;
	return paid;
}

/*
 * Sets the deltas for the @time that the running task has had since the last call. It has no
 * @account at the end of an exit, which is all in the kernel.
 */
__always_inline void kp_usage_take(struct kp_usage *usage, struct kp_account *account, u64 time)
{
	u64 *user = &usage->deltas[KINPERF_RESOURCE_USER_CLOCK];
	u64 *system = &usage->deltas[KINPERF_RESOURCE_SYSTEM_CLOCK];

	read_usage(usage, current, true);
	*system = account ? system_part_of(time, &account->resources->modes, *user, *system) : time;
	if (account && unlikely(!account->resources->modes.has_met_tick))
		*system = pay_orphaned_debt(usage, time);
	*user = time - *system;
}
