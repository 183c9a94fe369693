// SPDX-License-Identifier: GPL-2.0
/*
 * The counters behind a family's sources: gets them, keeps its samplers awake only while they can
 * have work, and puts them when it ends or is closed. A worker gets them, because perf would apply
 * its own idea of the caller's rights on top of ours. Process context only.
 */
#include "base/limit.h"
#include "base/queue.h"
#include "probes/refresh.h"
#include "probes/trigger.h"
#include "setup/counters.h"
#include "setup/holders.h"
#include "setup/sources.h"
#include "setup/starts.h"
#include "setup/turns.h"
#include "state/family.h"

/* Families that have put their counters because they had ended. */
static atomic_t nr_ended;

static enum kinperf_claim claim_of(const struct kp_family *family, const struct kp_source *source)
{
	if (source->takes_turns)
		return KINPERF_CLAIM_TURNS;
	return family->privileged || !kp_is_hardware(source->event->request.type) ?
		       KINPERF_CLAIM_PINNED :
		       KINPERF_CLAIM_FLEXIBLE;
}

/* After a failure it may have a sampler. */
int kp_source_get_counters(const struct kp_family *family, struct kp_source *source,
			   struct kp_counter_refusal *refusal)
{
	const struct kp_event *event = source->event;
	const struct kinperf_event *request = &event->request;
	const struct kp_counter_key counting = {
		.type = request->type,
		.flags = kp_event_filters(event),
		.claim = claim_of(family, source),
		.config = { request->config, request->config1, request->config2 },
	};
	const kuid_t maker = family->privileged ? INVALID_UID : family->charge.uid;
	struct kp_counter_key sampling = counting;
	int err = 0;

	if (event->tally != KP_NOT_TALLIED)
		return 0;

	/* The sampler first, so that it gets the dedicated counter where a PMU has one. */
	if (event->trigger == KP_TRIGGER_EACH_EVENT) {
		sampling.flags = 0;
		sampling.period = 1;
	} else {
		sampling.flags |= request->flags & KINPERF_EVENT_FREQUENCY;
		sampling.flags |= family->outlet ? KP_COUNTER_PRIVATE : 0;
		sampling.period = event->period;
	}
	if (event->trigger != KP_TRIGGER_NONE)
		err = kp_counter_get(&source->sampler, &sampling, maker, kp_trigger_overflow,
				     refusal);
	return err ?: kp_counter_get(&source->counter, &counting, maker, NULL, refusal);
}

static void wake_samplers(struct kp_family *family, bool wake)
{
	lockdep_assert_held(&family->samplers_lock);
	/* A family that has ended is putting them. */
	wake &= !READ_ONCE(family->is_ending);
	if (family->has_awake_samplers == wake)
		return;
	family->has_awake_samplers = wake;
	for (unsigned int i = 0; i < family->nr_sources; i++) {
		const struct kp_source *source = &family->sources[i];

		if (source->sampler && source->event->trigger == KP_TRIGGER_OVERFLOW)
			kp_sampler_wake(source->sampler, wake);
	}
}

static void put_counters(struct kp_family *family, bool hardware)
{
	for (unsigned int i = 0; i < family->nr_sources; i++) {
		struct kp_source *source = &family->sources[i];

		if (kp_is_hardware(source->event->request.type) != hardware)
			continue;
		kp_counter_put(source->counter);
		kp_counter_put(source->sampler);
		source->counter = NULL;
		source->sampler = NULL;
	}
}

/* No CPU counts for it. The hardware goes first, since others may be waiting for that. */
static void put_all_counters(struct kp_family *family)
{
	mutex_lock(&family->growth.lock);
	kp_holders_remove(family);
	kp_turns_leave(family);
	mutex_lock(&family->samplers_lock);
	wake_samplers(family, false);
	mutex_unlock(&family->samplers_lock);
	put_counters(family, true);
	put_counters(family, false);
	mutex_unlock(&family->growth.lock);
}

/* The index of its last event with a flexible counter, or -1. */
static int last_flexible_event(const struct kp_family *family)
{
	for (unsigned int i = family->nr_sources; i--;) {
		const struct kp_counter *counter = family->sources[i].counter;

		if (counter && counter->key.claim == KINPERF_CLAIM_FLEXIBLE)
			return family->sources[i].event->index;
	}
	return -1;
}

