/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_COUNTER_H
#define KP_COUNTER_H

#include <linux/perf_event.h>

#include <kinperf.h>

/* Families whose events have equal keys share a counter. There is no padding. */
struct kp_counter_key {
	u32 type;
	u32 flags; /* KINPERF_EVENT_* */
	u64 config[3];
	u64 period;
};

struct kp_counter_cpu {
	struct perf_event __rcu *event;
	u32 absence; /* the KINPERF_CAUSE_ for a NULL event */

	/* The rest belongs to this CPU, with interrupts off. */
	u32 cause; /* why delta is void, or 0 */
	u32 last_cause; /* why the last reading was void, or 0 */
	u64 epoch;
	u64 last_value;
	u64 delta;
};

struct kp_counter {
	struct kp_counter_cpu __percpu *cpus;
	struct kp_counter_key key;
	perf_overflow_handler_t overflow;
	struct list_head link;
	unsigned int users;
};

/* Why @event does not count, or 0. Only its own CPU sees a state that is not passing. */
static inline u32 kp_counter_outage(const struct kp_counter_cpu *state,
				    const struct perf_event *event)
{
	if (unlikely(!event))
		return READ_ONCE(state->absence);
	if (likely(event->state == PERF_EVENT_STATE_ACTIVE))
		return 0;
	return event->state == PERF_EVENT_STATE_ERROR ? KINPERF_CAUSE_EVICTED :
							KINPERF_CAUSE_HOTPLUG;
}

/*
 * Take this CPU's delta since the last reading. It holds only if the counter ran at both ends.
 * Families that share a counter read it once between them, since they pass the same @epoch.
 */
static inline const struct kp_counter_cpu *kp_counter_advance(const struct kp_counter *counter,
							      u64 epoch)
{
	struct kp_counter_cpu *state = this_cpu_ptr(counter->cpus);
	struct perf_event *event;
	u32 cause;

	if (state->epoch == epoch)
		return state;
	state->epoch = epoch;

	event = rcu_dereference_sched(state->event);
	cause = kp_counter_outage(state, event);
	if (likely(!cause) && !counter->overflow) {
		u64 value;

		event->pmu->read(event);
		value = local64_read(&event->count);
		state->delta = value - state->last_value;
		state->last_value = value;
	}
	state->cause = cause ?: state->last_cause;
	state->last_cause = cause;
	return state;
}

#endif /* KP_COUNTER_H */
