// SPDX-License-Identifier: GPL-2.0
/*
 * Memberships: one object for each combination of families that some task has had. They last until
 * one of their families closes, so that births and exits need no reference count. ATTACH makes
 * them, and so do the probes when a task comes into a cgroup. All else is for process context,
 * under kp_membership_lock.
 */
#include <linux/slab.h>

#include "base/compat.h"
#include "base/limit.h"
#include "state/family.h"
#include "state/membership.h"

DEFINE_MUTEX(kp_membership_lock);
struct kp_membership kp_no_families;

/* Covers the index, which is these two, and the charges for overlaps. A leaf. */
static DEFINE_RAW_SPINLOCK(index_lock);
static HLIST_HEAD(memberships);
static struct rb_root memberships_by_key = RB_ROOT;

/* Drafts for probes, with room for as many families as a task can have. kfree() takes them. */
static struct kp_pool draft_pool;

/* Who asks for a membership. */
struct order {
	struct kp_family *maker;
	bool is_from_probe;
};

/* The last answer of kp_membership_with(): the tasks of one ATTACH nearly all ask the same. */
static struct {
	const struct kp_membership *base;
	const struct kp_family *family;
	struct kp_membership *result;
} last_answer;

static int compare_key(const void *key, const struct rb_node *node)
{
	const u64 wanted = *(const u64 *)key;
	const u64 found = rb_entry(node, struct kp_membership, by_key)->key;

	return (wanted > found) - (wanted < found);
}

static bool has_lower_key(struct rb_node *node, const struct rb_node *other)
{
	return compare_key(&rb_entry(node, struct kp_membership, by_key)->key, other) < 0;
}

static bool is_empty(const struct kp_membership *membership)
{
	unsigned long nr_left = membership->nr_entries;

	return !kp_next_family(membership, &nr_left);
}

/* Also for probes. */
bool kp_membership_includes(const struct kp_membership *whole, const struct kp_membership *part)
{
	const struct kp_family *family;

	kp_for_each_family(family, part) {
		if (!kp_membership_has(whole, family))
			return false;
	}
	return true;
}

static struct kp_membership *find_equal(const struct kp_membership *wanted)
{
	struct rb_node *node;

	lockdep_assert_held(&index_lock);
	rb_for_each(node, &wanted->key, &memberships_by_key, compare_key) {
		struct kp_membership *known = rb_entry(node, struct kp_membership, by_key);

		if (kp_membership_includes(known, wanted) && kp_membership_includes(wanted, known))
			return known;
	}
	return NULL;
}

static struct kp_membership *alloc_draft(const struct order *order, unsigned int room)
{
	struct kp_membership *draft;

	if (!order->is_from_probe)
		return kzalloc(struct_size(draft, entries, room), KP_GFP_UNTHROTTLED);
	draft = kp_pool_take(&draft_pool);
	if (draft)
		memset(draft, 0, sizeof(*draft));
	return draft;
}

static void free_draft(const struct order *order, struct kp_membership *draft)
{
	if (order->is_from_probe)
		kp_pool_give(&draft_pool, draft);
	else
		kfree(draft);
}

static void append(struct kp_membership *draft, struct kp_family *family)
{
	RCU_INIT_POINTER(draft->entries[draft->nr_entries++], family);
	draft->key += family->tag;
	draft->records |= family->records;
	draft->has_accounts |= kp_keeps_accounts(family);
	draft->has_unprivileged |= !family->privileged;
}

static bool passes_to(const struct kp_family *family, enum kp_heir heir)
{
	switch (heir) {
	case KP_HEIR_PROCESS:
		return family->follow == KINPERF_FOLLOW_ALL;
	case KP_HEIR_THREAD:
		return family->follow != KINPERF_FOLLOW_NONE;
	case KP_HEIR_PRIVILEGED:
		return family->privileged;
	default:
		return !kp_has_cgroup(family);
	}
}

static struct kp_membership *intern(struct kp_membership *draft, const struct order *order);

/* An heir is the membership itself or has fewer families, so this recurses once for each kind. */
static struct kp_membership *make_heir(struct kp_membership *membership, enum kp_heir heir,
				       const struct order *order)
{
	struct kp_membership *draft = alloc_draft(order, membership->nr_entries);
	struct kp_family *family;
	unsigned int nr_entries;

	if (!draft)
		return ERR_PTR(-ENOMEM);
	kp_for_each_family(family, membership) {
		if (passes_to(family, heir))
			append(draft, family);
	}
	nr_entries = draft->nr_entries;
	if (nr_entries && nr_entries < membership->nr_entries)
		return intern(draft, order);
	free_draft(order, draft);
	return nr_entries ? membership : NULL;
}

