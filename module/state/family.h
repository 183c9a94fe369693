/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_FAMILY_H
#define KP_FAMILY_H

#include <linux/completion.h>
#include <linux/mutex.h>

#include "base/pool.h"
#include "state/charge.h"
#include "state/event.h"
#include "state/mapping.h"
#include "state/notifier.h"
#include "state/outlet.h"

/* Set before the family is in any membership. Heirs depend on it, so it never changes again. */
enum kp_target {
	KP_TARGET_NONE,
	KP_TARGET_TASKS,
	KP_TARGET_CGROUP,
};

/* The most events that a growing family can have. A set of them fits in a word. */
#define KP_MAX_GROWN_EVENTS 64
/* Among a growing family's records, so that its memberships expect some. */
#define KP_RECORDS_TO_COME BIT(31)

/* Lives from CREATE until a worker has taken it apart, some time after its file's release. */
struct kp_family {
	/* Fixed at CREATE, but in a growing family the numbers, needs and records rise. */
	const struct kp_outlet *outlet; /* NULL unless it is a growing one */
	struct kp_slot __percpu *slots;
	struct kinperf_status *status;
	struct kp_source *sources;
	unsigned int nr_events;
	unsigned int nr_sources;
	unsigned int nr_sampled;
	unsigned int nr_syscall_events; /* those that the probes for system calls count */
	unsigned int needs; /* KP_NEEDS_* */
	atomic_t revision; /* changes when its slots must catch up */
	struct {
		unsigned int events, sources, sampled;
	} capacity;
	u64 publish_interval;
	u64 tag; /* random: what it adds to a membership's key */
	u32 create_flags;
	u32 records;
	u32 sample_parts;
	u32 stack_size;
	u32 watermark; /* as the caller gave it */
	u32 max_sample_rate;
	enum kinperf_follow follow;
	bool privileged;
	bool holds_probes;
	const struct cred *creator;
	struct pid *creator_pid;
	struct pid_namespace *pid_ns;
	struct kp_mapping mapping;
	struct kp_charge charge;
	struct kp_pool account_pool;
	unsigned int own_counts_offset; /* within an account */
	const struct kp_event *first_wait; /* of a list of all its events that are waits */
	const struct kp_event *wait_of_kind[KP_WAIT_ANY + 1]; /* any one of them, or NULL */
	/* With KP_NEEDS_SYSCALLS: a list for each point. */
	const struct kp_event **events_at_syscall;
	/* Of a list of all its other events, unless it grows. */
	const struct kp_event *first_folded;
	struct kp_room __percpu *rooms; /* with KP_NEEDS_WAITS */
	s64 wait_clock; /* changed under the lock: see kp_wait_clock() */
	s64 wait_clock_start; /* likewise: the time at which it last stood */

	/* Covers changes to these two. */
	struct mutex attach_lock;
	enum kp_target target;
	struct kp_cgroup_target *cgroup_target;

	/* Covers these four, and the status other than its counts of tasks. A leaf. */
	raw_spinlock_t lock;
	bool enable_on_exec;
	bool is_ending; /* takes no more members; ENDED follows */
	bool is_attaching;
	u64 acked_failures;

	atomic64_t recent_peak; /* since TAKE_PEAK */
	struct kp_notifier notifier;
	struct list_head hotplug_link;

	/* How a worker gets its counters for CREATE, and what came of that. */
	struct {
		struct work_struct work;
		struct completion done;
		struct kp_counter_refusal refusal;
		int err;
	} getting;

	struct {
		void *owner; /* for the outlet */
		struct mutex lock; /* covers changes to the sources' counters */
		struct work_struct drop_work;
		/* The events that it has still to handle. */
		DECLARE_BITMAP(dropped, KP_MAX_GROWN_EVENTS);
		bool has_used_workers;
	} growth;

	struct mutex samplers_lock; /* covers the next */
	bool has_awake_samplers;
	struct work_struct end_work; /* puts its counters once it has ended */
	struct list_head holders_link;
	struct list_head turns_link;

	struct {
		u64 number; /* families are numbered as they close */
		struct list_head unfinished_link;
		struct list_head batch_link;
		struct work_struct work;
		bool is_dismissed; /* set under kp_membership_lock */
	} teardown;

	struct kp_event events[];
};

/* The counts of tasks live in the mapping, where only the kernel can write. */
#define kp_status_field(family, field) ((atomic64_t *)&(family)->status->field)

