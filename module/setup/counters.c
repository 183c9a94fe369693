// SPDX-License-Identifier: GPL-2.0
/*
 * Counters: a perf event on each CPU, which runs freely and is shared by all families that want it.
 * This file creates, repairs and releases them, in workers. Folds read them through state/counter.h.
 */
#include <linux/slab.h>

#include "base/compat.h"
#include "base/limit.h"
#include "probes/refresh.h"
#include "setup/counters.h"
#include "setup/starts.h"
#include "setup/turns.h"

#define USERS_SHARE_OF_COUNTERS 4 /* a quarter */

/* Outside the CPU hotplug lock, which perf takes to create and release an event. */
static DEFINE_MUTEX(counters_lock);
static LIST_HEAD(counters);
static unsigned int nr_counters;
static u32 last_counter_id;
static bool is_suspended;
static struct cpumask excluded;

/* The cause for which @counter must have no event on @cpu, or 0. */
static u32 ban_on(const struct kp_counter *counter, unsigned int cpu)
{
	if (cpumask_test_cpu(cpu, &excluded))
		return KINPERF_CAUSE_EXCLUDED_CPU;
	/* A PMU may lose its registers in a suspend, while perf still calls its events active. */
	return is_suspended && kp_is_hardware(counter->key.type) ? KINPERF_CAUSE_SUSPEND : 0;
}

static struct kp_counter *alloc_counter(const struct kp_counter_key *key)
{
	struct kp_counter *counter = kzalloc(sizeof(*counter), GFP_KERNEL);
	unsigned int cpu;

	if (!counter)
		return NULL;
	counter->cpus = alloc_percpu(struct kp_counter_cpu);
	if (!counter->cpus) {
		kfree(counter);
		return NULL;
	}
	counter->key = *key;
	for_each_possible_cpu(cpu)
		per_cpu_ptr(counter->cpus, cpu)->absence = ban_on(counter, cpu) ?:
								   KINPERF_CAUSE_HOTPLUG;
	return counter;
}

/* No family has it and it is on no list, so nothing else reads it. */
static void destroy_counter(struct kp_counter *counter)
{
	kp_counter_release_events(counter);
	free_percpu(counter->cpus);
	kfree(counter);
}

static int start_everywhere(struct kp_counter *counter, struct kp_counter_refusal *refusal)
{
	bool exists = false;
	unsigned int cpu;

	refusal->pmu_errno = 0;
	for_each_cpu_andnot(cpu, cpu_online_mask, &excluded) {
		const int err = kp_counter_start_on(counter, cpu, refusal);

		if (err == -ENOSPC)
			refusal->refusal.cpu = cpu;
		if (err && err != -ENOENT && err != -ENODEV)
			return err;
		exists |= !err;
	}
	if (!exists) {
		if (cpumask_subset(cpu_online_mask, &excluded))
			refusal->reason = KINPERF_REASON_EXCLUDED_CPUS;
		return -ENOENT;
	}
	refusal->pmu_errno = 0;
	return 0;
}

/* A flexible counter that is out just now has not failed, unless a member misses it. */
static u32 lasting_outage_on(const struct kp_counter *counter, unsigned int cpu)
{
	const u32 outage = kp_counter_outage_on(counter, cpu);

	if (outage == KINPERF_CAUSE_EVICTED && counter->key.claim == KINPERF_CLAIM_FLEXIBLE &&
	    kp_counter_is_on(counter, cpu) &&
	    !READ_ONCE(per_cpu_ptr(counter->cpus, cpu)->is_evicted))
		return 0;
	return outage;
}

/* Returns whether it has started an event. */
static bool repair_on(struct kp_counter *counter, unsigned int cpu)
{
	struct kp_counter_cpu *state = per_cpu_ptr(counter->cpus, cpu);
	const u32 outage = lasting_outage_on(counter, cpu), ban = ban_on(counter, cpu);
	struct kp_counter_refusal refusal = {};
	int err;

	if (kp_counter_is_on(counter, cpu) && (outage || ban))
		kp_counter_stop_on(counter, cpu, outage ?: ban);
	if (kp_counter_is_on(counter, cpu) ||
	    outage & (KINPERF_CAUSES_FAILED | KINPERF_CAUSE_ABSENT))
		return false;
	if (ban == KINPERF_CAUSE_EXCLUDED_CPU || outage == KINPERF_CAUSE_EXCLUDED_CPU)
		WRITE_ONCE(state->absence, ban ?: cpu_online(cpu) ? outage : KINPERF_CAUSE_HOTPLUG);
	if (ban || !cpu_online(cpu))
		return false;

	err = kp_counter_start_on(counter, cpu, &refusal);
	if (!err)
		kp_cpu_refresh(cpu);
	else if (err != -ENOENT && err != -ENODEV)
		WRITE_ONCE(state->absence, KINPERF_CAUSE_NO_COUNTER);
	return !err;
}

/*
 * Drivers ignore some bits of a config, and a counter that takes turns or has been evicted needs no
 * room on the PMU. So only a share keeps an ordinary user from making all that the machine may have.
 */
static int check_limit(kuid_t maker, struct kinperf_refusal *refusal)
{
	const unsigned int limit = kp_limit(KINPERF_LIMIT_COUNTERS);
	const unsigned int share = DIV_ROUND_UP_ULL(limit, USERS_SHARE_OF_COUNTERS);
	const struct kp_counter *counter;
	unsigned int nr_made = 0;

	if (nr_counters >= limit)
		return kp_refuse(refusal, KINPERF_LIMIT_COUNTERS);
	if (!uid_valid(maker))
		return 0;
	list_for_each_entry(counter, &counters, link)
		nr_made += uid_eq(counter->maker, maker);
	return nr_made < share ? 0 : kp_refuse_at(refusal, KINPERF_LIMIT_COUNTERS, share);
}

