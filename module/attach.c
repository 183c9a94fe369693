// SPDX-License-Identifier: GPL-2.0
/*
 * ATTACH: adopts running tasks without stopping them. Process context only.
 *
 * A pass lists the tasks in scope that are not members, adopts them, and refreshes every CPU. A
 * child is on the task list before its birth probe runs. So after the refresh, each child of an
 * adopted task either has joined at birth or is seen by the next pass, and a pass that finds
 * nobody new is the last.
 */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "adoption.h"
#include "attach.h"
#include "compat.h"
#include "family.h"
#include "main.h"
#include "refresh.h"
#include "rights.h"
#include "table.h"

#define MAX_PASSES 64
#define FIRST_ROOM 64
#define FIRST_VERDICTS 2048

/* Holds for one RCU section, in which no process's address is reused. */
struct verdict {
	const struct signal_struct *process;
	bool is_inside;
};

struct scan {
	struct kp_family *family;
	struct kinperf_attach *request;
	struct pid *root; /* the target's process */
	u64 start_time;

	/* For KINPERF_SCOPE_TREE: a hash table that is kept half empty. nr_processes may overshoot. */
	struct verdict *verdicts;
	unsigned int nr_processes, nr_verdicts;
	bool is_unsure; /* whether some process is in scope */

	/* This pass's tasks, each with a reference. nr_tasks may overshoot the room. */
	struct task_struct **tasks;
	unsigned int nr_tasks, room;
};

/* Its birth probe runs before it is first woken, and adopting it earlier would race that. */
static int wait_until_born(const struct task_struct *task)
{
	while (READ_ONCE(task->__state) & TASK_NEW) {
		if (fatal_signal_pending(current))
			return -EINTR;
		usleep_range(20, 200);
	}
	/* Pairs with the locks that wake_up_new_task() takes after the probe. */
	smp_rmb();
	return 0;
}

/* 1 if @task joined, 0 if it is a member or is exiting, -EPERM if it is denied. */
static int adopt(struct kp_family *family, struct task_struct *task, struct kinperf_attach *request)
{
	struct rw_semaphore *exec_lock = &task->signal->exec_update_lock;
	int result = wait_until_born(task);

	if (result)
		return result;
	if (!family->privileged && down_read_killable(exec_lock))
		return -EINTR;
	if (kp_family_may_take(family, task))
		result = kp_adopt(family, task, &request->refusal);
	else if (!(READ_ONCE(task->flags) & PF_EXITING))
		result = -EPERM;
	if (!family->privileged)
		up_read(exec_lock);

	request->joined += result > 0;
	return result;
}

/* A task born during the call is owed only to a family that would have taken it at birth. */
static bool is_owed(const struct scan *scan, const struct task_struct *task)
{
	switch (scan->family->follow) {
	case KINPERF_FOLLOW_ALL:
		return true;
	case KINPERF_FOLLOW_THREADS:
		return task->group_leader->start_time <= scan->start_time;
	default:
		return task->start_time <= scan->start_time;
	}
}

static void list_threads(struct scan *scan, struct task_struct *process)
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
static struct verdict *verdict_for(const struct scan *scan, const struct task_struct *task)
{
	unsigned int i = hash_ptr(task->signal, ilog2(scan->nr_verdicts));

	while (scan->verdicts[i].process && scan->verdicts[i].process != task->signal)
		i = (i + 1) & (scan->nr_verdicts - 1);
	return &scan->verdicts[i];
}

/* False also if an ancestor goes away under us, or an exec replaces it: then we must look again. */
static bool is_in_tree(struct scan *scan, struct task_struct *process)
{
	struct task_struct *ancestor = process;
	bool is_inside;

	for (;; ancestor = rcu_dereference(ancestor->real_parent)) {
		const struct verdict *known = verdict_for(scan, ancestor);

		is_inside = known->process ? known->is_inside : task_tgid(ancestor) == scan->root;
		if (is_inside || known->process || !ancestor->pid)
			break;
		if (!pid_alive(ancestor)) {
			scan->is_unsure = true;
			return false;
		}
	}
	*verdict_for(scan, process) = (struct verdict){ process->signal, is_inside };
	return is_inside;
}

static bool have_verdicts_room(const struct scan *scan)
{
	return scan->nr_processes <= scan->nr_verdicts / 2;
}

/* The list is in order of birth, so a parent's verdict is known, however deep it lies. */
static void list_tree(struct scan *scan)
{
	struct task_struct *process;

	memset(scan->verdicts, 0, scan->nr_verdicts * sizeof(*scan->verdicts));
	for_each_process(process) {
		scan->nr_processes++;
		if (have_verdicts_room(scan) && is_in_tree(scan, process))
			list_threads(scan, process);
	}
}

static void put_tasks(struct scan *scan)
{
	for (unsigned int i = 0; i < min(scan->nr_tasks, scan->room); i++)
		put_task_struct(scan->tasks[i]);
}

/* For what the last listing found, and some more. */
static int make_room(struct scan *scan)
{
	if (!scan->tasks || scan->nr_tasks > scan->room) {
		kvfree(scan->tasks);
		scan->room = FIRST_ROOM + scan->nr_tasks + scan->nr_tasks / 4;
		scan->tasks = kvmalloc_array(scan->room, sizeof(struct task_struct *),
					     GFP_KERNEL_ACCOUNT);
		if (!scan->tasks)
			return -ENOMEM;
	}
	if (scan->request->scope != KINPERF_SCOPE_TREE ||
	    (scan->verdicts && have_verdicts_room(scan)))
		return 0;
	kvfree(scan->verdicts);
	scan->nr_verdicts = roundup_pow_of_two(FIRST_VERDICTS + 2 * scan->nr_processes);
	scan->verdicts =
		kvmalloc_array(scan->nr_verdicts, sizeof(*scan->verdicts), GFP_KERNEL_ACCOUNT);
	return scan->verdicts ? 0 : -ENOMEM;
}

