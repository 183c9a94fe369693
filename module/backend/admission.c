// SPDX-License-Identifier: GPL-2.0
/*
 * Admission: puts a new view in a cohort, on an event that the family has or grows for it, and takes
 * a closed one out again. Process context only.
 */
#include "backend/admission.h"
#include "backend/enabling.h"
#include "base/limit.h"
#include "calls/attach.h"
#include "probes/refresh.h"
#include "setup/growth.h"
#include "setup/registration.h"
#include "state/status.h"

/* These bound what a birth writes with interrupts off, and what an exec has to enable. */
#define MAX_LISTENERS 4
#define MAX_VIEWS (16 * nr_cpu_ids + 1024)

#define for_each_cpu_of(cpu, view) \
	for_each_cpu(cpu, (view)->cpu < 0 ? cpu_possible_mask : cpumask_of((view)->cpu))

static struct kp_view __rcu **place_of(const struct kp_cohort *cohort, unsigned int cpu,
				       unsigned int event)
{
	return &per_cpu_ptr(cohort->tables, cpu)->of_event[event];
}

static bool has_free_places(const struct kp_cohort *cohort, const struct kp_view *view,
			    unsigned int event)
{
	unsigned int cpu;

	for_each_cpu_of(cpu, view) {
		if (rcu_access_pointer(*place_of(cohort, cpu, event)))
			return false;
	}
	return true;
}

/*
 * Whether @group has, on the CPUs of @view, a view that @leader does not lead. A sibling outlives
 * its leader, and must not be held back by a later group. @leader may be NULL. Under the lock.
 */
static bool has_strangers(const struct kp_cohort *cohort, const struct kp_view *view,
			  unsigned int group, const struct kp_view *leader)
{
	unsigned int cpu;

	for (unsigned int i = group; i < cohort->family->nr_events; i++) {
		if (cohort->family->events[i].group != group)
			continue;
		for_each_cpu_of(cpu, view) {
			const struct kp_view *other = rcu_dereference_protected(
				*place_of(cohort, cpu, i), lockdep_is_held(&cohort->lock));

			if (other && kp_leader_of(other) != leader)
				return true;
		}
	}
	return false;
}

static bool has_hardware(const struct kp_family *family, unsigned int group)
{
	for (unsigned int i = group; i < family->nr_events; i++) {
		if (family->events[i].group == group && family->events[i].needs & KP_NEEDS_HARDWARE)
			return true;
	}
	return false;
}

static bool has_room_to_listen(const struct kp_cohort *cohort, const struct kp_view *view,
			       unsigned int event)
{
	return !kp_listens(&view->attr) ||
	       hweight64(cohort->listeners | BIT_ULL(event)) <= MAX_LISTENERS;
}

static bool is_same_event(const struct kp_event *event, const struct kp_opening *opening)
{
	return !memcmp(&event->request, &opening->event.request, sizeof(event->request)) &&
	       event->is_pinned == opening->event.is_pinned &&
	       event->group == (opening->leader ? opening->event.group : event->index);
}

/*
 * Views on different CPUs share an event. A group with hardware waits for its turns as a whole, so
 * only software events are shared in other ways: one that has lost its views is used again, and two
 * views on one CPU can have the same. That last keeps hardware out of the group for good, so it is
 * done only once the family is filling up.
 */
static bool may_share(const struct kp_cohort *cohort, const struct kp_opening *opening,
		      unsigned int index)
{
	const struct kp_family *family = cohort->family;
	const struct kp_event *event = &family->events[index];
	const unsigned int nr_views = cohort->nr_views_of[index];
	const struct kp_view *view = opening->view;

	if (!is_same_event(event, opening) || (event->needs & KP_NEEDS_COUNTERS && !nr_views) ||
	    READ_ONCE(kp_status_of_event(family, index)->failed_cpu) >= 0 ||
	    !has_room_to_listen(cohort, view, index))
		return false;
	if (has_free_places(cohort, view, index))
		return (nr_views || !has_hardware(family, event->group)) &&
		       (opening->leader || !has_strangers(cohort, view, index, NULL));
	return !event->period && !kp_listens(&view->attr) &&
	       family->nr_events >= family->capacity.events / 2 &&
	       !has_hardware(family, event->group);
}

/* Takes the view's share of an event that the family has, if there is one. */
static bool share_event(struct kp_cohort *cohort, struct kp_opening *opening)
{
	bool is_found = false;

	kp_cohort_lock(cohort);
	for (unsigned int i = 0; i < cohort->family->nr_events && !is_found; i++) {
		is_found = may_share(cohort, opening, i);
		if (is_found) {
			opening->view->event = i;
			cohort->nr_views_of[i]++;
		}
	}
	kp_cohort_unlock(cohort);
	return is_found;
}

/* Under the lock. The caller's reference keeps the family from closing. */
static void unshare_event(struct kp_cohort *cohort, unsigned int event)
{
	if (!--cohort->nr_views_of[event] &&
	    cohort->family->events[event].needs & KP_NEEDS_COUNTERS)
		kp_family_drop_event(cohort->family, event);
}

