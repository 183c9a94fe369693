// SPDX-License-Identifier: GPL-2.0
/* What each user holds against the limits on families and locked memory. Process context only. */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "base/limit.h"
#include "state/charge.h"

struct holdings {
	unsigned int nr_families;
	u64 locked_bytes;
};

struct kp_user {
	struct list_head link;
	kuid_t uid;
	unsigned int nr_charges;
	unsigned int nr_overlaps;
	struct holdings all; /* limited, so that closing faster than teardown gains nothing */
	struct holdings open; /* reported, since CREATE waits for the rest rather than refuse */
};

static DEFINE_SPINLOCK(users_lock);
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

static u64 locked_limit(u64 allowance)
{
	const u64 most = (u64)kp_limit(KINPERF_LIMIT_USER_LOCKED_KB) * SZ_1K;

	return min(most, min_t(u64, most, rlimit(RLIMIT_MEMLOCK)) + allowance);
}

static u64 lockable_bytes(const struct holdings *holdings, u64 limit)
{
	return limit - min(limit, holdings->locked_bytes);
}

void kp_describe_allowance(struct kinperf_info *info)
{
	const bool unlimited = capable(CAP_IPC_LOCK);
	const struct kp_user *user;
	struct holdings open;

	for (unsigned int i = 0; i < KINPERF_LIMIT_SLOTS; i++)
		info->limits[i] = kp_limit(i);
	if (unlimited)
		info->rights |= KINPERF_RIGHT_LOCK_MEMORY;

	spin_lock(&users_lock);
	user = find_caller();
	open = user ? user->open : (struct holdings){};
	spin_unlock(&users_lock);
	info->nr_families = open.nr_families;
	info->lockable = unlimited ? U64_MAX : lockable_bytes(&open, locked_limit(0));
}

/* Whether the caller's user is still charged for any. */
bool kp_caller_has_closed_families(void)
{
	const struct kp_user *user;
	bool has_closed;

	spin_lock(&users_lock);
	user = find_caller();
	has_closed = user && user->all.nr_families > user->open.nr_families;
	spin_unlock(&users_lock);
	return has_closed;
}

static void add_holding(struct holdings *holdings, const struct kp_charge *charge)
{
	holdings->nr_families += charge->is_family;
	holdings->locked_bytes += charge->locked_bytes;
}

static void remove_holding(struct holdings *holdings, const struct kp_charge *charge)
{
	holdings->nr_families -= charge->is_family;
	holdings->locked_bytes -= charge->locked_bytes;
}

/* What the holdings must stay within. */
struct ceilings {
	unsigned int nr_families;
	u64 locked_bytes;
};

static int charge_user(struct kp_charge *charge, struct kp_user *user, struct ceilings ceilings,
		       struct kinperf_refusal *refusal)
{
	if (user->all.nr_families >= ceilings.nr_families)
		return kp_refuse(refusal, KINPERF_LIMIT_USER_FAMILIES);
	/* The caller's own limit may be the lower one. */
	if (charge->locked_bytes > lockable_bytes(&user->all, ceilings.locked_bytes))
		return kp_refuse_at(refusal, KINPERF_LIMIT_USER_LOCKED_KB,
				    ceilings.locked_bytes / SZ_1K);
	if (!user->nr_charges++)
		list_add(&user->link, &users);
	add_holding(&user->all, charge);
	add_holding(&user->open, charge);
	charge->user = user;
	charge->uid = user->uid;
	return 0;
}

static int charge_caller(struct kp_charge *charge, u64 ring_bytes, struct ceilings ceilings,
			 struct kinperf_refusal *refusal)
{
	struct kp_user *newcomer = kzalloc(sizeof(*newcomer), GFP_KERNEL_ACCOUNT);
	int err;

	if (!newcomer)
		return -ENOMEM;
	newcomer->uid = caller_uid();
	charge->locked_bytes = ring_bytes && !capable(CAP_IPC_LOCK) ? ring_bytes : 0;

	spin_lock(&users_lock);
	err = charge_user(charge, find_caller() ?: newcomer, ceilings, refusal);
	spin_unlock(&users_lock);
	if (charge->user != newcomer)
		kfree(newcomer);
	return err;
}

int kp_charge_family(struct kp_charge *charge, u64 ring_bytes, bool privileged, bool is_limited,
		     struct kinperf_refusal *refusal)
{
	const struct ceilings ceilings = {
		.nr_families = is_limited ? kp_limit(KINPERF_LIMIT_USER_FAMILIES) : UINT_MAX,
		.locked_bytes = locked_limit(0),
	};
	int err;

	charge->is_family = true;
	err = charge_caller(charge, ring_bytes, ceilings, refusal);
	if (!err)
		charge->nr_overlaps = privileged ? &charge->nr_own_overlaps :
						   &charge->user->nr_overlaps;
	return err;
}

/* For a ring of the backend, which gets what perf allows by default beyond RLIMIT_MEMLOCK. */
int kp_charge_ring(struct kp_charge *charge, u64 bytes)
{
	const u64 allowance = (u64)(SZ_512K + PAGE_SIZE) * num_online_cpus();
	struct kinperf_refusal refusal;

	return charge_caller(charge, bytes, (struct ceilings){ UINT_MAX, locked_limit(allowance) },
			     &refusal);
}

/* From now on INFO leaves the family out. */
void kp_charge_close(struct kp_charge *charge)
{
	if (!charge->user || charge->is_closed)
		return;
	charge->is_closed = true;
	spin_lock(&users_lock);
	remove_holding(&charge->user->open, charge);
	spin_unlock(&users_lock);
}

void kp_uncharge(struct kp_charge *charge)
{
	struct kp_user *user = charge->user;

	if (!user)
		return;
	kp_charge_close(charge);
	spin_lock(&users_lock);
	remove_holding(&user->all, charge);
	if (!--user->nr_charges) {
		list_del(&user->link);
		kfree(user);
	}
	spin_unlock(&users_lock);
}
