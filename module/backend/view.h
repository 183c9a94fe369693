/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_VIEW_H
#define KP_VIEW_H

#include <linux/perf_event.h>
#include <linux/refcount.h>

#include "state/family.h"

#define KP_MAX_GROUP_SIZE 64

/* What perf's read() gives of one event. */
struct kp_counts {
	u64 value, time_enabled, time_running;
};

/* One fd of the backend: one of a family's events, on any CPU or on one, while it is enabled. */
struct kp_view {
	/* Fixed. The attr has been checked, and only says how to present things. */
	struct perf_event_attr attr;
	u64 (*clock)(void);
	u64 id;
	int cpu;
	unsigned int event; /* an index in the cohort's family */
	struct kp_cohort *cohort;
	u64 births_at_open;

	/* Changed under the cohort's lock. Samples and records read them without it. */
	struct kp_view __rcu *leader; /* perhaps itself */
	struct kp_view __rcu *next_in_group;
	bool is_enabled;
	bool is_counting; /* its leader is enabled too */
	bool awaits_exec;
	struct kp_counts offsets; /* while it counts: its own counts less the family's */
	struct kp_counts frozen; /* otherwise: its own counts */
	struct list_head cohort_link;

	bool is_used; /* see KINPERF_PERF_UNUSED */
	bool has_failed; /* in a pinned leader: its group has lost a counter */
	atomic64_t lost;
	struct kp_notifier notifier;

	/* Changed under rings_lock. */
	struct kp_perf_ring __rcu *ring;
	struct list_head ring_link;
	unsigned int nr_mappings; /* made through this fd */

	struct rcu_work free_work;
};

/* Whose samples and records one CPU writes. */
struct kp_view_table {
	struct kp_view __rcu *of_event[KP_MAX_GROWN_EVENTS];
};

/* The views that share a growing family. It is freed with that family. */
struct kp_cohort {
	struct kp_family *family;
	struct task_struct *target;
	struct kp_view_table __percpu *tables; /* changed under the lock */
	refcount_t users; /* views, and opens that are under way */
	struct hlist_node link;

	/* Serialises opens, and the ioctls that can sleep. Neither close() nor read() takes it. */
	struct mutex mutex;
	bool is_sealed; /* it takes no more views */
	u64 listeners; /* the events of which some view has asked for records other than samples */
	u64 crowded_groups; /* by leading event: those that serve several groups of views on a CPU */

	/* Only tasks take it, so it leaves interrupts on. */
	raw_spinlock_t lock;
	struct list_head views;
	unsigned int nr_views, nr_views_of[KP_MAX_GROWN_EVENTS];
	int nr_active; /* views for which the family must be enabled */
	int nr_willing; /* views that are enabled, or await an exec */
	int nr_awaiting;
	bool needs_refresh;

	/* Totals of the family, good until the lock is dropped. */
	struct {
		u64 events; /* those that are in on_any_cpu */
		bool has_time;
		u64 time_enabled;
		struct kp_counts on_any_cpu[KP_MAX_GROWN_EVENTS], on_one_cpu[KP_MAX_GROWN_EVENTS];
	} sums;
};

#define kp_view_dereference(view, field)     \
	rcu_dereference_check((view)->field, \
			      rcu_read_lock_any_held() || lockdep_is_held(&(view)->cohort->lock))

#define kp_for_each_in_group(member, first) \
	for ((member) = (first); (member); (member) = kp_view_dereference(member, next_in_group))

static inline struct kp_view *kp_leader_of(const struct kp_view *view)
{
	return kp_view_dereference(view, leader);
}

/* Without the cohort's lock a walk may stray into another group, so it is bounded. */
static inline unsigned int kp_group_size(const struct kp_view *view)
{
	unsigned int size = 0;

	for (view = kp_leader_of(view); view && size < KP_MAX_GROUP_SIZE; size++)
		view = kp_view_dereference(view, next_in_group);
	return size;
}

static inline struct kp_cohort *kp_cohort_of(const struct kp_family *family)
{
	return family->growth.owner;
}

/* With interrupts off. NULL if it has none on this CPU. */
static inline struct kp_view *kp_view_here(const struct kp_family *family, unsigned int event)
{
	return rcu_dereference_sched(this_cpu_ptr(kp_cohort_of(family)->tables)->of_event[event]);
}

/* In perf, asking for any of these also gives the records of births and exits. */
static inline bool kp_listens(const struct perf_event_attr *attr)
{
	return attr->task || attr->comm || attr->mmap || attr->mmap2 || attr->mmap_data;
}

static inline void kp_cohort_lock(struct kp_cohort *cohort) __acquires(&cohort->lock)
{
	raw_spin_lock(&cohort->lock);
	cohort->sums.events = 0;
	cohort->sums.has_time = false;
}

static inline void kp_cohort_unlock(struct kp_cohort *cohort) __releases(&cohort->lock)
{
	raw_spin_unlock(&cohort->lock);
}

#endif /* KP_VIEW_H */
