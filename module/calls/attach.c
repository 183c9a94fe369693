// SPDX-License-Identifier: GPL-2.0
/*
 * ATTACH: adopts running tasks without stopping them. Process context only.
 *
 * A pass lists the tasks in scope that are not members, adopts them, and refreshes every CPU. A
 * child is on the task list before its birth probe runs. So after the refresh, each child of an
 * adopted task either has joined at birth or is seen by the next pass, and a pass that finds
 * nobody new is the last. A child that is adopted before its birth probe has run stays one member.
 */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/sched/signal.h>

#include "base/compat.h"
#include "base/limit.h"
#include "calls/attach.h"
#include "calls/attach_cgroup.h"
#include "calls/scan.h"
#include "probes/exit.h"
#include "probes/refresh.h"
#include "setup/adoption.h"
#include "setup/sources.h"
#include "setup/teardown.h"
#include "state/family.h"
#include "state/rights.h"

#define MAX_PASSES 64
#define MAX_BIRTH_WAIT msecs_to_jiffies(100)

/*
 * If the target's creator is in other families, its birth probe would take the task away again.
 * That is reported, but needless when the birth is about to finish, as it nearly always is.
 */
static void give_birth_time(const struct task_struct *target)
{
	const unsigned long deadline = jiffies + MAX_BIRTH_WAIT;

	while (kp_is_unborn(target) && time_before(jiffies, deadline))
		usleep_range(50, 500);
}

/* A task can make children after the listing, and before it is adopted or exits. */
static bool may_have_unlisted_children(const struct task_struct *task, int adoption_result)
{
	if (adoption_result > 0)
		return !kp_is_unborn(task);
	return !adoption_result && READ_ONCE(task->flags) & PF_EXITING;
}

/* Returns whether another pass is needed. */
static int run_pass(struct kp_family *family, struct kinperf_attach *request, struct kp_scan *scan)
{
	int err = kp_scan_list(scan);
	bool again = scan->is_unsure;

	if (err)
		return err;
	request->denied = 0;
	for (unsigned int i = 0; i < scan->nr_tasks && !err; i++) {
		struct task_struct *task = scan->tasks[i];
		int result;

		/* Its creator must join first, and until a pass finds nobody, may be missing. */
		if (again && kp_is_unborn(task))
			continue;
		result = kp_adopt(family, task, request);
		again |= may_have_unlisted_children(task, result);
		if (result == -EPERM)
			request->denied++;
		else if (result < 0)
			err = result;
		else if (fatal_signal_pending(current))
			err = -EINTR;
		cond_resched();
	}
	kp_scan_put_tasks(scan);
	return err ?: again;
}

static int adopt_scope(struct kp_family *family, struct kinperf_attach *request, struct pid *root,
		       u64 start_time)
{
	struct kp_scan scan = {
		.family = family,
		.root = root,
		.takes_descendants = request->scope == KINPERF_SCOPE_TREE,
		.start_time = start_time,
	};
	u32 joined_before = 0;
	int result = 1;

	for (unsigned int pass = 0; pass < MAX_PASSES && result > 0; pass++) {
		joined_before = request->joined;
		kp_cpus_refresh();
		result = run_pass(family, request, &scan);
	}
	kp_scan_free(&scan);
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
	struct kp_teardown_watch watch;
	struct pid *root;
	int result;

	if (!task)
		return -ESRCH;
	give_birth_time(task);
	root = get_task_pid(task, PIDTYPE_TGID);
	kp_teardown_watch_begin(&watch);
	do {
		request->refusal = KP_NO_REFUSAL;
		result = kp_adopt(family, task, request);
		if (result >= 0 && root && request->scope != KINPERF_SCOPE_THREAD)
			result = adopt_scope(family, request, root, start_time);
	} while (kp_teardown_may_cure(&watch, &result, &request->refusal));
	/* It exited as we looked, and a family that never had a member would never hang up. */
	if (result >= 0 && !atomic64_read(kp_status_field(family, adopted)))
		result = -ESRCH;
	put_pid(root);
	put_task_struct(task);
	return min(result, 0);
}

static bool is_valid_attach(const struct kp_family *family, const struct kinperf_attach *request)
{
	switch (request->flags) {
	case 0:
		return request->scope <= KINPERF_SCOPE_TREE && request->target >= 0;
	case KINPERF_ATTACH_PIDFD:
		return request->scope <= KINPERF_SCOPE_TREE;
	case KINPERF_ATTACH_CGROUP:
		return request->scope == KINPERF_SCOPE_TREE && family->follow == KINPERF_FOLLOW_ALL;
	default:
		return false;
	}
}

int kp_attach(struct kp_family *family, struct kinperf_attach *request)
{
	struct pid *pid;
	int err;

	request->joined = 0;
	request->denied = 0;
	request->refusal = KP_NO_REFUSAL;
	if (!is_valid_attach(family, request))
		return -EINVAL;
	if (!kp_caller_may_attach(family))
		return -EPERM;
	if (request->flags & KINPERF_ATTACH_CGROUP)
		return kp_attach_cgroup(family, request);
	pid = get_target(request);
	if (IS_ERR(pid))
		return PTR_ERR(pid);

	err = kp_family_begin_attach(family);
	if (!err) {
		kp_sources_follow_attach(family);
		err = kp_has_cgroup(family) ? -EBUSY : adopt_target(family, request, pid);
		if (request->joined)
			kp_cpus_refresh();
		kp_family_end_attach(family);
		kp_sources_follow_attach(family);
		kp_end_if_empty(family);
	}
	put_pid(pid);
	return err;
}

/* For a growing family, whose caller wakes its samplers. @task may be a member already. */
int kp_attach_thread(struct kp_family *family, struct task_struct *task,
		     struct kinperf_refusal *refusal)
{
	struct kinperf_attach request = { .refusal = KP_NO_REFUSAL };
	int result = kp_family_begin_attach(family);

	if (result)
		return result;
	give_birth_time(task);
	result = kp_adopt(family, task, &request);
	if (request.joined)
		kp_cpus_refresh();
	kp_family_end_attach(family);
	kp_end_if_empty(family);
	*refusal = request.refusal;
	if (!result && READ_ONCE(task->flags) & PF_EXITING)
		return -ESRCH;
	return min(result, 0);
}
