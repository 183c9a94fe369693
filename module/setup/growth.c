// SPDX-License-Identifier: GPL-2.0
/*
 * Growth: adds events to a growing family while its members run, and takes away the counters of
 * those that nobody wants any more. Each event has a source of its own, with the same index. A slot
 * takes a new event when its CPU next makes a plan, so the others lose nothing. Process context only.
 */
#include "base/limit.h"
#include "base/queue.h"
#include "probes/refresh.h"
#include "setup/counters.h"
#include "setup/growth.h"
#include "setup/holders.h"
#include "setup/registration.h"
#include "setup/seats.h"
#include "setup/sources.h"
#include "setup/starts.h"
#include "setup/turns.h"
#include "state/family.h"

static bool has_awake_sampler(const struct kp_family *family, const struct kp_source *source)
{
	return family->has_awake_samplers && source->sampler &&
	       source->event->trigger == KP_TRIGGER_OVERFLOW;
}

/* Keeps out everyone who walks the sources, but for folds. The caller has the samplers' lock. */
static void begin_change(const struct kp_family *family)
{
	lockdep_assert_held(&family->samplers_lock);
	if (family->needs & KP_NEEDS_TURNS)
		down_write(&kp_seats_lock);
	mutex_lock(&kp_holders_lock);
}

static void end_change(const struct kp_family *family)
{
	mutex_unlock(&kp_holders_lock);
	if (family->needs & KP_NEEDS_TURNS)
		up_write(&kp_seats_lock);
}

static void drop_source(struct kp_family *family, struct kp_source *source)
{
	const struct kp_source old = *source;
	bool was_awake;

	lockdep_assert_held(&family->growth.lock);
	if (!old.counter)
		return;
	mutex_lock(&family->samplers_lock);
	begin_change(family);
	was_awake = has_awake_sampler(family, source);
	WRITE_ONCE(source->counter, NULL);
	WRITE_ONCE(source->sampler, NULL);
	end_change(family);
	mutex_unlock(&family->samplers_lock);
	kp_cpus_refresh();
	if (was_awake)
		kp_sampler_wake(old.sampler, false);
	kp_counter_put(old.counter);
	kp_counter_put(old.sampler);
}

static void drop_unwanted(struct kp_family *family)
{
	for (unsigned int i = 0; i < family->nr_sources; i++) {
		if (test_and_clear_bit(i, family->growth.dropped))
			drop_source(family, &family->sources[i]);
	}
}

static void drop_from_worker(struct work_struct *work)
{
	struct kp_family *family = container_of(work, struct kp_family, growth.drop_work);

	mutex_lock(&family->growth.lock);
	drop_unwanted(family);
	mutex_unlock(&family->growth.lock);
}

/* For an event with a counter, for good. Never waits. */
void kp_family_drop_event(struct kp_family *family, unsigned int index)
{
	set_bit(index, family->growth.dropped);
	queue_work(kp_queues[KP_QUEUE_PUT_COUNTERS], &family->growth.drop_work);
}

/* A group runs together. So if any of it is pinned or sampled, none of it can take turns. */
static int choose_claim(const struct kp_family *family, struct kp_source *source,
			struct kinperf_refusal *refusal)
{
	const struct kp_event *event = source->event;
	bool is_steady = event->is_pinned || event->period, has_turns = false;
	unsigned int nr_turn_takers = 1;

	source->leader = event->index;
	for (unsigned int i = 0; i < event->index; i++) {
		const struct kp_source *other = &family->sources[i];

		nr_turn_takers += other->takes_turns && other->counter;
		if (other->event->group != event->group)
			continue;
		is_steady |= other->event->is_pinned || other->event->period;
		has_turns |= other->takes_turns;
		if (other->takes_turns)
			source->leader = other->leader;
	}
	if (is_steady && has_turns)
		return -EOPNOTSUPP;
	source->takes_turns = !is_steady && kp_is_hardware(event->request.type);
	if (source->takes_turns && !family->privileged &&
	    nr_turn_takers > kp_limit(KINPERF_LIMIT_TURN_EVENTS))
		return kp_refuse(refusal, KINPERF_LIMIT_TURN_EVENTS);
	return 0;
}

/* Under the lock, so that a family which ends later than this puts the counters that it has got. */
static bool add_needs(struct kp_family *family, const struct kp_source *source)
{
	const unsigned int turns = source->takes_turns ? KP_NEEDS_TURNS : 0;
	bool is_ending;

	raw_spin_lock_irq(&family->lock);
	is_ending = family->is_ending;
	if (!is_ending)
		WRITE_ONCE(family->needs, family->needs | source->event->needs | turns);
	raw_spin_unlock_irq(&family->lock);
	return !is_ending;
}

static void append_source(struct kp_family *family, const struct kp_source *source)
{
	const unsigned int index = source->event->index;

	mutex_lock(&family->samplers_lock);
	begin_change(family);
	family->sources[index] = *source;
	if (source->takes_turns && source->leader != index) {
		struct kp_source *last = &family->sources[source->leader];

		while (last->next_in_group)
			last = &family->sources[last->next_in_group];
		last->next_in_group = index;
	}
	family->nr_sources++;
	end_change(family);
	if (has_awake_sampler(family, source))
		kp_sampler_wake(source->sampler, true);
	mutex_unlock(&family->samplers_lock);
	if (source->event->needs & KP_NEEDS_HARDWARE)
		kp_holders_add(family);
}

