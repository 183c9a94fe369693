// SPDX-License-Identifier: GPL-2.0
/*
 * Starts and stops one counter on one CPU, and lets a hardware sampler rest. perf can take long to
 * create or release an event, so neither is done under kp_seats_lock. Process context only.
 */
#include "probes/refresh.h"
#include "setup/perf_events.h"
#include "setup/seats.h"
#include "setup/starts.h"

/* Software counters have no seats, so they never wait for a dealer. */
static bool has_seats(const struct kp_counter *counter)
{
	return kp_is_hardware(counter->key.type);
}

/* The caller of this file's functions excludes starts and stops, and kp_seats_lock the rest. */
static struct perf_event *event_in_use(const struct kp_counter_cpu *state)
{
	return rcu_dereference_protected(state->event, true);
}

static int seat_and_publish(struct kp_counter *counter, struct kp_counter_cpu *state,
			    struct kp_perf_events events)
{
	int err = 0;

	down_write(&kp_seats_lock);
	if (events.twin && !counter->nr_awake)
		swap(events.main, events.twin);
	state->counter = counter;
	if (counter->key.claim != KINPERF_CLAIM_TURNS)
		err = kp_seat_steady(state, events.main);
	if (!err) {
		state->twin = events.twin;
		rcu_assign_pointer(state->event, events.main);
	}
	up_write(&kp_seats_lock);
	return err;
}

/* -ENOENT: that CPU has no such event. -ENODEV: it is coming or going, and a repair follows. */
int kp_counter_start_on(struct kp_counter *counter, unsigned int cpu,
			struct kp_counter_refusal *refusal)
{
	struct kp_counter_cpu *state = per_cpu_ptr(counter->cpus, cpu);
	struct kp_perf_events events;
	int err = kp_perf_events_create(&events, counter, cpu, refusal);

	if (err == -ENOENT)
		WRITE_ONCE(state->absence, KINPERF_CAUSE_ABSENT);
	if (err)
		return err;
	if (!has_seats(counter)) {
		rcu_assign_pointer(state->event, events.main);
		return 0;
	}
	err = seat_and_publish(counter, state, events);
	if (err)
		kp_perf_events_release(&events);
	return err;
}

static struct kp_perf_events withdraw(const struct kp_counter *counter, unsigned int cpu)
{
	struct kp_counter_cpu *state = per_cpu_ptr(counter->cpus, cpu);
	struct kp_perf_events events;

	if (has_seats(counter))
		down_write(&kp_seats_lock);
	events = (struct kp_perf_events){ event_in_use(state), state->twin };
	state->twin = NULL;
	rcu_assign_pointer(state->event, NULL);
	if (state->seated)
		kp_unseat(state);
	if (has_seats(counter))
		up_write(&kp_seats_lock);
	return events;
}

void kp_counter_stop_on(struct kp_counter *counter, unsigned int cpu, u32 cause)
{
	struct kp_perf_events events;

	WRITE_ONCE(per_cpu_ptr(counter->cpus, cpu)->absence, cause);
	events = withdraw(counter, cpu);
	/* Also voids the last reading, so that no delta spans this event and its successor. */
	kp_cpu_refresh(cpu);
	kp_perf_events_release(&events);
}

/* No family has it, so no fold reads it. */
void kp_counter_release_events(struct kp_counter *counter)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct kp_perf_events events = withdraw(counter, cpu);

		kp_perf_events_release(&events);
	}
}

struct outage_query {
	const struct kp_counter *counter;
	unsigned int cpu;
	u32 outage;
};

static void query_outage(void *argument)
{
	struct outage_query *query = argument;

	query->outage =
		kp_counter_outage(query->counter, query->cpu,
				  event_in_use(per_cpu_ptr(query->counter->cpus, query->cpu)));
}

/* Waiting for a turn is no outage here. */
u32 kp_counter_outage_on(const struct kp_counter *counter, unsigned int cpu)
{
	struct outage_query query = { counter, cpu };

	if (has_seats(counter))
		down_read(&kp_seats_lock);
	query_outage(&query);
	/*
	 * perf takes a CPU's events off and puts them back to make room for a new one. It has
	 * interrupts off meanwhile, so that CPU's own answer is the true one, if it is online.
	 */
	if (kp_counter_is_on(counter, cpu) && query.outage & ~KINPERF_CAUSE_TURNS)
		smp_call_function_single(cpu, query_outage, &query, true);
	if (has_seats(counter))
		up_read(&kp_seats_lock);
	return query.outage & ~KINPERF_CAUSE_TURNS;
}

/* No member is being sampled by it, so no fold sees the change. One that has failed stays so. */
static void change_to_twin(struct kp_counter_cpu *state)
{
	struct perf_event *event = event_in_use(state), *twin = state->twin;

	if (!state->seated || READ_ONCE(state->is_evicted) ||
	    READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR)
		return;
	kp_unseat(state);
	state->twin = event;
	rcu_assign_pointer(state->event, twin);
	if (kp_seat_steady(state, twin))
		WRITE_ONCE(state->is_evicted, true);
}

/*
 * One more family wants a hardware sampler's overflows, or one fewer. While none does, its twin keeps
 * its seat, so that waking it again does not depend on what others have done meanwhile.
 */
void kp_sampler_wake(struct kp_counter *sampler, bool wake)
{
	unsigned int cpu;

	down_write(&kp_seats_lock);
	if (wake ? !sampler->nr_awake++ : !--sampler->nr_awake) {
		for_each_possible_cpu(cpu)
			change_to_twin(per_cpu_ptr(sampler->cpus, cpu));
	}
	up_write(&kp_seats_lock);
}

/* perf gives the same answer for each CPU's event, so a refusal changes none. */
int kp_sampler_set_period(const struct kp_counter *sampler, u64 period)
{
	unsigned int cpu;
	int err = 0;

	if (down_read_killable(&kp_seats_lock))
		return -EINTR;
	for_each_possible_cpu(cpu) {
		const struct kp_counter_cpu *state = per_cpu_ptr(sampler->cpus, cpu);
		struct perf_event *event = event_in_use(state);

		if (event && !err)
			err = perf_event_period(is_sampling_event(event) ? event : state->twin,
						period);
	}
	up_read(&kp_seats_lock);
	return err;
}
