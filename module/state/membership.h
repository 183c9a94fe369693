/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_MEMBERSHIP_H
#define KP_MEMBERSHIP_H

#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/rcupdate.h>

#include <kinperf.h>

struct kp_family;

/*
 * Serialises adoptions, dismissals and changes of cgroup targets. Outside bucket locks, inside
 * exec_update_lock. Every user's ATTACH needs it, so its holder waits neither for memory nor for RCU.
 */
extern struct mutex kp_membership_lock;

enum kp_heir {
	KP_HEIR_PROCESS, /* the families that a new process joins */
	KP_HEIR_THREAD, /* those that a new thread joins */
	KP_HEIR_PRIVILEGED, /* those that keep a member that gains privilege */
	KP_HEIR_MOVED, /* those that keep it whatever its cgroup */
	KP_NR_HEIRS,
};

/*
 * The families that a member belongs to. Members of the same families point to the same one, so a
 * switch compares two pointers. Read under RCU or with interrupts off.
 */
struct kp_membership {
	/* Made in advance, so that probes have them at once and for sure. NULL for no family. */
	struct kp_membership __rcu *heirs[KP_NR_HEIRS];
	/* The union of the families' own, perhaps with those of some that have closed. */
	u32 records;
	bool has_accounts;
	bool has_unprivileged;

	/* Under kp_membership_lock. */
	bool is_retired;
	struct kp_membership *replacement;

	/* Under the lock of the index. */
	struct kp_family *maker; /* whose overlaps it counts among, or NULL */
	u64 key; /* the sum of its families' tags, so their order does not matter */
	struct rb_node by_key;
	struct hlist_node link;

	unsigned int nr_entries;
	struct kp_family __rcu *entries[]; /* NULL where a family has closed */
};

/* What a CPU has while it counts the end of an exit. No member has it. */
extern struct kp_membership kp_no_families;

static inline struct kp_family *kp_next_family(const struct kp_membership *membership,
					       unsigned long *nr_left)
{
	while (*nr_left) {
		struct kp_family *family = rcu_dereference_check(
			membership->entries[--*nr_left],
			rcu_read_lock_any_held() || lockdep_is_held(&kp_membership_lock));

		if (likely(family))
			return family;
	}
	return NULL;
}

#define kp_for_each_family(family, membership)                 \
	for (unsigned long nr_left = (membership)->nr_entries; \
	     ((family) = kp_next_family(membership, &nr_left));)

/* Most members have one family, and a birth or an exit is cheaper without a loop. Otherwise NULL. */
static __always_inline struct kp_family *kp_only_family(const struct kp_membership *membership)
{
	if (unlikely(membership->nr_entries != 1))
		return NULL;
	return rcu_dereference_sched(membership->entries[0]);
}

static inline struct kp_membership *kp_heir(const struct kp_membership *membership,
					    enum kp_heir heir)
{
	return rcu_dereference_sched(membership->heirs[heir]);
}

static inline bool kp_membership_has(const struct kp_membership *membership,
				     const struct kp_family *family)
{
	for (unsigned int i = 0; membership && i < membership->nr_entries; i++) {
		if (rcu_access_pointer(membership->entries[i]) == family)
			return true;
	}
	return false;
}

bool kp_membership_includes(const struct kp_membership *whole, const struct kp_membership *part);
struct kp_membership *kp_membership_with(const struct kp_membership *base, struct kp_family *family,
					 struct kinperf_refusal *refusal);
struct kp_membership *kp_membership_with_in_probe(const struct kp_membership *base,
						  struct kp_family *family);
int kp_memberships_start_pool(void);
void kp_memberships_stop_pool(void);
bool kp_memberships_drop_dismissed(struct hlist_head *retired);
void kp_memberships_free(struct hlist_head *retired);
bool kp_memberships_exist(void);

#endif /* KP_MEMBERSHIP_H */
