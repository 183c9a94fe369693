// SPDX-License-Identifier: GPL-2.0
/*
 * Registers each set of probes while some family needs it, so that an idle module costs nothing.
 * Both that and the removal patch the kernel's text and can wait for RCU, so a worker does them.
 * Process context only.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "base/compat.h"
#include "base/queue.h"
#include "probes/move.h"
#include "probes/refresh.h"
#include "probes/timer.h"
#include "probes/vma_hook.h"
#include "probes/wait.h"
#include "setup/registration.h"
#include "setup/tracepoints.h"
#include "state/family.h"
#include "state/space.h"
#include "state/table.h"

/* A set stays this long after its last family, for programs that open one after another. */
#define LINGER (HZ * 3 / 4)
#define STOP_RETRY_DELAY HZ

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
	const int err = kp_table_start()	   ?:
				kp_members_start() ?:
						     kp_register_probes(kp_task_probes);

	if (err)
		release_task_state();
	return err;
}

static int stop_task_probes(void)
{
	kp_unregister_probes(kp_task_probes);
	release_task_state();
	return 0;
}

/* For the probes that have no state of their own. */
static int start_plain(struct kp_probe *probes)
{
	const int err = kp_register_probes(probes);

	if (err)
		tracepoint_synchronize_unregister();
	return err;
}

static int stop_plain(const struct kp_probe *probes)
{
	kp_unregister_probes(probes);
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
	const int err = kp_moves_start() ?: kp_register_probes(kp_move_probes);

	if (err)
		release_move_state();
	return err;
}

static int stop_move_probes(void)
{
	kp_unregister_probes(kp_move_probes);
	release_move_state();
	return 0;
}

static int start_wait_probes(void);
static int stop_wait_probes(void);

static int start_space_probes(void)
{
	const int err = kp_spaces_start(kp_buckets_for_machine() / 8) ?:
				kp_register_probes(kp_space_probes);

	if (err)
		kp_spaces_stop();
	return err;
}

static int stop_space_probes(void)
{
	kp_unregister_probes(kp_space_probes);
	tracepoint_synchronize_unregister();
	kp_spaces_stop();
	return 0;
}

enum {
	TASK_SET,
	FAULT_SET,
	VMA_SET,
	MOVE_SET,
	WAIT_SET,
	SPACE_SET,
	ENTRY_SET,
	RETURN_SET,
	NR_SETS
};

/* The sets start and stop apart. Without the task probes, no task is a member. */
static struct probe_set {
	int (*const start)(void);
	int (*const stop)(void);
	struct kp_probe *const plain_probes; /* in place of those two */
	struct delayed_work work;
	bool pins_module; /* only its work uses this */

	/* Under sets_lock. */
	unsigned int nr_users;
	bool is_running;
	unsigned int nr_failed_starts;
	int last_error;
} sets[NR_SETS] = {
	[TASK_SET] = { start_task_probes, stop_task_probes },
	[FAULT_SET] = { .plain_probes = kp_fault_probes },
	[VMA_SET] = { kp_vma_hook_start, kp_vma_hook_stop },
	[MOVE_SET] = { start_move_probes, stop_move_probes },
	[WAIT_SET] = { start_wait_probes, stop_wait_probes },
	[SPACE_SET] = { start_space_probes, stop_space_probes },
	[ENTRY_SET] = { .plain_probes = kp_entry_probes },
	[RETURN_SET] = { .plain_probes = kp_return_probes },
};

static DEFINE_SPINLOCK(sets_lock);
static DECLARE_WAIT_QUEUE_HEAD(set_waiters);

static int try_to_stop(const struct probe_set *set)
{
	return set->plain_probes ? stop_plain(set->plain_probes) : set->stop();
}

static void start_set(struct probe_set *set)
{
	const int err = set->plain_probes ? start_plain(set->plain_probes) : set->start();

	spin_lock(&sets_lock);
	set->is_running = !err;
	if (err) {
		set->nr_failed_starts++;
		set->last_error = err;
	}
	spin_unlock(&sets_lock);
}

/* A probe that cannot be removed must not outlive the module's code. */
static void stop_set(struct probe_set *set)
{
	const int err = try_to_stop(set);

	if (!err) {
		if (set->pins_module)
			module_put(THIS_MODULE);
		set->pins_module = false;
		return;
	}
	pr_err_once(
		"kinperf: ftrace cannot remove a probe (error %d), so the module stays loaded\n",
		err);
	/* This fails if rmmod has begun, and then kp_probes_exit() holds it up. */
	set->pins_module = set->pins_module || try_module_get(THIS_MODULE);
	spin_lock(&sets_lock);
	set->is_running = true;
	queue_delayed_work(kp_queues[KP_QUEUE_PROMPT], &set->work, STOP_RETRY_DELAY);
	spin_unlock(&sets_lock);
}