static struct kp_counter *create_counter(const struct kp_counter_key *key, kuid_t maker,
					 perf_overflow_handler_t overflow,
					 struct kp_counter_refusal *refusal)
{
	struct kp_counter *counter;
	unsigned int cpu;
	int err;

	err = check_limit(maker, &refusal->refusal);
	if (err)
		return ERR_PTR(err);
	counter = alloc_counter(key);
	if (!counter)
		return ERR_PTR(-ENOMEM);
	counter->overflow = overflow;
	counter->maker = maker;

	err = start_everywhere(counter, refusal);
	if (err) {
		destroy_counter(counter);
		return ERR_PTR(err);
	}
	if (is_suspended) {
		for_each_possible_cpu(cpu)
			repair_on(counter, cpu);
	}
	counter->id = ++last_counter_id;
	list_add_tail(&counter->link, &counters);
	nr_counters++;
	return counter;
}

static bool has_failed(const struct kp_counter *counter)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (kp_counter_outage_on(counter, cpu) & KINPERF_CAUSES_FAILED)
			return true;
	}
	return false;
}

static struct kp_counter *find_counter(const struct kp_counter_key *key)
{
	struct kp_counter *counter;

	/* perf keeps changing the period of one that samples by frequency. */
	if (key->flags & (KINPERF_EVENT_FREQUENCY | KP_COUNTER_PRIVATE))
		return NULL;
	list_for_each_entry(counter, &counters, link) {
		if (!memcmp(&counter->key, key, sizeof(*key)) && !has_failed(counter))
			return counter;
	}
	return NULL;
}

/*
 * @maker is INVALID_UID for a privileged family. @overflow is given exactly if @key has a period.
 * The caller must hold the probes.
 */
int kp_counter_get(struct kp_counter **result, const struct kp_counter_key *key, kuid_t maker,
		   perf_overflow_handler_t overflow, struct kp_counter_refusal *refusal)
{
	struct kp_counter *counter;

	mutex_lock(&counters_lock);
	counter = find_counter(key) ?: create_counter(key, maker, overflow, refusal);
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

/* For a private hardware sampler. @period is a frequency if the sampler has one. */
int kp_counter_set_period(struct kp_counter *sampler, u64 period)
{
	int err;

	if (mutex_lock_killable(&counters_lock))
		return -EINTR;
	err = kp_sampler_set_period(sampler, period);
	if (!err)
		sampler->key.period = period;
	mutex_unlock(&counters_lock);
	return err;
}

/* -ENOENT if no CPU has that event. */
static int try_spare(u64 config, struct kinperf_refusal *refusal)
{
	struct kp_counter *spare = alloc_counter(&(struct kp_counter_key){
		.type = PERF_TYPE_HARDWARE,
		.flags = KINPERF_EVENT_EXCLUDE_KERNEL,
		.claim = KINPERF_CLAIM_FLEXIBLE,
		.config = { config },
	});
	int result = -ENOENT;
	unsigned int cpu;

	if (!spare)
		return -ENOMEM;
	for_each_cpu_andnot(cpu, cpu_online_mask, &excluded) {
		struct kp_counter_refusal ignored = {};
		const int err = kp_counter_start_on(spare, cpu, &ignored);

		if (!err) {
			result = 0;
		} else if (err == -ENOSPC || err == -ENOMEM) {
			refusal->cpu = err == -ENOSPC ? cpu : -1;
			result = err;
			break;
		}
	}
	destroy_counter(spare);
	return result;
}

/*
 * -ENOSPC unless the steady counters leave room for a turn on every CPU. Branch misses need a general
 * counter everywhere. Instructions may have one of their own, so they are only the second choice.
 */
int kp_counters_check_spare(struct kp_counter_refusal *refusal)
{
	int err;

	mutex_lock(&counters_lock);
	err = try_spare(PERF_COUNT_HW_BRANCH_MISSES, &refusal->refusal);
	if (err == -ENOENT)
		err = try_spare(PERF_COUNT_HW_INSTRUCTIONS, &refusal->refusal);
	mutex_unlock(&counters_lock);
	if (err == -ENOSPC)
		refusal->reason = KINPERF_REASON_LAST_COUNTER;
	return err == -ENOENT ? 0 : err;
}

/* Give each online CPU a running event again: perf leaves them off for good after an offline. */
void kp_counters_repair(void)
{
	unsigned int cpu;

	mutex_lock(&counters_lock);
	for_each_possible_cpu(cpu) {
		bool has_new_turn_taker = false;
		struct kp_counter *counter;

		list_for_each_entry(counter, &counters, link) {
			if (repair_on(counter, cpu) && counter->key.claim == KINPERF_CLAIM_TURNS)
				has_new_turn_taker = true;
		}
		if (has_new_turn_taker)
			kp_turns_resume(cpu);
	}
	mutex_unlock(&counters_lock);
}

/* These two take effect at the next kp_counters_repair(). */
void kp_counters_set_suspended(bool suspended)
{
	mutex_lock(&counters_lock);
	is_suspended = suspended;
	mutex_unlock(&counters_lock);
}

void kp_counters_exclude(const struct cpumask *cpus)
{
	mutex_lock(&counters_lock);
	cpumask_copy(&excluded, cpus);
	mutex_unlock(&counters_lock);
}