static int find_room_on_pmu(struct kp_family *family, const struct kp_source *source,
			    struct kp_counter_refusal *refusal)
{
	if (source->takes_turns)
		return kp_turns_join(family, refusal);
	if (source->counter && source->counter->key.claim == KINPERF_CLAIM_FLEXIBLE &&
	    kp_holds_most(family))
		return kp_counters_check_spare(refusal);
	return 0;
}

static void publish_event(struct kp_family *family, const struct kp_event *event)
{
	WRITE_ONCE(family->nr_sampled, family->nr_sampled + !!event->period);
	/* Pairs with take_new_events(). */
	smp_store_release(&family->nr_events, event->index + 1);
	kp_family_revise(family);
	kp_cpus_refresh();
}

/* An event that is refused for room on the PMU keeps its index, as one that has been dropped. */
static int add_next_event(struct kp_family *family, struct kp_counter_refusal *refusal)
{
	struct kp_source source = { .event = &family->events[family->nr_events] };
	int err;

	err = choose_claim(family, &source, &refusal->refusal);
	if (!err)
		err = kp_source_get_counters(family, &source, refusal);
	if (!err && !add_needs(family, &source))
		err = -ESRCH;
	if (err) {
		kp_counter_put(source.counter);
		kp_counter_put(source.sampler);
		return err;
	}
	append_source(family, &source);
	err = find_room_on_pmu(family, &source, refusal);
	if (err)
		drop_source(family, &family->sources[source.event->index]);
	publish_event(family, source.event);
	return err;
}

static int try_to_grow(struct kp_family *family)
{
	int err;

	family->getting.refusal = (struct kp_counter_refusal){ .refusal = KP_NO_REFUSAL };
	mutex_lock(&family->growth.lock);
	drop_unwanted(family);
	err = add_next_event(family, &family->getting.refusal);
	mutex_unlock(&family->growth.lock);
	return err;
}

/* Whoever has closed an event, or has seen a family end, may rely on having its counters. */
static void grow_from_worker(struct work_struct *work)
{
	struct kp_family *family = container_of(work, struct kp_family, getting.work);
	const unsigned int index = family->nr_events;

	family->getting.err = try_to_grow(family);
	if (kp_lacks_counters(family->getting.err) && family->nr_events == index) {
		flush_workqueue(kp_queues[KP_QUEUE_END]);
		family->getting.err = try_to_grow(family);
	}
	complete(&family->getting.done);
}

static int grow_in_worker(struct kp_family *family, struct kp_counter_refusal *refusal)
{
	family->growth.has_used_workers = true;
	queue_work(kp_queues[KP_QUEUE_GET_COUNTERS], &family->getting.work);
	if (wait_for_completion_killable(&family->getting.done))
		return -EINTR;
	*refusal = family->getting.refusal;
	return family->getting.err;
}

/*
 * One caller at a time, who has seen that there is room. @event has the next index. On success every
 * CPU counts it. After -EINTR a worker may still be at it, so the family must grow no more.
 */
int kp_family_grow(struct kp_family *family, const struct kp_event *event,
		   struct kp_counter_refusal *refusal)
{
	const int err = event->needs & KP_NEEDS_FAULT_PROBES ? kp_probes_get_faults(family) : 0;

	if (err)
		return err;
	family->events[event->index] = *event;
	if ((family->needs | event->needs) & KP_NEEDS_COUNTERS)
		return grow_in_worker(family, refusal);
	return add_next_event(family, refusal);
}

/* -ENOENT if @cpu is of a kind that lacks the event, or root has excluded it. */
int kp_family_check_cpu(struct kp_family *family, unsigned int event, unsigned int cpu)
{
	const struct kp_counter *counter;
	u32 absence = 0;

	if (!(family->events[event].needs & KP_NEEDS_COUNTERS))
		return 0;
	if (mutex_lock_killable(&family->growth.lock))
		return -EINTR;
	counter = family->sources[event].counter;
	if (counter && !kp_counter_is_on(counter, cpu))
		absence = READ_ONCE(per_cpu_ptr(counter->cpus, cpu)->absence);
	mutex_unlock(&family->growth.lock);
	return absence & (KINPERF_CAUSE_ABSENT | KINPERF_CAUSE_EXCLUDED_CPU) ? -ENOENT : 0;
}

/* @changed is a copy of a sampled event, with another period. Not beside kp_family_grow(). */
int kp_family_set_period(struct kp_family *family, const struct kp_event *changed)
{
	struct kp_event *event = &family->events[changed->index];
	struct kp_counter *sampler;
	int err = 0;

	if (mutex_lock_killable(&family->growth.lock))
		return -EINTR;
	sampler = family->sources[event->source].sampler;
	if (sampler && event->trigger == KP_TRIGGER_OVERFLOW)
		err = kp_counter_set_period(sampler, changed->period);
	if (!err) {
		event->request.sample_period = changed->request.sample_period;
		WRITE_ONCE(event->request.flags, changed->request.flags);
		WRITE_ONCE(event->period, changed->period);
		kp_family_revise(family);
		kp_cpus_refresh();
	}
	mutex_unlock(&family->growth.lock);
	return err;
}

/* After kp_sources_init(). */
void kp_growth_init(struct kp_family *family)
{
	INIT_WORK(&family->getting.work, grow_from_worker);
	INIT_WORK(&family->growth.drop_work, drop_from_worker);
}