static int try_to_get_all(struct kp_family *family, struct kp_counter_refusal *refusal)
{
	int err;

	for (unsigned int i = 0; i < family->nr_sources; i++) {
		refusal->refusal.event = family->sources[i].event->index;
		err = kp_source_get_counters(family, &family->sources[i], refusal);
		if (err)
			return err;
	}
	if (family->needs & KP_NEEDS_HARDWARE)
		kp_holders_add(family);

	refusal->refusal.event = last_flexible_event(family);
	if (refusal->refusal.event >= 0 && kp_holds_most(family)) {
		err = kp_counters_check_spare(refusal);
		if (err)
			return err;
	}
	refusal->refusal.event = -1;
	return family->needs & KP_NEEDS_TURNS ? kp_turns_join(family, refusal) : 0;
}

static int get_all_or_none(struct kp_family *family)
{
	int err;

	family->getting.refusal = (struct kp_counter_refusal){ .refusal = KP_NO_REFUSAL };
	err = try_to_get_all(family, &family->getting.refusal);
	if (err)
		put_all_counters(family);
	return err;
}

static void get_from_worker(struct work_struct *work)
{
	struct kp_family *family = container_of(work, struct kp_family, getting.work);
	const int ended_before = atomic_read(&nr_ended);

	family->getting.err = get_all_or_none(family);
	/* Whoever has seen a family end may rely on having its counters. */
	if (kp_lacks_counters(family->getting.err)) {
		flush_workqueue(kp_queues[KP_QUEUE_END]);
		if (atomic_read(&nr_ended) != ended_before)
			family->getting.err = get_all_or_none(family);
	}
	complete(&family->getting.done);
}

static void put_after_end(struct work_struct *work)
{
	struct kp_family *family = container_of(work, struct kp_family, end_work);

	/* The CPU that ran the last member may not have left its probe yet. */
	kp_cpus_refresh();
	put_all_counters(family);
	atomic_inc(&nr_ended);
}

void kp_sources_init(struct kp_family *family)
{
	INIT_WORK(&family->getting.work, get_from_worker);
	init_completion(&family->getting.done);
	INIT_WORK(&family->end_work, put_after_end);
	mutex_init(&family->samplers_lock);
	mutex_init(&family->growth.lock);
	INIT_LIST_HEAD(&family->holders_link);
	INIT_LIST_HEAD(&family->turns_link);
}

/* After -EINTR the worker may still be at it. After any other failure the family has no counter. */
int kp_sources_get_counters(struct kp_family *family, struct kinperf_create *request)
{
	if (!(family->needs & KP_NEEDS_COUNTERS))
		return 0;
	queue_work(kp_queues[KP_QUEUE_GET_COUNTERS], &family->getting.work);
	if (wait_for_completion_killable(&family->getting.done))
		return -EINTR;
	request->refusal = family->getting.refusal.refusal;
	request->reason = family->getting.refusal.reason;
	request->pmu_errno = family->getting.refusal.pmu_errno;
	return family->getting.err;
}

/* For a family that has been dismissed, or never had a member. May wait long, for perf's grace periods. */
void kp_sources_put_counters(struct kp_family *family)
{
	if (!kp_may_have_counters(family))
		return;
	cancel_work_sync(&family->getting.work);
	if (family->outlet)
		cancel_work_sync(&family->growth.drop_work);
	cancel_work_sync(&family->end_work);
	put_all_counters(family);
}

static bool may_have_members(const struct kp_family *family)
{
	return READ_ONCE(family->is_attaching) || kp_has_cgroup(family) ||
	       atomic64_read(kp_status_field(family, adopted));
}

/* ENABLE and DISABLE. */
int kp_sources_set_enabled(struct kp_family *family, bool enabled)
{
	const bool has_samplers = family->needs & KP_NEEDS_OVERFLOWS;

	if (has_samplers && mutex_lock_killable(&family->samplers_lock))
		return -EINTR;
	if (has_samplers && enabled && may_have_members(family))
		wake_samplers(family, true);
	kp_family_set_enabled(family, enabled);
	kp_cpus_refresh();
	if (has_samplers && !enabled)
		wake_samplers(family, false);
	if (has_samplers)
		mutex_unlock(&family->samplers_lock);
	return 0;
}

/* When an ATTACH has begun, and when it has ended. An exec cannot wake samplers, so this does. */
void kp_sources_follow_attach(struct kp_family *family)
{
	if (!(family->needs & KP_NEEDS_OVERFLOWS))
		return;
	mutex_lock(&family->samplers_lock);
	wake_samplers(family, may_have_members(family) && kp_family_is_or_will_be_enabled(family));
	mutex_unlock(&family->samplers_lock);
}

/* For a growing family, which is disabled unless they stay awake. */
int kp_sources_wake_samplers(struct kp_family *family, bool wake)
{
	if (mutex_lock_killable(&family->samplers_lock))
		return -EINTR;
	wake_samplers(family, wake);
	mutex_unlock(&family->samplers_lock);
	return 0;
}
