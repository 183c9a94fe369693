// SPDX-License-Identifier: GPL-2.0
/*
 * Why a counter is not counting. Folds ask with interrupts off, perhaps under a run-queue lock, and
 * the repair of counters asks from a worker.
 */
#include "state/counter.h"

/* No event has it, so a counter with it is always examined. */
#define NO_STAMP U64_MAX

DEFINE_PER_CPU(struct kp_pmu, kp_pmus);

/* What it means that a counter is, or has been, off the PMU of a CPU that is online. */
static u32 cause_of_displacement(const struct kp_counter *counter, unsigned int cpu)
{
	if (counter->key.claim == KINPERF_CLAIM_TURNS ||
	    READ_ONCE(per_cpu_ptr(&kp_pmus, cpu)->is_in_trial))
		return KINPERF_CAUSE_TURNS;
	return KINPERF_CAUSE_EVICTED;
}

/* Why @event does not count, or 0. Only its own CPU sees a state that is not passing. */
u32 kp_counter_outage(const struct kp_counter *counter, unsigned int cpu,
		      const struct perf_event *event)
{
	const struct kp_counter_cpu *state = per_cpu_ptr(counter->cpus, cpu);
	enum perf_event_state activity;

	if (!event)
		return READ_ONCE(state->absence);
	activity = READ_ONCE(event->state);
	if (activity == PERF_EVENT_STATE_ERROR || READ_ONCE(state->is_evicted))
		return KINPERF_CAUSE_EVICTED;
	if (activity == PERF_EVENT_STATE_ACTIVE)
		return 0;
	if (counter->key.claim == KINPERF_CLAIM_PINNED ||
	    !(READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT))
		return KINPERF_CAUSE_HOTPLUG;
	return cause_of_displacement(counter, cpu);
}

static void call_dealer(void)
{
	struct kp_pmu *pmu = this_cpu_ptr(&kp_pmus);

	if (READ_ONCE(pmu->is_dealer_due))
		return;
	WRITE_ONCE(pmu->is_dealer_due, true);
	irq_work_queue(&pmu->call_dealer);
}

/* It runs again. Returns the cause if that is no use, and otherwise voids only the stretch. */
static u32 note_return(const struct kp_counter *counter, struct kp_counter_cpu *state)
{
	const u32 cause = cause_of_displacement(counter, smp_processor_id());

	if (cause == KINPERF_CAUSE_EVICTED)
		return cause;
	state->last_cause = cause;
	return 0;
}

/* For a counter that members need here, and that may not have run since its last reading. */
noinline u32 kp_counter_examine(const struct kp_counter *counter, const struct perf_event *event,
				bool ends_stretch)
{
	struct kp_counter_cpu *state = this_cpu_ptr(counter->cpus);
	const enum kinperf_claim claim = counter->key.claim;
	u32 outage = kp_counter_outage(counter, smp_processor_id(), event);

	if (!outage) {
		state->last_stamp = kp_counter_stamp(state, event);
		if (ends_stretch && !state->last_cause && claim != KINPERF_CLAIM_PINNED)
			outage = note_return(counter, state);
	}
	if (outage == KINPERF_CAUSE_TURNS && claim == KINPERF_CLAIM_TURNS)
		call_dealer();
	if (outage == KINPERF_CAUSE_EVICTED && claim == KINPERF_CLAIM_FLEXIBLE && event) {
		state->last_stamp = NO_STAMP;
		/* The dealer unseats it, or perf would go on rotating it with everyone else's. */
		if (!state->is_evicted)
			call_dealer();
		WRITE_ONCE(state->is_evicted, true);
	}
	return outage;
}
