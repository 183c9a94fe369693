// SPDX-License-Identifier: GPL-2.0
/*
 * Why a counter is not counting. Folds ask with interrupts off, perhaps under a run-queue lock, and
 * the repair of counters asks from a worker.
 */
#include "state/counter.h"

DEFINE_PER_CPU(struct kp_pmu, kp_pmus);

/*
 * What it means that a counter is, or has been, off the PMU of a CPU that is online. A flexible one
 * is not evicted as long as kinperf can still make room for it.
 */
static u32 cause_of_displacement(const struct kp_counter *counter, unsigned int cpu)
{
	const struct kp_pmu *pmu = per_cpu_ptr(&kp_pmus, cpu);

	if (counter->key.claim == KINPERF_CLAIM_TURNS || READ_ONCE(pmu->is_in_trial) ||
	    READ_ONCE(pmu->nr_seats[KINPERF_CLAIM_TURNS]))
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

static void note_flexible_loss(struct kp_counter_cpu *state, u32 cause)
{
	struct kp_pmu *pmu = this_cpu_ptr(&kp_pmus);

	if (cause == KINPERF_CAUSE_TURNS && !READ_ONCE(pmu->is_in_trial)) {
		WRITE_ONCE(pmu->is_crowded, true);
		call_dealer();
	} else if (cause == KINPERF_CAUSE_EVICTED) {
		state->last_stamp = KP_NO_STAMP;
		WRITE_ONCE(state->is_evicted, true);
		/* The dealer unseats it, or perf would go on rotating it with everyone else's. */
		if (READ_ONCE(state->seated))
			call_dealer();
	}
}

/*
 * For a counter that members need here, and that may not have run since its last reading. Returns
 * why it cannot be read, or 0. If it was only away for a while, it voids the last reading instead.
 */
noinline u32 kp_counter_examine(const struct kp_counter *counter, const struct perf_event *event,
				bool ends_stretch)
{
	struct kp_counter_cpu *state = this_cpu_ptr(counter->cpus);
	const enum kinperf_claim claim = counter->key.claim;
	const u32 outage = kp_counter_outage(counter, smp_processor_id(), event);
	u32 cause = outage;

	if (!outage) {
		state->last_stamp = kp_counter_stamp(event);
		if (!ends_stretch || state->last_cause || claim == KINPERF_CLAIM_PINNED)
			return 0;
		cause = cause_of_displacement(counter, smp_processor_id());
		state->last_cause = cause;
	}
	if (claim == KINPERF_CLAIM_TURNS && outage == KINPERF_CAUSE_TURNS)
		call_dealer();
	if (claim == KINPERF_CLAIM_FLEXIBLE && event)
		note_flexible_loss(state, cause);
	return cause == KINPERF_CAUSE_EVICTED ? cause : outage;
}