/* -EXFULL says that another cohort might do. A new leader leaves some room for its siblings. */
static int check_room(const struct kp_cohort *cohort, struct kp_opening *opening)
{
	const struct kp_family *family = cohort->family;
	const unsigned int kept = opening->leader ? 0 : family->capacity.events / 4;

	if (family->nr_events + kept >= family->capacity.events)
		return kp_blame(opening, -EXFULL, kp_limit_name(KINPERF_LIMIT_FAMILY_EVENTS));
	if (opening->event.period && family->nr_sampled >= family->capacity.sampled)
		return kp_blame(opening, -EXFULL, kp_limit_name(KINPERF_LIMIT_SAMPLED_EVENTS));
	if (!has_room_to_listen(cohort, opening->view, family->nr_events))
		return kp_blame(opening, -EXFULL, "task");
	if (opening->leader && opening->event.needs & KP_NEEDS_HARDWARE &&
	    cohort->crowded_groups & BIT_ULL(opening->event.group))
		return kp_decline(opening, "group_fd");
	return 0;
}

/* perf's own answer to an event on a task may differ from its answer to kinperf, unless it has none. */
static int explain_refusal(struct kp_opening *opening, int err)
{
	const struct kp_counter_refusal *refusal = &opening->refusal;
	const struct perf_event_attr *attr = &opening->view->attr;

	switch (err) {
	case -EINTR:
	case -ENOMEM:
	case -EDQUOT:
		return err;
	case -ESRCH:
		return kp_blame(opening, err, "pid");
	case -ENOSPC:
		if (opening->leader)
			return kp_blame(opening, err, "group_fd");
		return kp_blame(opening, err, attr->pinned ? "pinned" : "sample_period");
	case -ENOENT:
		return kp_blame(opening, refusal->pmu_errno == ENOENT ? err : -EOPNOTSUPP,
				"config");
	default:
		if (refusal->reason == KINPERF_REASON_SAMPLING)
			return kp_decline(opening, "sample_period");
		return kp_decline(opening, opening->leader ? "group_fd" : "type");
	}
}

static int grow_event(struct kp_cohort *cohort, struct kp_opening *opening)
{
	struct kp_event *event = &opening->event;
	int err = check_room(cohort, opening);

	if (err)
		return err;
	event->index = cohort->family->nr_events;
	event->source = event->index;
	if (!opening->leader)
		event->group = event->index;
	err = kp_family_grow(cohort->family, event, &opening->refusal);
	cohort->is_sealed = err == -EINTR;
	if (err)
		return explain_refusal(opening, err);
	opening->view->event = event->index;
	kp_cohort_lock(cohort);
	cohort->nr_views_of[event->index] = 1;
	kp_cohort_unlock(cohort);
	return 0;
}

/* The family goes on asking for them until it is closed. */
static int ask_for_records(struct kp_family *family, struct kp_opening *opening)
{
	const struct perf_event_attr *attr = &opening->view->attr;

	if (attr->mmap || attr->mmap2 || attr->mmap_data) {
		const int err = kp_probes_get_mappings(family);

		if (err)
			return kp_blame(opening, err, "mmap");
	}
	if (attr->mmap_data && !(family->needs & KP_NEEDS_ALL_MAPPINGS)) {
		WRITE_ONCE(family->needs, family->needs | KP_NEEDS_ALL_MAPPINGS);
		kp_cpus_refresh();
	}
	WRITE_ONCE(family->records, family->records |
					    (kp_listens(attr) ? KINPERF_RECORDS_TASK : 0) |
					    (attr->comm ? KINPERF_RECORDS_COMM : 0));
	if (attr->sample_period && attr->sample_type & PERF_SAMPLE_READ)
		WRITE_ONCE(family->sample_parts, KINPERF_SAMPLE_TOTALS);
	return 0;
}

/* A new event must not count descendants that were born before it. One that is born meanwhile may. */
static bool has_only_its_target(const struct kp_cohort *cohort)
{
	const struct kp_family *family = cohort->family;

	return !cohort->is_sealed && atomic64_read(kp_status_field(family, members)) <= 1 &&
	       !atomic64_read(kp_status_field(family, left_tasks)) &&
	       !atomic64_read(kp_status_field(family, lost_tasks));
}

/* Also for a target that is a member already, since it may have stopped being the caller's to count. */
static int attach_target(struct kp_cohort *cohort, struct kp_opening *opening)
{
	const int err =
		kp_attach_thread(cohort->family, opening->target, &opening->refusal.refusal);

	if (err == -EPERM)
		return kp_blame(opening, cohort->family->privileged ? -EOPNOTSUPP : -EACCES, "pid");
	return err == -ESRCH ? kp_blame(opening, err, "pid") : err;
}

