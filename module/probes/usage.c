// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: the time by mode and the bytes that the kernel keeps for each task. A CPU notes them when a
 * member starts to run, and keeps the differences for the next fold. With interrupts off.
 */
#include <linux/math64.h>

#include "probes/usage.h"
#include "state/member.h"

/* A share of time is a fraction of this. */
#define SHARE_SHIFT 16

/* @sign is 1 or -1. */
static __always_inline void add_bytes(u64 *deltas, const struct task_struct *task, s64 sign)
{
#ifdef CONFIG_TASK_XACCT
	deltas[KINPERF_RESOURCE_READ_BYTES] += sign * task->ioac.rchar;
	deltas[KINPERF_RESOURCE_WRITE_BYTES] += sign * task->ioac.wchar;
#endif
#ifdef CONFIG_TASK_IO_ACCOUNTING
	deltas[KINPERF_RESOURCE_DISK_READ_BYTES] += sign * task->ioac.read_bytes;
	deltas[KINPERF_RESOURCE_DISK_WRITE_BYTES] += sign * task->ioac.write_bytes;
#endif
}

static __always_inline void start_usage(struct kp_usage *usage, const struct task_struct *task)
{
	usage->utime = task->utime;
	usage->stime = task->stime;
	add_bytes(usage->deltas, task, -1);
}

static __always_inline void restart_usage(struct kp_usage *usage, const struct task_struct *task)
{
	usage->deltas[KINPERF_RESOURCE_USER_CLOCK] = 0;
	usage->deltas[KINPERF_RESOURCE_SYSTEM_CLOCK] = 0;
	usage->deltas[KINPERF_RESOURCE_READ_BYTES] = 0;
	usage->deltas[KINPERF_RESOURCE_WRITE_BYTES] = 0;
	usage->deltas[KINPERF_RESOURCE_DISK_READ_BYTES] = 0;
	usage->deltas[KINPERF_RESOURCE_DISK_WRITE_BYTES] = 0;
	start_usage(usage, task);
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
 * The kernel charges whole ticks to a mode, and most of a member's stretches on a CPU have none. Those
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

/* The end of an exit has no account, and is all in the kernel. */
static __always_inline u64 system_time_of(u64 time, struct kp_usage *usage,
					  struct kp_account *account)
{
	struct kp_modes *modes;
	u64 system;

	if (unlikely(!account))
		return time;
	modes = &account->resources->modes;
	system = system_part_of(time, modes, current->utime - usage->utime,
				current->stime - usage->stime);
	return likely(modes->has_met_tick) ? system : pay_orphaned_debt(usage, time);
}

/* Adds what the running member has used since it started. Its time is in the tallies. */
__always_inline void kp_usage_stop(const struct kp_slot *slot, const struct kp_cpu *cpu)
{
	struct kp_usage *usage = slot->usage;
	u64 *user = &usage->deltas[KINPERF_RESOURCE_USER_CLOCK];
	u64 *system = &usage->deltas[KINPERF_RESOURCE_SYSTEM_CLOCK];
	const u64 all = cpu->tallies[KP_TALLY_TIME];

	*system += system_time_of(all - *user - *system, usage,
				  kp_account_of(cpu->member, slot->family));
	*user = all - *system;
	add_bytes(usage->deltas, current, 1);
}

/* The tallies are empty, and @task is the member that runs from now on. */
__always_inline void kp_usages_restart(const struct kp_cpu *cpu, const struct task_struct *task)
{
	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		if (cpu->plan.slots[i]->usage)
			restart_usage(cpu->plan.slots[i]->usage, task);
	}
}

/* The CPU pauses. */
__always_inline void kp_usages_stop(const struct kp_cpu *cpu)
{
	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		if (cpu->plan.slots[i]->usage)
			kp_usage_stop(cpu->plan.slots[i], cpu);
	}
}

/* @next follows the running member, or a pause, with no fold in between. */
__always_inline void kp_usages_pass_on(const struct kp_cpu *cpu, const struct task_struct *next)
{
	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		const struct kp_slot *slot = cpu->plan.slots[i];

		if (!slot->usage)
			continue;
		if (cpu->member)
			kp_usage_stop(slot, cpu);
		start_usage(slot->usage, next);
	}
}