/*
 * Users pay for their own overlaps. A privileged family adds one to each that it meets, and would
 * be refused for what they did if those counted against it. A charge ends with the maker's
 * dismissal, which visits only the memberships that it is in.
 */
static bool is_charged(const struct kp_membership *draft, const struct kp_family *maker)
{
	return kp_membership_has(draft, maker) && (!maker->privileged || !draft->has_unprivileged);
}

static bool has_dismissed_family(const struct kp_membership *membership)
{
	const struct kp_family *family;

	kp_for_each_family(family, membership) {
		if (READ_ONCE(family->teardown.is_dismissed))
			return true;
	}
	return false;
}

/* The membership that equals @draft, an error if @draft may not be added, or else NULL. */
static struct kp_membership *find_or_refuse(const struct kp_membership *draft,
					    const struct kp_family *maker)
{
	struct kp_membership *known = find_equal(draft);

	if (known)
		return known;
	/* The dismissal may have walked the index already. */
	if (has_dismissed_family(draft))
		return ERR_PTR(-EAGAIN);
	if (is_charged(draft, maker) &&
	    *maker->charge.nr_overlaps >= kp_limit(KINPERF_LIMIT_FAMILY_OVERLAPS))
		return ERR_PTR(-EDQUOT);
	return NULL;
}

/* Likewise, but with its heirs made, @draft is added and is then the result. */
static struct kp_membership *look_up(struct kp_membership *draft, struct kp_family *maker,
				     bool has_heirs)
{
	struct kp_membership *result;
	unsigned long flags;

	raw_spin_lock_irqsave(&index_lock, flags);
	result = find_or_refuse(draft, maker);
	if (!result && has_heirs) {
		if (is_charged(draft, maker)) {
			draft->maker = maker;
			++*maker->charge.nr_overlaps;
		}
		hlist_add_head(&draft->link, &memberships);
		rb_add(&draft->by_key, &memberships_by_key, has_lower_key);
		result = draft;
	}
	raw_spin_unlock_irqrestore(&index_lock, flags);
	return result;
}

static int make_heirs(struct kp_membership *draft, const struct order *order)
{
	for (enum kp_heir i = 0; i < KP_NR_HEIRS; i++) {
		struct kp_membership *heir = make_heir(draft, i, order);

		if (IS_ERR(heir))
			return PTR_ERR(heir);
		RCU_INIT_POINTER(draft->heirs[i], heir);
	}
	return 0;
}

/* Consumes @draft, and returns the one membership with its families. */
static struct kp_membership *intern(struct kp_membership *draft, const struct order *order)
{
	struct kp_membership *result = look_up(draft, order->maker, false);

	/* Heirs take memory, which cannot be had under the lock. */
	if (!result)
		result = ERR_PTR(make_heirs(draft, order)) ?: look_up(draft, order->maker, true);
	if (result != draft)
		free_draft(order, draft);
	return result;
}

static bool has_room_for(const struct kp_membership *base, const struct kp_family *family)
{
	const struct kp_family *other;
	unsigned int nr_peers = 0;

	/* Counted apart, so that a user cannot hide a task by filling it with families. */
	kp_for_each_family(other, base)
		nr_peers += other->privileged == family->privileged;
	return nr_peers < kp_limit(KINPERF_LIMIT_TASK_FAMILIES);
}

static struct kp_membership *extend(const struct kp_membership *base, const struct order *order,
				    struct kinperf_refusal *refusal)
{
	struct kp_membership *result;
	struct kp_family *other;

	if (base && !has_room_for(base, order->maker))
		return ERR_PTR(kp_refuse(refusal, KINPERF_LIMIT_TASK_FAMILIES));
	result = alloc_draft(order, (base ? base->nr_entries : 0) + 1);
	if (!result)
		return ERR_PTR(-ENOMEM);
	if (base) {
		kp_for_each_family(other, base) {
			if (!READ_ONCE(other->teardown.is_dismissed))
				append(result, other);
		}
	}
	append(result, order->maker);
	result = intern(result, order);
	if (result == ERR_PTR(-EDQUOT))
		kp_refuse(refusal, KINPERF_LIMIT_FAMILY_OVERLAPS);
	return result;
}

/* The membership of the families of @base, which may be NULL, and @family. */
struct kp_membership *kp_membership_with(const struct kp_membership *base, struct kp_family *family,
					 struct kinperf_refusal *refusal)
{
	const struct order order = { .maker = family };
	struct kp_membership *result;

	lockdep_assert_held(&kp_membership_lock);
	if (last_answer.base == base && last_answer.family == family)
		return last_answer.result;
	result = extend(base, &order, refusal);
	if (!IS_ERR(result)) {
		last_answer.base = base;
		last_answer.family = family;
		last_answer.result = result;
	}
	return result;
}