void kp_family_change_status(struct kp_family *family, u32 flag, bool set);
void kp_family_set_enabled(struct kp_family *family, bool enabled);
bool kp_family_enable_at_exec(struct kp_family *family);
bool kp_family_is_or_will_be_enabled(struct kp_family *family);
void kp_family_add_rss(struct kp_family *family, s64 bytes);
u64 kp_family_take_peak(struct kp_family *family);
void kp_family_deny(struct kp_family *family, unsigned int nr_tasks);
int kp_family_begin_attach(struct kp_family *family);
void kp_family_end_attach(struct kp_family *family);
bool kp_family_begin_ending(struct kp_family *family);
void kp_family_finish_ending(struct kp_family *family);

static inline bool kp_family_is(const struct kp_family *family, u32 status_flag)
{
	/* Pairs with kp_family_change_status(): totals and records are complete before ENDED shows. */
	return smp_load_acquire(&family->status->flags) & status_flag;
}

/* Or has asked a worker for one, which may still be at it. */
static inline bool kp_may_have_counters(const struct kp_family *family)
{
	return family->needs & KP_NEEDS_COUNTERS || family->growth.has_used_workers;
}

/* Each CPU acts on the change when it next makes a plan. */
static inline void kp_family_revise(struct kp_family *family)
{
	/* Pairs with kp_slot_catch_up(). */
	atomic_inc_return_release(&family->revision);
}

static inline bool kp_keeps_own_counts(const struct kp_family *family)
{
	return family->needs & KP_NEEDS_OWN_COUNTS;
}

static inline bool kp_shares_pmu(const struct kp_family *family)
{
	return family->create_flags & KINPERF_CREATE_SHARE_PMU;
}

/* Of a member's own counts: the values, and for a sharing family two lists of times. */
static inline unsigned int kp_nr_own_lists(const struct kp_family *family)
{
	if (!kp_keeps_own_counts(family))
		return 0;
	return kp_shares_pmu(family) ? 3 : 1;
}

/* Those lists have a word for each source. A word for each system call's event follows them. */
static inline unsigned int kp_nr_own_words(const struct kp_family *family)
{
	if (!kp_keeps_own_counts(family))
		return 0;
	return kp_nr_own_lists(family) * family->nr_sources + family->nr_syscall_events;
}

static inline bool kp_keeps_accounts(const struct kp_family *family)
{
	return family->needs & (KP_NEEDS_OWN_COUNTS | KP_NEEDS_RESOURCES);
}

/*
 * Waits are timed by a clock that stands while the family is disabled, so DISABLE visits no member.
 * One word holds it. If its lowest bit is set, the rest is how far it is behind local_clock(), of
 * which @now is a reading. Otherwise the rest is the time at which it stands.
 */
static inline s64 kp_wait_clock(const struct kp_family *family, u64 now)
{
	const s64 word = READ_ONCE(family->wait_clock);

	return word & 1 ? now - (word >> 1) : word >> 1;
}

static inline bool kp_wait_clock_runs(const struct kp_family *family)
{
	return READ_ONCE(family->wait_clock) & 1;
}

/* For an event with KP_NEEDS_LEVELS. */
static inline u64 kp_family_level(const struct kp_family *family, const struct kp_event *event)
{
	return atomic64_read(event->request.config == KINPERF_RESOURCE_RSS ?
				     kp_status_field(family, rss) :
				     kp_status_field(family, peak_rss));
}

static inline void kp_raise_to(atomic64_t *peak, s64 level)
{
	s64 known = atomic64_read(peak);

	while (unlikely(level > known) && !atomic64_try_cmpxchg(peak, &known, level))
		;
}

static inline bool kp_has_cgroup(const struct kp_family *family)
{
	return READ_ONCE(family->target) == KP_TARGET_CGROUP;
}

/* A task joins. @arrivals is the status field that says how. */
static inline void kp_family_count_in(struct kp_family *family, atomic64_t *arrivals)
{
	atomic64_t *peak = kp_status_field(family, peak_members);

	kp_raise_to(peak, atomic64_inc_return(kp_status_field(family, members)));
	atomic64_inc(arrivals);
}

/*
 * A member leaves, after its CPU has folded or paused, and after its last record. If it was the
 * last, the result is true and the caller owes kp_end_if_empty().
 */
static inline bool kp_family_count_out(struct kp_family *family)
{
	return atomic64_dec_and_test(kp_status_field(family, members));
}

#endif /* KP_FAMILY_H */
