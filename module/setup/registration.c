// SPDX-License-Identifier: GPL-2.0
/*
 * Registers each group of probes while some family needs it, so that an idle module costs nothing.
 * Both that and the removal patch the kernel's text and can wait for RCU, so a worker does them.
 * Process context only.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>
#ifdef CONFIG_CGROUPS
#include <linux/cgroup.h>
#include <trace/events/cgroup.h>
#endif
#include <trace/events/kmem.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>
#include <trace/events/task.h>

#include "base/compat.h"
#include "base/queue.h"
#include "probes/birth.h"
#include "probes/exec.h"
#include "probes/exit.h"
#include "probes/fault.h"
#include "probes/move.h"
#include "probes/refresh.h"
#include "probes/switch.h"
#include "probes/syscall.h"
#include "probes/timer.h"
#include "probes/vma_hook.h"
#include "probes/wait.h"
#include "setup/registration.h"
#include "state/family.h"
#include "state/space.h"
#include "state/table.h"

/* After perf's own probes, so that a counted sched_switch or exit goes to the task that ran. */
#define PRIORITY (TRACEPOINT_DEFAULT_PRIO - 1)

/* A group stays this long after its last family, for programs that open one after another. */
#define LINGER (HZ * 3 / 4)
#define STOP_RETRY_DELAY HZ

struct probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
};

