// SPDX-License-Identifier: GPL-2.0
/*
 * Holders: the families that have hardware counters, for HOLDERS and for the rule that keeps a user
 * from taking them all. Process context only.
 */
#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "setup/holders.h"
#include "state/counter.h"
#include "state/family.h"

DEFINE_MUTEX(kp_holders_lock);
static LIST_HEAD(holders);
static u64 last_census;

/* It may have been added before. */
void kp_holders_add(struct kp_family *family)
{
	mutex_lock(&kp_holders_lock);
	list_move_tail(&family->holders_link, &holders);
	mutex_unlock(&kp_holders_lock);
}

/* It need not have been added. */
void kp_holders_remove(struct kp_family *family)
{
	mutex_lock(&kp_holders_lock);
	list_del_init(&family->holders_link);
	mutex_unlock(&kp_holders_lock);
}

static bool is_new_in_census(struct kp_counter *counter)
{
	if (!counter || !kp_is_hardware(counter->key.type) ||
	    counter->key.claim == KINPERF_CLAIM_TURNS || counter->census == last_census)
		return false;
	counter->census = last_census;
	return true;
}

/* The steady counters of @family that this census has not met yet. */
static unsigned int count_held(const struct kp_family *family)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < family->nr_sources; i++) {
		count += is_new_in_census(family->sources[i].counter);
		count += is_new_in_census(family->sources[i].sampler);
	}
	return count;
}

/* Whether the user of @asking has several steady counters, and more than all others together. */
bool kp_holds_most(const struct kp_family *asking)
{
	const struct kp_family *family;
	unsigned int own = 0, others = 0;

	mutex_lock(&kp_holders_lock);
	last_census++;
	list_for_each_entry(family, &holders, holders_link) {
		if (!family->privileged && uid_eq(family->charge.uid, asking->charge.uid))
			own += count_held(family);
	}
	list_for_each_entry(family, &holders, holders_link)
		others += count_held(family);
	mutex_unlock(&kp_holders_lock);
	return own > max(others, 1U);
}

struct listing {
	struct kinperf_holder *entries;
	unsigned int room, count;
	bool is_privileged;
};

static void list_counter(struct listing *listing, const struct kp_family *family,
			 const struct kp_counter *counter)
{
	struct kinperf_holder *entry;

	if (!counter || !kp_is_hardware(counter->key.type) || listing->count++ >= listing->room)
		return;
	entry = &listing->entries[listing->count - 1];
	*entry = (struct kinperf_holder){
		.size = sizeof(*entry),
		.counter = counter->id,
		.claim = counter->key.claim,
	};
	if (!listing->is_privileged &&
	    (family->privileged || !uid_eq(family->creator->uid, current_uid()))) {
		entry->flags = KINPERF_HOLDER_HIDDEN;
		return;
	}
	entry->uid = from_kuid_munged(current_user_ns(), family->creator->uid);
	entry->pid = pid_vnr(family->creator_pid);
	entry->type = counter->key.type;
	entry->event_flags = counter->key.flags & ~KP_COUNTER_PRIVATE;
	memcpy(entry->config, counter->key.config, sizeof(entry->config));
	entry->sample_period = counter->key.period;
}

int kp_list_holders(struct kinperf_holders *request)
{
	struct listing listing = {
		.room = min_t(u32, request->buffer_size / sizeof(*listing.entries),
			      KINPERF_MAX_HOLDERS),
		.is_privileged = perfmon_capable(),
	};
	const struct kp_family *family;
	int err = 0;

	listing.entries = kvcalloc(listing.room, sizeof(*listing.entries), GFP_KERNEL_ACCOUNT);
	if (!listing.entries)
		return -ENOMEM;
	mutex_lock(&kp_holders_lock);
	list_for_each_entry(family, &holders, holders_link) {
		for (unsigned int i = 0; i < family->nr_sources; i++) {
			list_counter(&listing, family, family->sources[i].counter);
			list_counter(&listing, family, family->sources[i].sampler);
		}
		cond_resched();
	}
	mutex_unlock(&kp_holders_lock);

	request->nr_holders = listing.count;
	request->stride = sizeof(*listing.entries);
	if (copy_to_user(u64_to_user_ptr(request->buffer), listing.entries,
			 min(listing.count, listing.room) * sizeof(*listing.entries)))
		err = -EFAULT;
	kvfree(listing.entries);
	return err;
}
