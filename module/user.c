// SPDX-License-Identifier: GPL-2.0
/* What each user holds against the limits on families and locked memory. Process context only. */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "limit.h"
#include "user.h"

struct kp_user {
	struct list_head link;
	kuid_t uid;
	unsigned int nr_families;
	unsigned int nr_overlaps;
	u64 locked_bytes;
};

static DEFINE_MUTEX(users_lock);
static LIST_HEAD(users);

/* All the ids in a user namespace are charged to whoever made the outermost one. */
static kuid_t caller_uid(void)
{
	const struct user_namespace *ns = current_user_ns();
	kuid_t uid = current_euid();

	for (; ns->parent; ns = ns->parent)
		uid = ns->owner;
	return uid;
}

static struct kp_user *find_caller(void)
{
	const kuid_t uid = caller_uid();
	struct kp_user *user;

	lockdep_assert_held(&users_lock);
	list_for_each_entry(user, &users, link) {
		if (uid_eq(user->uid, uid))
			return user;
	}
	return NULL;
}

static u64 locked_limit(void)
{
	return min_t(u64, (u64)kp_limit(KINPERF_LIMIT_USER_LOCKED_KB) * SZ_1K,
		     rlimit(RLIMIT_MEMLOCK));
}

static u64 lockable_bytes(const struct kp_user *user)
{
	const u64 limit = locked_limit();

	return limit - min(limit, user ? user->locked_bytes : 0);
}

void kp_describe_allowance(struct kinperf_info *info)
{
	const bool unlimited = capable(CAP_IPC_LOCK);
	const struct kp_user *user;

	for (unsigned int i = 0; i < KINPERF_LIMIT_SLOTS; i++)
		info->limits[i] = kp_limit(i);
	if (unlimited)
		info->rights |= KINPERF_RIGHT_LOCK_MEMORY;

	mutex_lock(&users_lock);
	user = find_caller();
	info->nr_families = user ? user->nr_families : 0;
	info->lockable = unlimited ? U64_MAX : lockable_bytes(user);
	mutex_unlock(&users_lock);
}

static int charge_locked(struct kp_charge *charge, bool privileged, struct kinperf_refusal *refusal)
{
	struct kp_user *user = find_caller();

	if (!privileged && (user ? user->nr_families : 0) >= kp_limit(KINPERF_LIMIT_USER_FAMILIES))
		return kp_refuse(refusal, KINPERF_LIMIT_USER_FAMILIES);
	if (charge->locked_bytes > lockable_bytes(user)) {
		/* The caller's own limit may be the lower one. */
		refusal->limit = KINPERF_LIMIT_USER_LOCKED_KB;
		refusal->value = locked_limit() / SZ_1K;
		return -EDQUOT;
	}
	if (!user) {
		user = kzalloc(sizeof(*user), GFP_KERNEL_ACCOUNT);
		if (!user)
			return -ENOMEM;
		user->uid = caller_uid();
		list_add(&user->link, &users);
	}
	user->nr_families++;
	user->locked_bytes += charge->locked_bytes;
	charge->user = user;
	charge->nr_overlaps = privileged ? &charge->nr_own_overlaps : &user->nr_overlaps;
	return 0;
}

int kp_charge_caller(struct kp_charge *charge, u64 ring_bytes, bool privileged,
		     struct kinperf_refusal *refusal)
{
	int err;

	charge->locked_bytes = ring_bytes && !capable(CAP_IPC_LOCK) ? ring_bytes : 0;
	mutex_lock(&users_lock);
	err = charge_locked(charge, privileged, refusal);
	mutex_unlock(&users_lock);
	return err;
}

void kp_uncharge(struct kp_charge *charge)
{
	struct kp_user *user = charge->user;

	if (!user)
		return;
	mutex_lock(&users_lock);
	user->locked_bytes -= charge->locked_bytes;
	if (!--user->nr_families) {
		list_del(&user->link);
		kfree(user);
	}
	mutex_unlock(&users_lock);
}