/* Registration takes a void pointer, so make a changed signature a compile error here. */
#define PROBE(tracepoint, probe)                                                               \
	{                                                                                      \
		.name = #tracepoint,                                                           \
		.function = __builtin_choose_expr(                                             \
			sizeof((check_trace_callback_type_##tracepoint(probe), 1)), probe, 0), \
	}

static struct probe task_probes[] = {
	PROBE(sched_switch, kp_on_switch),     PROBE(task_newtask, kp_on_birth),
	PROBE(sched_process_exit, kp_on_exit), PROBE(task_rename, kp_on_rename),
	PROBE(sched_process_exec, kp_on_exec), {},
};

static struct probe fault_probes[] = {
#if KP_HAS_FAULT_PROBES
	PROBE(page_fault_user, kp_on_user_fault),
	PROBE(page_fault_kernel, kp_on_kernel_fault),
#endif
	{},
};

static struct probe move_probes[] = {
#ifdef CONFIG_CGROUPS
	PROBE(cgroup_attach_task, kp_on_move),
#endif
	{},
};

static struct probe entry_probes[] = { PROBE(sys_enter, kp_on_syscall_entry), {} };
static struct probe return_probes[] = { PROBE(sys_exit, kp_on_syscall_return), {} };
static struct probe wait_probes[] = { PROBE(sched_wakeup, kp_on_wakeup), {} };
static struct probe space_probes[] = { PROBE(rss_stat, kp_on_resize), {} };

static void match_tracepoint(struct tracepoint *tracepoint, void *probes)
{
	for (struct probe *probe = probes; probe->name; probe++) {
		if (!strcmp(probe->name, tracepoint->name))
			probe->tracepoint = tracepoint;
	}
}

/* Up to @end, or all for NULL. */
static void unregister_probes(const struct probe *probe, const struct probe *end)
{
	for (; probe != end && probe->name; probe++)
		tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
}

static int register_probes(struct probe *probes)
{
	if (!probes->tracepoint)
		for_each_kernel_tracepoint(match_tracepoint, probes);

	for (const struct probe *probe = probes; probe->name; probe++) {
		int err = -EOPNOTSUPP;

		if (probe->tracepoint)
			err = tracepoint_probe_register_prio(probe->tracepoint, probe->function,
							     NULL, PRIORITY);
		if (err) {
			unregister_probes(probes, probe);
			return err;
		}
	}
	return 0;
}

static void release_task_state(void)
{
	unsigned int cpu;

	tracepoint_synchronize_unregister();
	kp_refresh_cancel();
	for_each_possible_cpu(cpu)
		kp_timer_cancel(cpu);
	kp_members_stop();
	kp_table_stop();
}

static int start_task_probes(void)
{
	const int err = kp_table_start() ?: kp_members_start() ?: register_probes(task_probes);

	if (err)
		release_task_state();
	return err;
}

static int stop_task_probes(void)
{
	unregister_probes(task_probes, NULL);
	release_task_state();
	return 0;
}

/* For the probes that have no state of their own. */
static int start_plain(struct probe *probes)
{
	const int err = register_probes(probes);

	if (err)
		tracepoint_synchronize_unregister();
	return err;
}

static int stop_plain(const struct probe *probes)
{
	unregister_probes(probes, NULL);
	tracepoint_synchronize_unregister();
	return 0;
}

static void release_move_state(void)
{
	tracepoint_synchronize_unregister();
	kp_moves_stop();
}

static int start_move_probes(void)
{
	const int err = kp_moves_start() ?: register_probes(move_probes);

	if (err)
		release_move_state();
	return err;
}

static int stop_move_probes(void)
{
	unregister_probes(move_probes, NULL);
	release_move_state();
	return 0;
}

static int start_wait_probes(void);
static int stop_wait_probes(void);

static int start_space_probes(void)
{
	const int err = kp_spaces_start(kp_buckets_for_machine() / 8) ?:
									register_probes(space_probes);

	if (err)
		kp_spaces_stop();
	return err;
}

static int stop_space_probes(void)
{
	unregister_probes(space_probes, NULL);
	tracepoint_synchronize_unregister();
	kp_spaces_stop();
	return 0;
}

enum {
	TASK_GROUP,
	FAULT_GROUP,
	VMA_GROUP,
	MOVE_GROUP,
	WAIT_GROUP,
	SPACE_GROUP,
	ENTRY_GROUP,
	RETURN_GROUP,
	NR_GROUPS
};

/* The groups start and stop apart. Without the task probes, no task is a member. */
static struct group {
	int (*const start)(void);
	int (*const stop)(void);
	struct probe *const plain_probes; /* in place of those two */
	struct delayed_work work;
	bool pins_module; /* only its work uses this */

	/* Under groups_lock. */
	unsigned int nr_users;
	bool is_running;
	unsigned int nr_failed_starts;
	int last_error;
} groups[NR_GROUPS] = {
	[TASK_GROUP] = { start_task_probes, stop_task_probes },
	[FAULT_GROUP] = { .plain_probes = fault_probes },
	[VMA_GROUP] = { kp_vma_hook_start, kp_vma_hook_stop },
	[MOVE_GROUP] = { start_move_probes, stop_move_probes },
	[WAIT_GROUP] = { start_wait_probes, stop_wait_probes },
	[SPACE_GROUP] = { start_space_probes, stop_space_probes },
	[ENTRY_GROUP] = { .plain_probes = entry_probes },
	[RETURN_GROUP] = { .plain_probes = return_probes },
};

static DEFINE_SPINLOCK(groups_lock);
static DECLARE_WAIT_QUEUE_HEAD(group_waiters);

static int try_to_stop(const struct group *group)
{
	return group->plain_probes ? stop_plain(group->plain_probes) : group->stop();
}

static void start_group(struct group *group)
{
	const int err = group->plain_probes ? start_plain(group->plain_probes) : group->start();

	spin_lock(&groups_lock);
	group->is_running = !err;
	if (err) {
		group->nr_failed_starts++;
		group->last_error = err;
	}
	spin_unlock(&groups_lock);
}

/* A probe that cannot be removed must not outlive the module's code. */
static void stop_group(struct group *group)
{
	const int err = try_to_stop(group);

	if (!err) {
		if (group->pins_module)
			module_put(THIS_MODULE);
		group->pins_module = false;
		return;
	}
	pr_err_once(
		"kinperf: ftrace cannot remove a probe (error %d), so the module stays loaded\n",
		err);
	/* This fails if rmmod has begun, and then kp_probes_exit() holds it up. */
	group->pins_module = group->pins_module || try_module_get(THIS_MODULE);
	spin_lock(&groups_lock);
	group->is_running = true;
	queue_delayed_work(kp_queues[KP_QUEUE_PROMPT], &group->work, STOP_RETRY_DELAY);
	spin_unlock(&groups_lock);
}

static void start_or_stop(struct work_struct *work)
{
	struct group *group = container_of(work, struct group, work.work);
	bool was_running, is_wanted;

	spin_lock(&groups_lock);
	was_running = group->is_running;
	is_wanted = group->nr_users;
	group->is_running = was_running && is_wanted;
	spin_unlock(&groups_lock);

	if (is_wanted && !was_running)
		start_group(group);
	else if (was_running && !is_wanted)
		stop_group(group);
	wake_up_all(&group_waiters);
}

static void put_group(struct group *group)
{
	spin_lock(&groups_lock);
	if (!--group->nr_users)
		mod_delayed_work(kp_queues[KP_QUEUE_PROMPT], &group->work, LINGER);
	spin_unlock(&groups_lock);
}

/* 0 if it runs, an error if a start has failed since there were @nr_failed_starts, otherwise 1. */
static int start_result(struct group *group, unsigned int nr_failed_starts)
{
	int result = 1;

	spin_lock(&groups_lock);
	if (group->is_running)
		result = 0;
	else if (group->nr_failed_starts != nr_failed_starts)
		result = group->last_error;
	spin_unlock(&groups_lock);
	return result;
}

static int get_group(struct group *group)
{
	unsigned int nr_failed_starts;
	int err;

	spin_lock(&groups_lock);
	group->nr_users++;
	nr_failed_starts = group->nr_failed_starts;
	if (!group->is_running)
		mod_delayed_work(kp_queues[KP_QUEUE_PROMPT], &group->work, 0);
	spin_unlock(&groups_lock);

	if (wait_event_killable(group_waiters, start_result(group, nr_failed_starts) <= 0))
		err = -EINTR;
	else
		err = start_result(group, nr_failed_starts);
	if (err)
		put_group(group);
	return err;
}

/* The wake-up probe looks every task up in the table, so the task probes must outlast it. */
static int start_wait_probes(void)
{
	int err = get_group(&groups[TASK_GROUP]);

	if (err)
		return err;
	err = register_probes(wait_probes);
	if (err)
		put_group(&groups[TASK_GROUP]);
	else
		kp_waits_start();
	return err;
}

static int stop_wait_probes(void)
{
	unregister_probes(wait_probes, NULL);
	tracepoint_synchronize_unregister();
	kp_waits_stop();
	put_group(&groups[TASK_GROUP]);
	return 0;
}

static bool needs_group(const struct kp_family *family, unsigned int group)
{
	switch (group) {
	case FAULT_GROUP:
		return family->needs & KP_NEEDS_FAULT_PROBES;
	case VMA_GROUP:
		return family->records & KINPERF_RECORDS_MMAP;
	case MOVE_GROUP:
		return kp_has_cgroup(family);
	case WAIT_GROUP:
		return family->needs & KP_NEEDS_WAITS;
	case SPACE_GROUP:
		return family->needs & KP_NEEDS_LEVELS;
	case ENTRY_GROUP:
		return family->needs & KP_NEEDS_SYSCALL_ENTRIES;
	case RETURN_GROUP:
		return family->needs & KP_NEEDS_SYSCALL_RETURNS;
	default:
		return true;
	}
}

static void put_groups_below(const struct kp_family *family, unsigned int group)
{
	while (group--) {
		if (needs_group(family, group))
			put_group(&groups[group]);
	}
}

/* Waits, killably, only for a group that is not running. */
int kp_probes_get(const struct kp_family *family)
{
	for (unsigned int group = 0; group < NR_GROUPS; group++) {
		const int err = needs_group(family, group) ? get_group(&groups[group]) : 0;

		if (err) {
			put_groups_below(family, group);
			return err;
		}
	}
	return 0;
}

/* Likewise, for a family that is about to have a cgroup. kp_probes_put() gives this back too. */
int kp_probes_get_moves(void)
{
	return get_group(&groups[MOVE_GROUP]);
}

/* Likewise, for a growing family, before its first event that needs them. */
int kp_probes_get_faults(struct kp_family *family)
{
	const int err = needs_group(family, FAULT_GROUP) ? 0 : get_group(&groups[FAULT_GROUP]);

	if (!err)
		WRITE_ONCE(family->needs, family->needs | KP_NEEDS_FAULT_PROBES);
	return err;
}

int kp_probes_get_mappings(struct kp_family *family)
{
	const int err = needs_group(family, VMA_GROUP) ? 0 : get_group(&groups[VMA_GROUP]);

	if (!err)
		WRITE_ONCE(family->records, family->records | KINPERF_RECORDS_MMAP);
	return err;
}

/* Never waits. */
void kp_probes_put(const struct kp_family *family)
{
	put_groups_below(family, NR_GROUPS);
}

void kp_probes_init(void)
{
	for (struct group *group = groups; group < groups + NR_GROUPS; group++)
		INIT_DELAYED_WORK(&group->work, start_or_stop);
}

/* After the last teardown. It is too late to refuse rmmod, so this returns only once it is safe. */
void kp_probes_exit(void)
{
	for (unsigned int i = NR_GROUPS; i--;) {
		struct group *group = &groups[i];

		cancel_delayed_work_sync(&group->work);
		while (group->is_running && try_to_stop(group))
			schedule_timeout_idle(STOP_RETRY_DELAY);
	}
	kp_vma_hook_exit();
}