static int list_tasks(struct scan *scan)
{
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
		if (process && scan->request->scope == KINPERF_SCOPE_TREE)
			list_tree(scan);
		else if (process)
			list_threads(scan, process);
		rcu_read_unlock();

		if (scan->nr_tasks <= scan->room && have_verdicts_room(scan))
			return 0;
		put_tasks(scan);
	}
}

/* Returns whether another pass is needed. */
static int run_pass(struct scan *scan)
{
	struct kinperf_attach *request = scan->request;
	int err = list_tasks(scan);
	bool again = scan->is_unsure;

	if (err)
		return err;
	request->denied = 0;
	for (unsigned int i = 0; i < scan->nr_tasks && !err; i++) {
		const int result = adopt(scan->family, scan->tasks[i], request);

		/* One that exited before its turn may have left children behind. */
		again |= result > 0 || (!result && READ_ONCE(scan->tasks[i]->flags) & PF_EXITING);
		if (result == -EPERM)
			request->denied++;
		else if (result < 0)
			err = result;
		else if (fatal_signal_pending(current))
			err = -EINTR;
		cond_resched();
	}
	put_tasks(scan);
	return err ?: again;
}

static int adopt_scope(struct kp_family *family, struct kinperf_attach *request, struct pid *root,
		       u64 start_time)
{
	struct scan scan = {
		.family = family,
		.request = request,
		.root = root,
		.start_time = start_time,
	};
	u32 joined_before = 0;
	int result = 1;

	for (unsigned int pass = 0; pass < MAX_PASSES && result > 0; pass++) {
		joined_before = request->joined;
		kp_cpus_refresh();
		result = run_pass(&scan);
	}
	kvfree(scan.tasks);
	kvfree(scan.verdicts);
	/* Denied tasks can come and go for ever, and the caller knows that some are missing. */
	if (result > 0)
		return request->denied && request->joined == joined_before ? 0 : -EAGAIN;
	return result;
}

static struct pid *get_target(const struct kinperf_attach *request)
{
	struct file *file;
	struct pid *pid;

	if (!(request->flags & KINPERF_ATTACH_PIDFD)) {
		pid = request->target ? find_get_pid(request->target) : get_pid(task_pid(current));
		return pid ?: ERR_PTR(-ESRCH);
	}
	file = fget(request->target);
	if (!file)
		return ERR_PTR(-EBADF);
	pid = get_pid(kp_pid_of_pidfd(file));
	fput(file);
	return pid ?: ERR_PTR(-EBADF);
}

/* A process lives on after its leader has exited, so for a wider scope any living thread will do. */
static struct task_struct *get_living_task(struct pid *pid, enum kinperf_scope scope)
{
	struct task_struct *named, *task, *found = NULL;

	rcu_read_lock();
	named = pid_task(pid, PIDTYPE_PID);
	if (named && !(READ_ONCE(named->flags) & PF_EXITING)) {
		found = named;
	} else if (named && scope != KINPERF_SCOPE_THREAD) {
		for_each_thread(named, task) {
			if (!(READ_ONCE(task->flags) & PF_EXITING)) {
				found = task;
				break;
			}
		}
	}
	if (found)
		get_task_struct(found);
	rcu_read_unlock();
	return found;
}

static int adopt_target(struct kp_family *family, struct kinperf_attach *request, struct pid *pid)
{
	const u64 start_time = ktime_get_ns();
	struct task_struct *task = get_living_task(pid, request->scope);
	struct pid *root;
	int result;

	if (!task)
		return -ESRCH;
	root = get_task_pid(task, PIDTYPE_TGID);
	result = adopt(family, task, request);
	if (result >= 0 && root && request->scope != KINPERF_SCOPE_THREAD)
		result = adopt_scope(family, request, root, start_time);
	/* It exited as we looked, and a family that never had a member would never hang up. */
	if (result >= 0 && !atomic64_read(kp_status_field(family, adopted)))
		result = -ESRCH;
	put_pid(root);
	put_task_struct(task);
	return min(result, 0);
}

int kp_attach(struct kp_family *family, struct kinperf_attach *request)
{
	struct pid *pid;
	int err;

	request->joined = 0;
	request->denied = 0;
	request->refusal = KP_NO_REFUSAL;
	if (request->flags & ~KINPERF_ATTACH_PIDFD || request->scope > KINPERF_SCOPE_TREE ||
	    (request->target < 0 && !(request->flags & KINPERF_ATTACH_PIDFD)))
		return -EINVAL;
	if (!kp_caller_may_attach(family))
		return -EPERM;
	pid = get_target(request);
	if (IS_ERR(pid))
		return PTR_ERR(pid);

	/* Families that have closed must not count against the limit for a task. */
	flush_workqueue(kp_workqueue);
	err = kp_family_begin_attach(family);
	if (!err) {
		err = adopt_target(family, request, pid);
		if (request->joined)
			kp_cpus_refresh();
		kp_family_end_attach(family);
	}
	put_pid(pid);
	return err;
}
