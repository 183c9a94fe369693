// SPDX-License-Identifier: GPL-2.0
/*
 * Seats: which hardware counters are enabled on each CPU, and whether they fit. perf does not tell
 * a module what would fit, so the way to learn it is a trial: enable the event, and look. More than
 * fits is never left enabled, since perf would then rotate it all. Process context only.
 */
#include "probes/refresh.h"
#include "setup/seats.h"

DECLARE_RWSEM(kp_seats_lock);

#define for_each_seat_safe(state, next, cpu) \
	list_for_each_entry_safe(state, next, &per_cpu_ptr(&kp_pmus, cpu)->seats, seat_link)

static bool has_claim(const struct kp_counter_cpu *state, enum kinperf_claim claim)
{
	return state->counter->key.claim == claim;
}

/* The folds at both ends keep the stretch that is void short. */
void kp_trial_begin(unsigned int cpu)
{
	kp_cpu_refresh_if_counting(cpu);
	WRITE_ONCE(per_cpu_ptr(&kp_pmus, cpu)->is_in_trial, true);
}

void kp_trial_end(unsigned int cpu)
{
	kp_cpu_refresh_if_counting(cpu);
	WRITE_ONCE(per_cpu_ptr(&kp_pmus, cpu)->is_in_trial, false);
}

/* A CPU that goes offline takes its events away for good. */
static bool is_on_its_cpu(const struct perf_event *event)
{
	return READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT;
}

static void count_seat(const struct kp_counter_cpu *state, int change)
{
	struct kp_pmu *pmu = per_cpu_ptr(&kp_pmus, state->seated->cpu);
	const enum kinperf_claim claim = state->counter->key.claim;

	WRITE_ONCE(pmu->nr_seats[claim], pmu->nr_seats[claim] + change);
}

/* Without the lock it is only a hint. */
bool kp_seats_have(unsigned int cpu, enum kinperf_claim claim)
{
	return READ_ONCE(per_cpu_ptr(&kp_pmus, cpu)->nr_seats[claim]);
}

void kp_seat(struct kp_counter_cpu *state, struct perf_event *event)
{
	WRITE_ONCE(state->seated, event);
	list_add_tail(&state->seat_link, &per_cpu_ptr(&kp_pmus, event->cpu)->seats);
	count_seat(state, 1);
	if (is_on_its_cpu(event))
		perf_event_enable(event);
}

static void disable_seated(struct kp_counter_cpu *state)
{
	perf_event_disable(state->seated);
	/* perf's times do not show this. The call that enables it again brings the news to its CPU. */
	WRITE_ONCE(state->last_stamp, KP_NO_STAMP);
}

void kp_unseat(struct kp_counter_cpu *state)
{
	disable_seated(state);
	count_seat(state, -1);
	list_del(&state->seat_link);
	WRITE_ONCE(state->seated, NULL);
}

static void find_displaced_here(void *result)
{
	struct kp_counter_cpu *state, *next;

	for_each_seat_safe(state, next, smp_processor_id()) {
		if (state->seated->state == PERF_EVENT_STATE_INACTIVE && !state->is_evicted &&
		    is_on_its_cpu(state->seated))
			*(struct kp_counter_cpu **)result = state;
	}
}

/* One that is enabled and does not run, or NULL. Other CPUs would also see perf at work. */
static struct kp_counter_cpu *find_displaced(unsigned int cpu)
{
	struct kp_counter_cpu *displaced = NULL;

	smp_call_function_single(cpu, find_displaced_here, &displaced, true);
	return displaced;
}

bool kp_seats_all_run(unsigned int cpu)
{
	return !find_displaced(cpu);
}

/* perf gives free room away only when some event is enabled, or at its next rotation. */
static void bring_back_displaced(unsigned int cpu)
{
	struct kp_counter_cpu *state = find_displaced(cpu);

	if (!state)
		return;
	disable_seated(state);
	perf_event_enable(state->seated);
}

/* After a trial that failed. An event that is older than the others may have pushed one out. */
void kp_seats_undo(unsigned int cpu, unsigned int nr_newest)
{
	const struct list_head *seats = &per_cpu_ptr(&kp_pmus, cpu)->seats;

	while (nr_newest--)
		kp_unseat(list_last_entry(seats, struct kp_counter_cpu, seat_link));
	bring_back_displaced(cpu);
}

void kp_unseat_turn_takers(unsigned int cpu)
{
	struct kp_counter_cpu *state, *next;

	for_each_seat_safe(state, next, cpu) {
		if (has_claim(state, KINPERF_CLAIM_TURNS))
			kp_unseat(state);
	}
}

/* Acts on what folds have found: counters that were evicted, or that need the turn takers' room. */
void kp_seats_tidy(unsigned int cpu)
{
	struct kp_pmu *pmu = per_cpu_ptr(&kp_pmus, cpu);
	struct kp_counter_cpu *state, *next;
	bool has_unseated = false;

	for_each_seat_safe(state, next, cpu) {
		if (!READ_ONCE(state->is_evicted))
			continue;
		kp_unseat(state);
		has_unseated = true;
	}
	if (!has_unseated && !READ_ONCE(pmu->is_crowded))
		return;
	kp_trial_begin(cpu);
	if (READ_ONCE(pmu->is_crowded))
		kp_unseat_turn_takers(cpu);
	WRITE_ONCE(pmu->is_crowded, false);
	bring_back_displaced(cpu);
	kp_trial_end(cpu);
}

/* At once, before perf starts to rotate them with the flexible counters that do fit. */
static void evict_displaced(unsigned int cpu)
{
	struct kp_counter_cpu *state;

	while ((state = find_displaced(cpu))) {
		WRITE_ONCE(state->is_evicted, true);
		kp_unseat(state);
	}
}

/* @may_displace only if no counter that takes turns has a seat. */
static int try_steady(struct kp_counter_cpu *state, struct perf_event *event, bool may_displace)
{
	kp_seat(state, event);
	if (READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR ||
	    (!may_displace && !kp_seats_all_run(event->cpu))) {
		kp_seats_undo(event->cpu, 1);
		return -ENOSPC;
	}
	if (may_displace && kp_seats_have(event->cpu, KINPERF_CLAIM_FLEXIBLE))
		evict_displaced(event->cpu);
	return 0;
}

static int make_room_and_seat(struct kp_counter_cpu *state, struct perf_event *event)
{
	const bool is_pinned = has_claim(state, KINPERF_CLAIM_PINNED);
	const unsigned int cpu = event->cpu;
	int err;

	if (!kp_seats_have(cpu, KINPERF_CLAIM_TURNS))
		return try_steady(state, event, is_pinned);
	/* perf would push out the youngest, which may be an ordinary user's steady counter. */
	if (!(is_pinned && kp_seats_have(cpu, KINPERF_CLAIM_FLEXIBLE)) &&
	    !try_steady(state, event, false))
		return 0;
	kp_cpu_refresh_if_counting(cpu);
	kp_unseat_turn_takers(cpu);
	err = try_steady(state, event, is_pinned);
	/* Members there call the dealer for what they miss. */
	kp_cpu_refresh_if_counting(cpu);
	return err;
}

/* For a counter that takes no turns: 0 or -ENOSPC. What a pinned one displaces is evicted. */
int kp_seat_steady(struct kp_counter_cpu *state, struct perf_event *event)
{
	int err;

	if (has_claim(state, KINPERF_CLAIM_PINNED))
		return make_room_and_seat(state, event);
	kp_trial_begin(event->cpu);
	err = make_room_and_seat(state, event);
	kp_trial_end(event->cpu);
	return err;
}
