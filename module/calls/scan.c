// SPDX-License-Identifier: GPL-2.0
/*
 * Lists the tasks in an ATTACH's scope that are not members yet. tasklist_lock is not exported, so
 * it walks the kernel's lists under RCU while they change. Process context only.
 */
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "calls/scan.h"
#include "state/cgroup.h"
#include "state/family.h"
#include "state/table.h"

#define FIRST_ROOM 64
#define FIRST_VERDICTS 2048

/* Holds for one RCU section, in which no process's address is reused. */
struct kp_verdict {
	const struct signal_struct *process;
	bool is_inside;
};

static bool is_older_than_call(const struct kp_scan *scan, const struct task_struct *task)
{
	return task->start_time <= scan->start_time && !kp_is_unborn(task);
}

/* A task born during the call is owed only to a family that would have taken it at birth. */
static bool is_owed(const struct kp_scan *scan, const struct task_struct *task)
{
	if (!scan->root)
		return kp_is_in_target(scan->family, task);
	switch (scan->family->follow) {
	case KINPERF_FOLLOW_ALL:
		return true;
	case KINPERF_FOLLOW_THREADS:
		return is_older_than_call(scan, task->group_leader);
	default:
		return is_older_than_call(scan, task);
	}
}

static void list_threads(struct kp_scan *scan, struct task_struct *process)
{
	struct task_struct *task;

	for_each_thread(process, task) {
		if (READ_ONCE(task->flags) & PF_EXITING || !is_owed(scan, task) ||
		    kp_membership_has(kp_membership_of(kp_table_find(task)), scan->family))
			continue;
		if (scan->nr_tasks < scan->room)
			scan->tasks[scan->nr_tasks] = get_task_struct(task);
		scan->nr_tasks++;
	}
}

/* The verdict on @task's process, or the empty place for it. */
static struct kp_verdict *verdict_for(const struct kp_scan *scan, const struct task_struct *task)
{
	unsigned int i = hash_ptr(task->signal, ilog2(scan->nr_verdicts));

	while (scan->verdicts[i].process && scan->verdicts[i].process != task->signal)
		i = (i + 1) & (scan->nr_verdicts - 1);
	return &scan->verdicts[i];
}

/* False also if an ancestor goes away under us, or an exec replaces it: then we must look again. */
static bool is_in_tree(struct kp_scan *scan, struct task_struct *process)
{
	struct task_struct *ancestor = process;
	bool is_inside;

	for (;; ancestor = rcu_dereference(ancestor->real_parent)) {
		const struct kp_verdict *known = verdict_for(scan, ancestor);

		is_inside = known->process ? known->is_inside : task_tgid(ancestor) == scan->root;
		if (is_inside || known->process || !ancestor->pid)
			break;
		if (!pid_alive(ancestor)) {
			scan->is_unsure = true;
			return false;
		}
	}
	*verdict_for(scan, process) = (struct kp_verdict){ process->signal, is_inside };
	return is_inside;
}

static bool have_verdicts_room(const struct kp_scan *scan)
{
	return scan->nr_processes <= scan->nr_verdicts / 2;
}

/* The list is in order of birth, so a parent's verdict is known, however deep it lies. */
static void list_tree(struct kp_scan *scan)
{
	struct task_struct *process;

	memset(scan->verdicts, 0, scan->nr_verdicts * sizeof(*scan->verdicts));
	for_each_process(process) {
		scan->nr_processes++;
		if (have_verdicts_room(scan) && is_in_tree(scan, process))
			list_threads(scan, process);
	}
}

/* The kernel does not export the walk of a cgroup's own tasks. */
static void list_cgroup(struct kp_scan *scan)
{
	struct task_struct *process;

	for_each_process(process)
		list_threads(scan, process);
}

void kp_scan_put_tasks(struct kp_scan *scan)
{
	for (unsigned int i = 0; i < min(scan->nr_tasks, scan->room); i++)
		put_task_struct(scan->tasks[i]);
}

/* For what the last listing found, and some more. */
static int make_room(struct kp_scan *scan)
{
	if (!scan->tasks || scan->nr_tasks > scan->room) {
		kvfree(scan->tasks);
		scan->room = FIRST_ROOM + scan->nr_tasks + scan->nr_tasks / 4;
		scan->tasks = kvmalloc_array(scan->room, sizeof(struct task_struct *),
					     GFP_KERNEL_ACCOUNT);
		if (!scan->tasks)
			return -ENOMEM;
	}
	if (!scan->takes_descendants || (scan->verdicts && have_verdicts_room(scan)))
		return 0;
	kvfree(scan->verdicts);
	scan->nr_verdicts = roundup_pow_of_two(FIRST_VERDICTS + 2 * scan->nr_processes);
	scan->verdicts =
		kvmalloc_array(scan->nr_verdicts, sizeof(*scan->verdicts), GFP_KERNEL_ACCOUNT);
	return scan->verdicts ? 0 : -ENOMEM;
}

/* After a success the caller owes kp_scan_put_tasks(). */
int kp_scan_list(struct kp_scan *scan)
{
	/* The room grows by a quarter or more each time, so this ends. */
	for (;;) {
		const int err = make_room(scan);
		struct task_struct *process;

		if (err)
			return err;
		scan->nr_tasks = 0;
		scan->nr_processes = 0;
		scan->is_unsure = false;

		rcu_read_lock();
		process = pid_task(scan->root, PIDTYPE_TGID);
		if (!scan->root)
			list_cgroup(scan);
		else if (process && scan->takes_descendants)
			list_tree(scan);
		else if (process)
			list_threads(scan, process);
		rcu_read_unlock();

		if (scan->nr_tasks <= scan->room && have_verdicts_room(scan))
			return 0;
		kp_scan_put_tasks(scan);
	}
}

void kp_scan_free(struct kp_scan *scan)
{
	kvfree(scan->tasks);
	kvfree(scan->verdicts);
}