static void start_or_stop(struct work_struct *work)
{
	struct probe_set *set = container_of(work, struct probe_set, work.work);
	bool was_running, is_wanted;

	spin_lock(&sets_lock);
	was_running = set->is_running;
	is_wanted = set->nr_users;
	set->is_running = was_running && is_wanted;
	spin_unlock(&sets_lock);

	if (is_wanted && !was_running)
		start_set(set);
	else if (was_running && !is_wanted)
		stop_set(set);
	wake_up_all(&set_waiters);
}

static void put_set(struct probe_set *set)
{
	spin_lock(&sets_lock);
	if (!--set->nr_users)
		mod_delayed_work(kp_queues[KP_QUEUE_PROMPT], &set->work, LINGER);
	spin_unlock(&sets_lock);
}

/* 0 if it runs, an error if a start has failed since there were @nr_failed_starts, otherwise 1. */
static int start_result(struct probe_set *set, unsigned int nr_failed_starts)
{
	int result = 1;

	spin_lock(&sets_lock);
	if (set->is_running)
		result = 0;
	else if (set->nr_failed_starts != nr_failed_starts)
		result = set->last_error;
	spin_unlock(&sets_lock);
	return result;
}

static int get_set(struct probe_set *set)
{
	unsigned int nr_failed_starts;
	int err;

	spin_lock(&sets_lock);
	set->nr_users++;
	nr_failed_starts = set->nr_failed_starts;
	if (!set->is_running)
		mod_delayed_work(kp_queues[KP_QUEUE_PROMPT], &set->work, 0);
	spin_unlock(&sets_lock);

	if (wait_event_killable(set_waiters, start_result(set, nr_failed_starts) <= 0))
		err = -EINTR;
	else
		err = start_result(set, nr_failed_starts);
	if (err)
		put_set(set);
	return err;
}

/* The wake-up probe looks every task up in the table, so the task probes must outlast it. */
static int start_wait_probes(void)
{
	int err = get_set(&sets[TASK_SET]);

	if (err)
		return err;
	err = kp_register_probes(kp_wait_probes);
	if (err)
		put_set(&sets[TASK_SET]);
	else
		kp_waits_start();
	return err;
}

static int stop_wait_probes(void)
{
	kp_unregister_probes(kp_wait_probes);
	tracepoint_synchronize_unregister();
	kp_waits_stop();
	put_set(&sets[TASK_SET]);
	return 0;
}

static bool needs_set(const struct kp_family *family, unsigned int set)
{
	switch (set) {
	case FAULT_SET:
		return family->needs & KP_NEEDS_FAULT_PROBES;
	case VMA_SET:
		return family->records & KINPERF_RECORDS_MMAP;
	case MOVE_SET:
		return kp_has_cgroup(family);
	case WAIT_SET:
		return family->needs & KP_NEEDS_WAITS;
	case SPACE_SET:
		return family->needs & KP_NEEDS_LEVELS;
	case ENTRY_SET:
		return family->needs & KP_NEEDS_SYSCALL_ENTRIES;
	case RETURN_SET:
		return family->needs & KP_NEEDS_SYSCALL_RETURNS;
	default:
		return true;
	}
}

static void put_sets_below(const struct kp_family *family, unsigned int set)
{
	while (set--) {
		if (needs_set(family, set))
			put_set(&sets[set]);
	}
}

/* Waits, killably, only for a set that is not running. */
int kp_probes_get(const struct kp_family *family)
{
	for (unsigned int set = 0; set < NR_SETS; set++) {
		const int err = needs_set(family, set) ? get_set(&sets[set]) : 0;

		if (err) {
			put_sets_below(family, set);
			return err;
		}
	}
	return 0;
}

/* Likewise, for a family that is about to have a cgroup. kp_probes_put() gives this back too. */
int kp_probes_get_moves(void)
{
	return get_set(&sets[MOVE_SET]);
}

/* Likewise, for a growing family, before its first event that needs them. */
int kp_probes_get_faults(struct kp_family *family)
{
	const int err = needs_set(family, FAULT_SET) ? 0 : get_set(&sets[FAULT_SET]);

	if (!err)
		WRITE_ONCE(family->needs, family->needs | KP_NEEDS_FAULT_PROBES);
	return err;
}

int kp_probes_get_mappings(struct kp_family *family)
{
	const int err = needs_set(family, VMA_SET) ? 0 : get_set(&sets[VMA_SET]);

	if (!err)
		WRITE_ONCE(family->records, family->records | KINPERF_RECORDS_MMAP);
	return err;
}

/* Never waits. */
void kp_probes_put(const struct kp_family *family)
{
	put_sets_below(family, NR_SETS);
}

void kp_probes_init(void)
{
	for (struct probe_set *set = sets; set < sets + NR_SETS; set++)
		INIT_DELAYED_WORK(&set->work, start_or_stop);
}

/* After the last teardown. It is too late to refuse rmmod, so this returns only once it is safe. */
void kp_probes_exit(void)
{
	for (unsigned int i = NR_SETS; i--;) {
		struct probe_set *set = &sets[i];

		cancel_delayed_work_sync(&set->work);
		while (set->is_running && try_to_stop(set))
			schedule_timeout_idle(STOP_RETRY_DELAY);
	}
	kp_vma_hook_exit();
}