/* Likewise, with interrupts off, for a family that was found by its cgroup. */
struct kp_membership *kp_membership_with_in_probe(const struct kp_membership *base,
						  struct kp_family *family)
{
	const struct order order = { .maker = family, .is_from_probe = true };
	struct kinperf_refusal refusal;
	struct kp_membership *result;

	/* Each further try has one family fewer. @family is not dismissed while it can be found. */
	do {
		result = extend(base, &order, &refusal);
	} while (result == ERR_PTR(-EAGAIN));
	return result;
}

/* Before a cgroup becomes a target. */
int kp_memberships_start_pool(void)
{
	const struct kp_membership *draft;

	return kp_pool_init(&draft_pool, NULL,
			    struct_size(draft, entries, 2 * KP_MAX_TASK_FAMILIES));
}

void kp_memberships_stop_pool(void)
{
	kp_pool_destroy(&draft_pool);
}

static void uncharge_maker(struct kp_membership *membership)
{
	lockdep_assert_held(&index_lock);
	if (membership->maker)
		--*membership->maker->charge.nr_overlaps;
	membership->maker = NULL;
}

static void drop_dismissed_from(struct kp_membership *membership, struct hlist_head *retired)
{
	rb_erase(&membership->by_key, &memberships_by_key);
	if (membership->maker && membership->maker->teardown.is_dismissed)
		uncharge_maker(membership);
	for (unsigned int i = 0; i < membership->nr_entries; i++) {
		const struct kp_family *family = rcu_dereference_protected(
			membership->entries[i], lockdep_is_held(&kp_membership_lock));

		if (family && family->teardown.is_dismissed) {
			membership->key -= family->tag;
			RCU_INIT_POINTER(membership->entries[i], NULL);
		}
	}

	membership->replacement = find_equal(membership);
	membership->is_retired = membership->replacement || is_empty(membership);
	/* The survivor may have lost its maker in this same batch, and somebody must pay for it. */
	if (membership->replacement && !membership->replacement->maker)
		swap(membership->maker, membership->replacement->maker);
	if (membership->is_retired) {
		hlist_del(&membership->link);
		hlist_add_head(&membership->link, retired);
	} else {
		rb_add(&membership->by_key, &memberships_by_key, has_lower_key);
	}
}

static void replace_retired_heirs(struct kp_membership *membership)
{
	for (enum kp_heir i = 0; i < KP_NR_HEIRS; i++) {
		const struct kp_membership *heir = rcu_dereference_protected(
			membership->heirs[i], lockdep_is_held(&kp_membership_lock));

		if (heir && heir->is_retired)
			rcu_assign_pointer(membership->heirs[i], heir->replacement);
	}
}

/* Probes add only at the head, and nothing with a dismissed family once the lock has been ours. */
static struct kp_membership *first_membership(void)
{
	struct hlist_node *first;

	raw_spin_lock_irq(&index_lock);
	first = memberships.first;
	raw_spin_unlock_irq(&index_lock);
	return hlist_entry_safe(first, struct kp_membership, link);
}

static struct kp_membership *next_membership(const struct kp_membership *membership)
{
	cond_resched();
	return hlist_entry_safe(membership->link.next, struct kp_membership, link);
}

/*
 * Take the dismissed families out of every membership, and say whether they were in any. Those that
 * are left empty, or equal to another, go on @retired. After a grace period no probe hands
 * one of them to a task, so one pass over the members then finds all their users.
 */
bool kp_memberships_drop_dismissed(struct hlist_head *retired)
{
	struct kp_membership *membership, *next;
	bool found = false;

	lockdep_assert_held(&kp_membership_lock);
	last_answer.family = NULL;
	for (membership = first_membership(); membership; membership = next) {
		next = next_membership(membership);
		if (!has_dismissed_family(membership))
			continue;
		raw_spin_lock_irq(&index_lock);
		drop_dismissed_from(membership, retired);
		raw_spin_unlock_irq(&index_lock);
		found = true;
	}
	if (!found)
		return false;
	for (membership = first_membership(); membership; membership = next_membership(membership))
		replace_retired_heirs(membership);
	hlist_for_each_entry(membership, retired, link)
		replace_retired_heirs(membership);
	return true;
}

void kp_memberships_free(struct hlist_head *retired)
{
	struct kp_membership *membership;
	struct hlist_node *next;

	lockdep_assert_held(&kp_membership_lock);
	/* An adoption may have built on one of these since they were retired. */
	last_answer.family = NULL;
	hlist_for_each_entry_safe(membership, next, retired, link) {
		raw_spin_lock_irq(&index_lock);
		uncharge_maker(membership);
		raw_spin_unlock_irq(&index_lock);
		kfree(membership);
	}
}

bool kp_memberships_exist(void)
{
	lockdep_assert_held(&kp_membership_lock);
	return first_membership();
}
