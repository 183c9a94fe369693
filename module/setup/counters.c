// SPDX-License-Identifier: GPL-2.0
/*
 * Counters: a pinned perf event on each CPU, which runs freely and is shared by all families that
 * want it. This file creates, repairs and releases them, in workers. Folds read them through
 * state/counter.h.
 */
#include <linux/slab.h>

#include "base/limit.h"
#include "probes/refresh.h"
#include "setup/counters.h"

/* Outside the CPU hotplug lock, which perf takes to create and release an event. */
static DEFINE_MUTEX(counters_lock);
static LIST_HEAD(counters);
static unsigned int nr_counters;
static bool is_suspended;

static struct perf_event *event_on(const struct kp_counter *counter, unsigned int cpu)
{
	return rcu_dereference_protected(per_cpu_ptr(counter->cpus, cpu)->event,
					 lockdep_is_held(&counters_lock));
}

struct outage_query {
	const struct kp_counter_cpu *state;
	const struct perf_event *event;
	u32 outage;
};

static void query_outage(void *argument)
{
	struct outage_query *query = argument;

	query->outage = kp_counter_outage(query->state, query->event);
}

static u32 outage_on(const struct kp_counter *counter, unsigned int cpu)
{
	struct outage_query query = { per_cpu_ptr(counter->cpus, cpu), event_on(counter, cpu) };

	query_outage(&query);
	/*
	 * perf takes a CPU's events off and puts them back to make room for a new one. It has
	 * interrupts off meanwhile, so that CPU's own answer is the true one, if it is online.
	 */
	if (query.event && query.outage == KINPERF_CAUSE_HOTPLUG)
		smp_call_function_single(cpu, query_outage, &query, true);
	return query.outage;
}

/* A PMU may lose its registers in a suspend, while perf still calls its events active. */
static bool must_rest(const struct kp_counter *counter)
{
	return is_suspended && counter->key.type != PERF_TYPE_SOFTWARE &&
	       counter->key.type != PERF_TYPE_TRACEPOINT;
}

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
		.freq = !!(key->flags & KINPERF_EVENT_FREQUENCY),
		.exclude_user = !!(key->flags & KINPERF_EVENT_EXCLUDE_USER),
		.exclude_kernel = !!(key->flags & KINPERF_EVENT_EXCLUDE_KERNEL),
		.exclude_guest = 1,
		.pinned = 1,
	};
	struct perf_event *event;

	attr.exclude_hv = attr.exclude_user || attr.exclude_kernel;
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, counter->overflow, counter);
	if (event != ERR_PTR(-EINVAL) && event != ERR_PTR(-EOPNOTSUPP))
		return event;

	/* Some PMUs, such as msr, refuse every filter. */
	attr.exclude_guest = 0;
	return perf_event_create_kernel_counter(&attr, cpu, NULL, counter->overflow, counter);
}

/*
 * The kprobe and uprobe PMUs would plant a probe at the name in config1 or the address in config2.
 * Their types are not exported, but they alone cannot do without both of those.
 */
static struct perf_event *create_event(struct kp_counter *counter, unsigned int cpu)
{
	if (counter->key.type >= PERF_TYPE_MAX &&
	    (counter->key.config[1] || counter->key.config[2])) {
		struct kp_counter_key bare = counter->key;
		struct perf_event *trial;

		bare.config[1] = 0;
		bare.config[2] = 0;
		trial = create_by_key(counter, &bare, cpu);
		if (IS_ERR(trial))
			return trial;
		perf_event_release_kernel(trial);
	}
	return create_by_key(counter, &counter->key, cpu);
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
	/* Creation succeeds even when a pinned event does not fit. */
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR ? -ENOSPC : 0;
}

/* -ENODEV: the CPU is coming or going. kp_counters_repair() follows that. */
static int start_on(struct kp_counter *counter, unsigned int cpu)
{
	struct kp_counter_cpu *state = per_cpu_ptr(counter->cpus, cpu);
	struct perf_event *event = create_event(counter, cpu);
	int err;

	if (IS_ERR(event)) {
		err = abi_errno(PTR_ERR(event), cpu);
		if (err == -ENOENT)
			WRITE_ONCE(state->absence, KINPERF_CAUSE_ABSENT);
		return err;
	}
	err = check_event(event, cpu);
	if (err)
		perf_event_release_kernel(event);
	else
		rcu_assign_pointer(state->event, event);
	return err;
}

static void stop_on(struct kp_counter *counter, unsigned int cpu, u32 cause)
{
	struct kp_counter_cpu *state = per_cpu_ptr(counter->cpus, cpu);
	struct perf_event *event = event_on(counter, cpu);

	WRITE_ONCE(state->absence, cause);
	rcu_assign_pointer(state->event, NULL);
	/* Also voids the last reading, so that no delta spans this event and its successor. */
	kp_cpu_refresh(cpu);
	perf_event_release_kernel(event);
}

