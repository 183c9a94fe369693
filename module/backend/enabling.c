// SPDX-License-Identifier: GPL-2.0
/*
 * Which views count: those that are enabled, under a leader that is. Their family is enabled while
 * any of them needs it. Process context, and the probe for an exec.
 */
#include "backend/counts.h"
#include "backend/enabling.h"
#include "probes/fold.h"
#include "probes/refresh.h"
#include "setup/sources.h"

/* As in perf, records other than samples do not depend on the leader. */
static void count_in_cohort(const struct kp_view *view, int sign)
{
	struct kp_cohort *cohort = view->cohort;

	lockdep_assert_held(&cohort->lock);
	cohort->nr_active +=
		sign * (view->is_counting || (view->is_enabled && kp_listens(&view->attr)));
	WRITE_ONCE(cohort->nr_willing,
		   cohort->nr_willing + sign * (view->is_enabled || view->awaits_exec));
	WRITE_ONCE(cohort->nr_awaiting, cohort->nr_awaiting + sign * view->awaits_exec);
}

/* kp_group_follow_state() must follow. */
void kp_view_set_state(struct kp_view *view, bool is_enabled, bool awaits_exec)
{
	count_in_cohort(view, -1);
	WRITE_ONCE(view->is_enabled, is_enabled);
	view->awaits_exec = awaits_exec;
	count_in_cohort(view, 1);
}

/* Starts and stops the group's views, all as of one moment. */
void kp_group_follow_state(struct kp_view *leader)
{
	struct kp_cohort *cohort = leader->cohort;
	bool is_summed = false;
	struct kp_view *view;

	kp_for_each_in_group(view, leader) {
		const bool must_count = view->is_enabled && leader->is_enabled;

		if (view->is_counting == must_count)
			continue;
		if (!is_summed)
			kp_group_sum(leader);
		is_summed = true;
		count_in_cohort(view, -1);
		kp_view_set_counting(view, must_count);
		count_in_cohort(view, 1);
		cohort->needs_refresh |= !!view->attr.sample_period;
	}
}

/* For one that is being closed, whose counts nobody will read. The rest of its group goes on. */
void kp_view_stop(struct kp_view *view)
{
	count_in_cohort(view, -1);
	view->cohort->needs_refresh |= view->is_counting && view->attr.sample_period;
	WRITE_ONCE(view->is_enabled, false);
	WRITE_ONCE(view->is_counting, false);
}

/* Returns whether the CPUs must be refreshed. */
static bool unlock_after_change(struct kp_cohort *cohort) __releases(&cohort->lock)
{
	struct kp_family *family = cohort->family;
	bool needs_refresh = cohort->needs_refresh;

	if (needs_refresh)
		kp_family_revise(family);
	cohort->needs_refresh = false;
	if (kp_family_is(family, KINPERF_STATUS_ENABLED) != !!cohort->nr_active) {
		kp_family_set_enabled(family, cohort->nr_active);
		needs_refresh = true;
	}
	kp_cohort_unlock(cohort);
	return needs_refresh;
}

/* It also brings the totals up to date. */
void kp_cohort_begin_change(struct kp_cohort *cohort) __acquires(&cohort->lock)
{
	kp_cpus_fold(cohort->family);
	kp_cohort_lock(cohort);
}

void kp_cohort_end_change(struct kp_cohort *cohort) __releases(&cohort->lock)
{
	if (unlock_after_change(cohort))
		kp_cpus_refresh();
}

/* Under the mutex, before a view is enabled or begins to await an exec, which cannot wake them. */
int kp_cohort_wake_samplers(struct kp_cohort *cohort)
{
	lockdep_assert_held(&cohort->mutex);
	return kp_sources_wake_samplers(cohort->family, true);
}

/* Likewise, afterwards. Only the mutex's holder can make a view willing. */
int kp_cohort_rest_samplers(struct kp_cohort *cohort)
{
	bool is_any_willing;

	lockdep_assert_held(&cohort->mutex);
	kp_cohort_lock(cohort);
	is_any_willing = cohort->nr_willing;
	kp_cohort_unlock(cohort);
	if (is_any_willing || !cohort->family->has_awake_samplers)
		return 0;
	/* A close() may have disabled the family, and not yet have told the CPUs. */
	if (READ_ONCE(cohort->family->needs) & KP_NEEDS_OVERFLOWS)
		kp_cpus_refresh();
	return kp_sources_wake_samplers(cohort->family, false);
}

static void set_views_enabled(struct kp_view *view, bool enable, bool whole_group)
{
	struct kp_view *leader, *member;

	kp_cohort_begin_change(view->cohort);
	leader = kp_leader_of(view);
	kp_for_each_in_group(member, leader) {
		if (whole_group || member == view)
			kp_view_set_state(member, enable, member->awaits_exec);
	}
	kp_group_follow_state(leader);
	kp_cohort_end_change(view->cohort);
}

/* ENABLE and DISABLE. */
int kp_view_enable(struct kp_view *view, bool enable, bool whole_group)
{
	struct kp_cohort *cohort = view->cohort;
	int err;

	if (mutex_lock_killable(&cohort->mutex))
		return -EINTR;
	err = enable ? kp_cohort_wake_samplers(cohort) : 0;
	if (!err) {
		set_views_enabled(view, enable, whole_group);
		err = kp_cohort_rest_samplers(cohort);
	}
	mutex_unlock(&cohort->mutex);
	return err;
}

/* It cannot wait for other CPUs, so members that are running there count from their last fold. */
void kp_views_enable_at_exec(struct kp_family *family)
{
	struct kp_cohort *cohort = kp_cohort_of(family);
	struct kp_view *view;

	if (!READ_ONCE(cohort->nr_awaiting))
		return;
	local_irq_disable();
	kp_fold();
	local_irq_enable();

	kp_cohort_lock(cohort);
	list_for_each_entry(view, &cohort->views, cohort_link) {
		if (!view->awaits_exec)
			continue;
		kp_view_set_state(view, true, false);
		WRITE_ONCE(view->is_used, true);
	}
	list_for_each_entry(view, &cohort->views, cohort_link) {
		if (kp_leader_of(view) == view)
			kp_group_follow_state(view);
	}
	if (!unlock_after_change(cohort))
		return;
	local_irq_disable();
	kp_cpus_refresh_soon(atomic64_read(kp_status_field(family, members)) > 1);
	local_irq_enable();
}
