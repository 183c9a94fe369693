// SPDX-License-Identifier: GPL-2.0
/*
 * The module's parameters, and what each user holds against them. kp_limit() may be called from
 * anywhere, the rest from process context.
 */
#include <linux/cred.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "limit.h"

struct limit {
	unsigned int value, lowest, highest;
};

static struct limit limits[KINPERF_LIMIT_SLOTS] = {
	[KINPERF_LIMIT_USER_FAMILIES] = { 256, 0, UINT_MAX },
	[KINPERF_LIMIT_USER_LOCKED_KB] = { SZ_1M, 0, UINT_MAX },
	/* A slot must fit in one per-CPU allocation. */
	[KINPERF_LIMIT_FAMILY_EVENTS] = { 512, 1, 640 },
	[KINPERF_LIMIT_TASK_FAMILIES] = { 32, 1, KP_MAX_TASK_FAMILIES },
	[KINPERF_LIMIT_COUNTERS] = { 1024, 0, UINT_MAX },
	[KINPERF_LIMIT_SAMPLE_RATE] = { 100000, 1, 10000000 },
	[KINPERF_LIMIT_PUBLISH_US] = { 100, 20, 60 * USEC_PER_SEC },
	[KINPERF_LIMIT_MEMBERS] = { PID_MAX_LIMIT, 0, INT_MAX },
	[KINPERF_LIMIT_FAMILY_OVERLAPS] = { 1024, 1, 65536 },
	[KINPERF_LIMIT_SAMPLED_EVENTS] = { 16, 0, 64 },
};

static int set_limit(const char *text, const struct kernel_param *parameter)
{
	const struct limit *limit = container_of(parameter->arg, struct limit, value);

	return param_set_uint_minmax(text, parameter, limit->lowest, limit->highest);
}

static const struct kernel_param_ops limit_operations = {
	.set = set_limit,
	.get = param_get_uint,
};

#define LIMIT_PARAMETER(name, limit, description)                             \
	module_param_cb(name, &limit_operations, &limits[limit].value, 0644); \
	MODULE_PARM_DESC(name, description)

LIMIT_PARAMETER(max_user_families, KINPERF_LIMIT_USER_FAMILIES, "Open families a user");
LIMIT_PARAMETER(max_user_locked_kb, KINPERF_LIMIT_USER_LOCKED_KB, "KiB of rings a user");
LIMIT_PARAMETER(max_family_events, KINPERF_LIMIT_FAMILY_EVENTS, "Events a family (up to 640)");
LIMIT_PARAMETER(max_task_families, KINPERF_LIMIT_TASK_FAMILIES, "Families a task (up to 64)");
LIMIT_PARAMETER(max_counters, KINPERF_LIMIT_COUNTERS, "Counters in all");
LIMIT_PARAMETER(max_sample_rate, KINPERF_LIMIT_SAMPLE_RATE, "Samples a second, an event and CPU");
LIMIT_PARAMETER(min_publish_us, KINPERF_LIMIT_PUBLISH_US, "Shortest publish interval (from 20)");
LIMIT_PARAMETER(max_members, KINPERF_LIMIT_MEMBERS, "Members in all");
LIMIT_PARAMETER(max_family_overlaps, KINPERF_LIMIT_FAMILY_OVERLAPS,
		"Combinations of families that one family may make");
LIMIT_PARAMETER(max_sampled_events, KINPERF_LIMIT_SAMPLED_EVENTS,
		"Sampled events a family (up to 64)");

unsigned int kp_limit(enum kinperf_limit limit)
{
	return READ_ONCE(limits[limit].value);
}

int kp_refuse(struct kinperf_refusal *refusal, enum kinperf_limit limit)
{
	refusal->limit = limit;
	refusal->value = kp_limit(limit);
	return -EDQUOT;
}

struct kp_user {
	struct list_head link;
	kuid_t uid;
	unsigned int nr_families;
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

void kp_limits_describe(struct kinperf_info *info)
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