static int check_leader(struct kp_cohort *cohort, struct kp_opening *opening)
{
	unsigned int size;
	bool is_leader, holds_back;

	if (!opening->leader)
		return 0;
	opening->event.group = cohort->family->events[opening->leader->event].group;
	kp_cohort_lock(cohort);
	is_leader = kp_leader_of(opening->leader) == opening->leader;
	size = kp_group_size(opening->leader);
	holds_back = opening->event.needs & KP_NEEDS_HARDWARE &&
		     has_strangers(cohort, opening->view, opening->event.group, opening->leader);
	kp_cohort_unlock(cohort);
	if (!is_leader)
		return kp_blame(opening, -EINVAL, "group_fd");
	return size < KP_MAX_GROUP_SIZE && !holds_back ? 0 : kp_decline(opening, "group_fd");
}

static void link_view(struct kp_cohort *cohort, struct kp_view *view, struct kp_view *leader)
{
	struct kp_view *last = leader;
	unsigned int cpu;

	view->cohort = cohort;
	view->births_at_open = atomic64_read(kp_status_field(cohort->family, born));
	RCU_INIT_POINTER(view->leader, leader ?: view);
	refcount_inc(&cohort->users);

	kp_cohort_begin_change(cohort);
	list_add_tail(&view->cohort_link, &cohort->views);
	WRITE_ONCE(cohort->nr_views, cohort->nr_views + 1);
	while (last && rcu_access_pointer(last->next_in_group))
		last = kp_view_dereference(last, next_in_group);
	if (last)
		rcu_assign_pointer(last->next_in_group, view);
	if (has_free_places(cohort, view, view->event)) {
		for_each_cpu_of(cpu, view)
			rcu_assign_pointer(*place_of(cohort, cpu, view->event), view);
	} else {
		cohort->crowded_groups |= BIT_ULL(cohort->family->events[view->event].group);
	}
	if (kp_listens(&view->attr))
		WRITE_ONCE(cohort->listeners, cohort->listeners | BIT_ULL(view->event));
	kp_view_set_state(view, !view->attr.disabled, view->attr.enable_on_exec);
	kp_group_follow_state(leader ?: view);
	kp_cohort_end_change(cohort);
}

static int admit(struct kp_cohort *cohort, struct kp_opening *opening)
{
	struct kp_view *view = opening->view;
	int err = check_leader(cohort, opening);

	if (err)
		return err;
	if (!has_only_its_target(cohort))
		return kp_blame(opening, -EXFULL, "group_fd");
	/* A leader leaves room for its siblings. */
	if (READ_ONCE(cohort->nr_views) >= (opening->leader ? MAX_VIEWS : MAX_VIEWS / 4 * 3))
		return kp_blame(opening, -EXFULL, "group_fd");
	err = attach_target(cohort, opening) ?: ask_for_records(cohort->family, opening);
	if (!err && !share_event(cohort, opening))
		err = grow_event(cohort, opening);
	if (err)
		return err;

	err = view->cpu < 0 ? 0 : kp_family_check_cpu(cohort->family, view->event, view->cpu);
	if (err == -ENOENT)
		err = kp_decline(opening, "cpu");
	if (!err && (!view->attr.disabled || view->attr.enable_on_exec))
		err = kp_cohort_wake_samplers(cohort);
	if (!err) {
		link_view(cohort, view, opening->leader);
		return 0;
	}
	kp_cohort_lock(cohort);
	unshare_event(cohort, view->event);
	kp_cohort_unlock(cohort);
	return err;
}

/* On success the view has a reference to the cohort, and counts if it is enabled. */
int kp_cohort_admit(struct kp_cohort *cohort, struct kp_opening *opening)
{
	int err;

	opening->refusal = (struct kp_counter_refusal){ .refusal = KP_NO_REFUSAL };
	if (mutex_lock_killable(&cohort->mutex))
		return -EINTR;
	err = admit(cohort, opening);
	mutex_unlock(&cohort->mutex);
	return err;
}

/* As in perf, the siblings of a leader that is closed go on, each by itself. */
static void leave_group(struct kp_view *view)
{
	struct kp_view *other = kp_leader_of(view),
		       *next = kp_view_dereference(view, next_in_group);

	if (other != view) {
		while (kp_view_dereference(other, next_in_group) != view)
			other = kp_view_dereference(other, next_in_group);
		rcu_assign_pointer(other->next_in_group, next);
		return;
	}
	while ((other = next)) {
		next = kp_view_dereference(other, next_in_group);
		RCU_INIT_POINTER(other->next_in_group, NULL);
		rcu_assign_pointer(other->leader, other);
		kp_group_follow_state(other);
	}
}

/* Never waits. Probes may see the view until a grace period has passed. It keeps its reference. */
void kp_cohort_remove(struct kp_view *view)
{
	struct kp_cohort *cohort = view->cohort;
	unsigned int cpu;

	kp_cohort_begin_change(cohort);
	kp_view_stop(view);
	leave_group(view);
	for_each_cpu_of(cpu, view) {
		if (rcu_access_pointer(*place_of(cohort, cpu, view->event)) == view)
			RCU_INIT_POINTER(*place_of(cohort, cpu, view->event), NULL);
	}
	list_del(&view->cohort_link);
	WRITE_ONCE(cohort->nr_views, cohort->nr_views - 1);
	unshare_event(cohort, view->event);
	kp_cohort_end_change(cohort);
}
