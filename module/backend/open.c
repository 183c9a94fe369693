// SPDX-License-Identifier: GPL-2.0
/* PERF_OPEN: checks perf_event_open's arguments, and finds the new view a cohort. Process context only. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "base/compat.h"
#include "backend/admission.h"
#include "backend/attr.h"
#include "backend/cohort.h"
#include "backend/open.h"
#include "backend/ring_mapping.h"
#include "backend/view_file.h"
#include "base/limit.h"
#include "calls/call.h"
#include "setup/teardown.h"
#include "state/rights.h"

#define PERF_FLAGS \
	(PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC)

static enum kinperf_follow follow_of(const struct kp_view *view)
{
	return kp_late_flag(&view->attr, inherit_thread) ? KINPERF_FOLLOW_THREADS :
							   KINPERF_FOLLOW_ALL;
}

static int check_arguments(struct kp_opening *opening)
{
	const struct kinperf_perf_open *request = opening->request;

	if (request->flags & PERF_FLAG_PID_CGROUP)
		return kp_decline(opening, "flags");
	if (request->pid == -1)
		return kp_decline(opening, "pid");
	if (request->cpu < -1 || request->cpu >= (int)nr_cpu_ids)
		return kp_blame(opening, -EINVAL, "cpu");
	if (request->cpu >= 0 && !cpu_possible(request->cpu))
		return kp_decline(opening, "cpu");
	opening->view->cpu = request->cpu;
	return 0;
}

static int find_target(struct kp_opening *opening)
{
	const pid_t number = opening->request->pid;

	rcu_read_lock();
	opening->target = get_pid_task(number ? find_vpid(number) : task_pid(current), PIDTYPE_PID);
	rcu_read_unlock();
	return opening->target ? 0 : kp_blame(opening, -ESRCH, "pid");
}

/* An fd that was passed on must not let its holder borrow the creator's rights. */
static bool is_callers(const struct kp_family *family)
{
	return uid_eq(family->creator->euid, current_euid()) &&
	       family->privileged == perfmon_capable() &&
	       family->pid_ns == task_active_pid_ns(current) && kp_caller_may_attach(family);
}

static int check_sibling(struct kp_opening *opening)
{
	const struct kp_view *leader = opening->leader, *view = opening->view;

	if (leader->cohort->target != opening->target)
		return kp_blame(opening, -EINVAL, "pid");
	if (leader->cpu != view->cpu)
		return kp_blame(opening, -EINVAL, "cpu");
	if (leader->clock != view->clock)
		return kp_blame(opening, -EINVAL, "clockid");
	if (view->attr.pinned)
		return kp_blame(opening, -EINVAL, "pinned");
	return follow_of(leader) == follow_of(view) ? 0 : kp_decline(opening, "inherit_thread");
}

/* Consumes the caller's reference. */
static int join_cohort(struct kp_cohort *cohort, struct kp_opening *opening)
{
	struct kp_teardown_watch watch;
	int err;

	kp_teardown_watch_begin(&watch);
	do {
		err = kp_cohort_admit(cohort, opening);
	} while (kp_teardown_may_cure(&watch, &err, &opening->refusal.refusal));
	kp_cohort_put(cohort);
	return err;
}

static int join_new_cohort(struct kp_opening *opening)
{
	struct kinperf_refusal *refusal = &opening->refusal.refusal;
	struct kp_teardown_watch watch;
	struct kp_cohort *cohort;
	int err;

	kp_teardown_watch_begin(&watch);
	do {
		cohort = kp_cohort_create(opening->target, follow_of(opening->view), refusal);
		err = PTR_ERR_OR_ZERO(cohort);
	} while (kp_teardown_may_cure(&watch, &err, refusal));
	return err ?: join_cohort(cohort, opening);
}

static int join_some_cohort(struct kp_opening *opening)
{
	struct kp_cohort *cohort;
	int err;

	if (opening->leader) {
		refcount_inc(&opening->leader->cohort->users);
		return join_cohort(opening->leader->cohort, opening);
	}
	cohort = kp_cohort_find(opening->target, follow_of(opening->view));
	err = cohort ? join_cohort(cohort, opening) : -EXFULL;
	return err == -EXFULL ? join_new_cohort(opening) : err;
}

/* What is past kinperf's limits may be within perf's. */
static int place_view(struct kp_opening *opening)
{
	const int err = join_some_cohort(opening);

	if (err == -EDQUOT)
		return kp_decline(opening, kp_limit_name(opening->refusal.refusal.limit));
	if (err == -EXFULL || err == -ENOSPC)
		return -EOPNOTSUPP;
	return err ?: kp_blame(opening, 0, "");
}

/* @partner is the view behind group_fd, or NULL. */
static int build_view(struct kp_opening *opening, struct kp_view *partner)
{
	const struct kinperf_perf_open *request = opening->request;
	int err;

	if (partner && !is_callers(partner->cohort->family))
		return kp_blame(opening, -EACCES, "group_fd");
	if (!(request->flags & PERF_FLAG_FD_NO_GROUP))
		opening->leader = partner;
	if (opening->leader && (!opening->view->attr.inherit || request->pid == -1))
		return kp_blame(opening, -EINVAL, "group_fd");
	err = check_arguments(opening) ?: kp_attr_translate(opening) ?: find_target(opening);
	if (err)
		return err;
	err = (opening->leader ? check_sibling(opening) : 0) ?: place_view(opening);
	put_task_struct(opening->target);
	if (!err && partner && request->flags & PERF_FLAG_FD_OUTPUT)
		err = kp_view_redirect(opening->view, partner);
	return err;
}

static int open_view(struct kp_opening *opening)
{
	const struct kinperf_perf_open *request = opening->request;
	struct file *partner;
	int err;

	if (request->reserved || request->flags & ~PERF_FLAGS)
		return kp_blame(opening, -EINVAL, request->reserved ? "reserved" : "flags");
	err = kp_attr_fetch(opening);
	if (err || request->group_fd == -1)
		return err ?: build_view(opening, NULL);
	partner = kp_view_get_file(request->group_fd);
	if (IS_ERR(partner))
		return kp_blame(opening, PTR_ERR(partner), "group_fd");
	err = build_view(opening, partner->private_data);
	fput(partner);
	return err;
}

int kp_perf_open(struct kp_request *request)
{
	struct kp_opening opening = { .request = &request->perf_open, .view = kp_view_alloc() };
	int result = kp_blame(&opening, opening.view ? 0 : -ENOMEM, "");

	if (result)
		return result;
	/* The reply comes before the fd exists, since that could not be taken back. */
	result = open_view(&opening) ?: kp_reply(request);
	if (!result)
		result = kp_view_open_fd(opening.view,
					 request->perf_open.flags & PERF_FLAG_FD_CLOEXEC);
	if (result >= 0)
		return result;
	if (opening.view->cohort)
		kp_view_close(opening.view);
	else
		kfree(opening.view);
	return result;
}