/* No family has it and it is on no list, so nothing else reads it. */
static void destroy_counter(struct kp_counter *counter)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct perf_event *event =
			rcu_dereference_protected(per_cpu_ptr(counter->cpus, cpu)->event, true);

		if (event)
			perf_event_release_kernel(event);
	}
	free_percpu(counter->cpus);
	kfree(counter);
}

static int start_everywhere(struct kp_counter *counter, struct kinperf_refusal *refusal)
{
	bool exists = false;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu_ptr(counter->cpus, cpu)->absence = KINPERF_CAUSE_HOTPLUG;

	for_each_online_cpu(cpu) {
		const int err = start_on(counter, cpu);

		if (err == -ENOSPC)
			refusal->cpu = cpu;
		if (err && err != -ENOENT && err != -ENODEV)
			return err;
		exists |= !err;
	}
	return exists ? 0 : -ENOENT;
}

static void repair_on(struct kp_counter *counter, unsigned int cpu)
{
	struct kp_counter_cpu *state = per_cpu_ptr(counter->cpus, cpu);
	const u32 outage = outage_on(counter, cpu);
	int err;

	if (event_on(counter, cpu) && (outage || must_rest(counter)))
		stop_on(counter, cpu, outage ?: KINPERF_CAUSE_SUSPEND);
	if (event_on(counter, cpu) || must_rest(counter) || !cpu_online(cpu) ||
	    outage & (KINPERF_CAUSES_FAILED | KINPERF_CAUSE_ABSENT))
		return;

	err = start_on(counter, cpu);
	if (!err)
		kp_cpu_refresh(cpu);
	else if (err != -ENOENT && err != -ENODEV)
		WRITE_ONCE(state->absence, KINPERF_CAUSE_NO_COUNTER);
}

static void repair(struct kp_counter *counter)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		repair_on(counter, cpu);
}

static struct kp_counter *create_counter(const struct kp_counter_key *key,
					 perf_overflow_handler_t overflow,
					 struct kinperf_refusal *refusal)
{
	struct kp_counter *counter;
	int err;

	if (nr_counters >= kp_limit(KINPERF_LIMIT_COUNTERS))
		return ERR_PTR(kp_refuse(refusal, KINPERF_LIMIT_COUNTERS));
	counter = kzalloc(sizeof(*counter), GFP_KERNEL);
	if (!counter)
		return ERR_PTR(-ENOMEM);
	counter->cpus = alloc_percpu(struct kp_counter_cpu);
	if (!counter->cpus) {
		kfree(counter);
		return ERR_PTR(-ENOMEM);
	}
	counter->key = *key;
	counter->overflow = overflow;

	err = start_everywhere(counter, refusal);
	if (err) {
		destroy_counter(counter);
		return ERR_PTR(err);
	}
	if (must_rest(counter))
		repair(counter);
	list_add_tail(&counter->link, &counters);
	nr_counters++;
	return counter;
}

static bool has_failed(const struct kp_counter *counter)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (outage_on(counter, cpu) & KINPERF_CAUSES_FAILED)
			return true;
	}
	return false;
}

static struct kp_counter *find_counter(const struct kp_counter_key *key)
{
	struct kp_counter *counter;

	/* perf keeps changing the period of one that samples by frequency. */
	if (key->flags & KINPERF_EVENT_FREQUENCY)
		return NULL;
	list_for_each_entry(counter, &counters, link) {
		if (!memcmp(&counter->key, key, sizeof(*key)) && !has_failed(counter))
			return counter;
	}
	return NULL;
}

/* @overflow is given exactly if @key has a period. The caller must hold the probes. */
int kp_counter_get(struct kp_counter **result, const struct kp_counter_key *key,
		   perf_overflow_handler_t overflow, struct kinperf_refusal *refusal)
{
	struct kp_counter *counter;

	mutex_lock(&counters_lock);
	counter = find_counter(key) ?: create_counter(key, overflow, refusal);
	if (!IS_ERR(counter)) {
		counter->users++;
		*result = counter;
	}
	mutex_unlock(&counters_lock);
	return PTR_ERR_OR_ZERO(counter);
}

void kp_counter_put(struct kp_counter *counter)
{
	bool is_last;

	if (!counter)
		return;
	mutex_lock(&counters_lock);
	is_last = !--counter->users;
	if (is_last) {
		list_del(&counter->link);
		nr_counters--;
	}
	mutex_unlock(&counters_lock);
	/* Outside the lock, since perf may wait for a grace period on each CPU's event. */
	if (is_last)
		destroy_counter(counter);
}

/* Give each online CPU a running event again: perf leaves them off for good after an offline. */
void kp_counters_repair(void)
{
	struct kp_counter *counter;

	mutex_lock(&counters_lock);
	list_for_each_entry(counter, &counters, link)
		repair(counter);
	mutex_unlock(&counters_lock);
}

/* Takes effect at the next kp_counters_repair(). */
void kp_counters_set_suspended(bool suspended)
{
	mutex_lock(&counters_lock);
	is_suspended = suspended;
	mutex_unlock(&counters_lock);
}
