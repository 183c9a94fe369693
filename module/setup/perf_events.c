// SPDX-License-Identifier: GPL-2.0
/*
 * The perf events behind a counter: asks perf for them, and translates its refusals. Those of
 * hardware start disabled, until they get a seat. Only workers call it, so the rights of whoever
 * asked play no part.
 */
#include "setup/perf_events.h"

static struct perf_event *create_by_key(struct kp_counter *counter,
					const struct kp_counter_key *key, unsigned int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = key->type,
		.config = key->config[0],
		.config1 = key->config[1],
		.config2 = key->config[2],
		.sample_period = key->period,
		.sample_type = key->period ? PERF_SAMPLE_PERIOD : 0,
		.freq = key->period && key->flags & KINPERF_EVENT_FREQUENCY,
		.exclude_user = !!(key->flags & KINPERF_EVENT_EXCLUDE_USER),
		.exclude_kernel = !!(key->flags & KINPERF_EVENT_EXCLUDE_KERNEL),
		.exclude_guest = !(key->flags & KINPERF_EVENT_WITH_GUEST),
		.exclude_host = !!(key->flags & KINPERF_EVENT_EXCLUDE_HOST),
		.pinned = key->claim == KINPERF_CLAIM_PINNED,
		.disabled = kp_is_hardware(key->type),
	};
	const perf_overflow_handler_t overflow = key->period ? counter->overflow : NULL;
	struct perf_event *event;

	attr.exclude_hv = attr.exclude_user || attr.exclude_kernel;
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, overflow, counter);
	if (!attr.exclude_guest || (event != ERR_PTR(-EINVAL) && event != ERR_PTR(-EOPNOTSUPP)))
		return event;

	/* Some PMUs, such as msr, refuse every filter. */
	attr.exclude_guest = 0;
	return perf_event_create_kernel_counter(&attr, cpu, NULL, overflow, counter);
}

/*
 * The kprobe and uprobe PMUs would plant a probe at the name in config1 or the address in config2.
 * Their types are not exported, but they alone cannot do without both of those.
 */
static struct perf_event *create_harmless(struct kp_counter *counter,
					  const struct kp_counter_key *key, unsigned int cpu)
{
	if (key->type >= PERF_TYPE_MAX && (key->config[1] || key->config[2])) {
		struct kp_counter_key bare = *key;
		struct perf_event *trial;

		bare.config[1] = 0;
		bare.config[2] = 0;
		trial = create_by_key(counter, &bare, cpu);
		if (IS_ERR(trial))
			return trial;
		perf_event_release_kernel(trial);
	}
	return create_by_key(counter, key, cpu);
}

/* Drivers differ in how they say no. The ABI has one errno for each meaning. */
static int abi_errno(long err, unsigned int cpu)
{
	switch (err) {
	case -ENOMEM:
	case -EOPNOTSUPP:
		return err;
	case -EACCES:
	case -EPERM:
		return -EPERM;
	case -EBUSY:
	case -ENOSPC:
		return -ENOSPC;
	case -ENODEV:
		return -ENODEV;
	default:
		return cpu_active(cpu) ? -ENOENT : -ENODEV;
	}
}

static int check_event(const struct perf_event *event, unsigned int cpu)
{
	if (event->cpu != cpu || event->pmu->task_ctx_nr == perf_invalid_context ||
	    event->pmu->setup_aux)
		return -EOPNOTSUPP;
	/* Only perf's system call refuses this. */
	if (event->attr.sample_period && event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT)
		return -EOPNOTSUPP;
	/* Creation succeeds even when a pinned event does not fit. */
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR ? -ENOSPC : 0;
}

static int create_event(struct perf_event **result, struct kp_counter *counter,
			const struct kp_counter_key *key, unsigned int cpu,
			struct kp_counter_refusal *refusal)
{
	struct perf_event *event = create_harmless(counter, key, cpu);
	int err;

	if (IS_ERR(event)) {
		/* A CPU of the kind that has the event says more than one of another kind. */
		if (!refusal->pmu_errno || event != ERR_PTR(-ENOENT))
			refusal->pmu_errno = -PTR_ERR(event);
		return abi_errno(PTR_ERR(event), cpu);
	}
	err = check_event(event, cpu);
	if (err)
		perf_event_release_kernel(event);
	else
		*result = event;
	return err;
}

/* -ENOENT: that CPU has no such event. -ENODEV: it is coming or going. */
int kp_perf_events_create(struct kp_perf_events *events, struct kp_counter *counter,
			  unsigned int cpu, struct kp_counter_refusal *refusal)
{
	struct kp_counter_key counting = counter->key;
	int err;

	*events = (struct kp_perf_events){};
	if (!counter->key.period || !kp_is_hardware(counter->key.type))
		return create_event(&events->main, counter, &counter->key, cpu, refusal);

	counting.period = 0;
	err = create_event(&events->twin, counter, &counting, cpu, refusal);
	if (err)
		return err;
	err = create_event(&events->main, counter, &counter->key, cpu, refusal);
	if (err)
		perf_event_release_kernel(events->twin);
	if (err != -ENOENT && err != -EOPNOTSUPP)
		return err;
	refusal->reason = KINPERF_REASON_SAMPLING;
	return -EOPNOTSUPP;
}

void kp_perf_events_release(const struct kp_perf_events *events)
{
	if (events->main)
		perf_event_release_kernel(events->main);
	if (events->twin)
		perf_event_release_kernel(events->twin);
}
