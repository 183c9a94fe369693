/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_COUNTER_H
#define KP_COUNTER_H

#include <linux/irq_work.h>
#include <linux/perf_event.h>

#include <kinperf.h>

/* Among a key's flags: its period may be changed, so no other family shares it. */
#define KP_COUNTER_PRIVATE BIT(15)

/* Families whose events have equal keys share a counter. There is no padding. */
struct kp_counter_key {
	u32 type;
	u16 flags; /* KINPERF_EVENT_* */
	u16 claim; /* enum kinperf_claim; software counters are all pinned */
	u64 config[3];
	u64 period;
};

struct kp_counter_cpu {
	struct perf_event __rcu *event;
	u32 absence; /* the KINPERF_CAUSE_ for a NULL event */
	bool is_evicted; /* for good, though perf might run it again */

	/* These belong to this CPU, with interrupts off. */
	u32 cause; /* why delta is void, or 0 */
	u32 last_cause; /* why the last reading was void, or 0 */
	u64 epoch;
	u64 last_stamp; /* also spoilt from outside, while the event is disabled */
	u64 last_value;
	u64 delta;

	/* Only for hardware, under kp_seats_lock. */
	const struct kp_counter *counter;
	struct perf_event *twin; /* of a sampler's two events, the one that is not in use */
	struct perf_event *seated; /* the event that kinperf has enabled, or NULL */
	struct list_head seat_link;
};

struct kp_counter {
	struct kp_counter_cpu __percpu *cpus;
	struct kp_counter_key key;
	perf_overflow_handler_t overflow;
	struct list_head link;
	unsigned int users;
	kuid_t maker; /* the ordinary user whose share it is in, or INVALID_UID */
	unsigned int nr_awake; /* families that want its overflows; under kp_seats_lock */
	u32 id;
	u64 census; /* the last count of holders that met it */
};

/* What kinperf has on one CPU's PMU. */
struct kp_pmu {
	unsigned int cpu;
	struct list_head seats; /* oldest first */
	unsigned int nr_seats[KINPERF_CLAIM_TURNS + 1]; /* by claim */
	bool is_crowded; /* a steady counter is out, while some that take turns have seats */
	bool is_in_trial; /* kinperf may have enabled more than fits */
	bool is_dealer_due;
	struct irq_work call_dealer;
};

/* Why CREATE got no counter. */
struct kp_counter_refusal {
	struct kinperf_refusal refusal;
	enum kinperf_reason reason;
	u32 pmu_errno;
};

DECLARE_PER_CPU(struct kp_pmu, kp_pmus);

u32 kp_counter_outage(const struct kp_counter *counter, unsigned int cpu,
		      const struct perf_event *event);
u32 kp_counter_examine(const struct kp_counter *counter, const struct perf_event *event,
		       bool ends_stretch);

static inline bool kp_is_hardware(u32 type)
{
	return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT &&
	       type != KINPERF_TYPE_RESOURCE;
}

/* No event has it, so a counter with it is examined at its next reading. */
#define KP_NO_STAMP U64_MAX

/* For an active event. It changes whenever perf has had the event off the PMU. */
static inline u64 kp_counter_stamp(const struct perf_event *event)
{
	return event->total_time_enabled - event->total_time_running;
}

/* What a reading is for. */
#define KP_READ_ENDS_STRETCH BIT(0) /* members have run since the last one */
#define KP_READ_SAMPLER BIT(1) /* it matters only whether it ran */

/*
 * Take this CPU's delta since the last reading. It holds only if the counter ran all the while.
 * Families that share a counter read it once between them, since they pass the same @epoch.
 */
static __always_inline const struct kp_counter_cpu *kp_counter_advance(
	const struct kp_counter *counter, u64 epoch, unsigned int purpose)
{
	struct kp_counter_cpu *state = this_cpu_ptr(counter->cpus);
	struct perf_event *event;
	u32 cause = 0;

	if (state->epoch == epoch)
		return state;
	state->epoch = epoch;

	event = rcu_dereference_sched(state->event);
	if (unlikely(!event || event->state != PERF_EVENT_STATE_ACTIVE ||
		     kp_counter_stamp(event) != state->last_stamp))
		cause = kp_counter_examine(counter, event, purpose & KP_READ_ENDS_STRETCH);
	if (likely(!cause) && !(purpose & KP_READ_SAMPLER)) {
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
