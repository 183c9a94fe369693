// SPDX-License-Identifier: GPL-2.0
/*
 * Cohorts: the views that one process has opened on one task, with the growing family that they
 * share. This file finds, makes and closes them. Process context only.
 */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "backend/cohort.h"
#include "backend/enabling.h"
#include "backend/perf_records.h"
#include "backend/perf_samples.h"
#include "calls/create.h"
#include "setup/teardown.h"

/* By target, newest first. The lock is a leaf. */
static DEFINE_HASHTABLE(cohorts, 8);
static DEFINE_SPINLOCK(cohorts_lock);

static void free_cohort(struct kp_cohort *cohort)
{
	put_task_struct(cohort->target);
	free_percpu(cohort->tables);
	kfree(cohort);
}

static void release_cohort(struct kp_family *family)
{
	free_cohort(kp_cohort_of(family));
}

static const struct kp_outlet views_outlet = {
	.sample = kp_views_sample,
	.lose_sample = kp_views_lose_sample,
	.throttle = kp_views_throttle,
	.task = kp_views_task,
	.comm = kp_views_comm,
	.mmap = kp_views_mmap,
	.lose_mmap = kp_views_lose_mmap,
	.failure = kp_views_failure,
	.is_wanted_here = kp_views_want_here,
	.exec = kp_views_enable_at_exec,
	.release = release_cohort,
};

/* The calling process's newest one, with a reference, or NULL. */
struct kp_cohort *kp_cohort_find(const struct task_struct *target, enum kinperf_follow follow)
{
	struct kp_cohort *cohort;

	spin_lock(&cohorts_lock);
	hash_for_each_possible(cohorts, cohort, link, (unsigned long)target) {
		const struct kp_family *family = cohort->family;

		if (cohort->target == target && family->follow == follow &&
		    family->creator_pid == task_tgid(current) &&
		    family->creator == current_cred()) {
			refcount_inc(&cohort->users);
			break;
		}
	}
	spin_unlock(&cohorts_lock);
	return cohort;
}

/* With one reference. Its family has no member yet. */
struct kp_cohort *kp_cohort_create(struct task_struct *target, enum kinperf_follow follow,
				   struct kinperf_refusal *refusal)
{
	struct kp_cohort *cohort = kzalloc(sizeof(*cohort), GFP_KERNEL_ACCOUNT);
	struct kp_family *family = ERR_PTR(-ENOMEM);

	if (!cohort)
		return ERR_PTR(-ENOMEM);
	cohort->target = get_task_struct(target);
	cohort->tables = alloc_percpu_gfp(struct kp_view_table, GFP_KERNEL_ACCOUNT);
	if (cohort->tables)
		family = kp_create_growing(&views_outlet, follow, refusal);
	if (IS_ERR(family)) {
		free_cohort(cohort);
		return ERR_CAST(family);
	}
	family->growth.owner = cohort;
	cohort->family = family;
	refcount_set(&cohort->users, 1);
	mutex_init(&cohort->mutex);
	raw_spin_lock_init(&cohort->lock);
	INIT_LIST_HEAD(&cohort->views);

	spin_lock(&cohorts_lock);
	hash_add(cohorts, &cohort->link, (unsigned long)target);
	spin_unlock(&cohorts_lock);
	return cohort;
}

/* Never waits. */
void kp_cohort_put(struct kp_cohort *cohort)
{
	bool is_last;

	spin_lock(&cohorts_lock);
	is_last = refcount_dec_and_test(&cohort->users);
	if (is_last)
		hash_del(&cohort->link);
	spin_unlock(&cohorts_lock);
	if (is_last)
		kp_family_close(cohort->family);
}
