// SPDX-License-Identifier: GPL-2.0
/*
 * Memberships: one object for each combination of families that some task has had. ATTACH makes
 * them, and they last until one of their families closes, so that births and exits need no
 * reference count. Process context, under kp_membership_lock.
 */
#include <linux/slab.h>

#include "base/limit.h"
#include "state/family.h"
#include "state/membership.h"

DEFINE_MUTEX(kp_membership_lock);
static HLIST_HEAD(memberships);
static struct rb_root memberships_by_key = RB_ROOT;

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

	rb_for_each(node, &wanted->key, &memberships_by_key, compare_key) {
		struct kp_membership *known = rb_entry(node, struct kp_membership, by_key);

		if (kp_membership_includes(known, wanted) && kp_membership_includes(wanted, known))
			return known;
	}
	return NULL;
}

static struct kp_membership *alloc_draft(unsigned int room)
{
	struct kp_membership *draft;

	return kzalloc(struct_size(draft, entries, room), KP_GFP_UNTHROTTLED);
}

static void append(struct kp_membership *draft, struct kp_family *family)
{
	RCU_INIT_POINTER(draft->entries[draft->nr_entries++], family);
	draft->key += family->tag;
	draft->records |= family->records;
	draft->has_own_counts |= kp_keeps_own_counts(family);
	draft->has_unprivileged |= !family->privileged;
}

static bool passes_to(const struct kp_family *family, enum kp_heir heir)
{
	switch (heir) {
	case KP_HEIR_PROCESS:
		return family->follow == KINPERF_FOLLOW_ALL;
	case KP_HEIR_THREAD:
		return family->follow != KINPERF_FOLLOW_NONE;
	default:
		return family->privileged;
	}
}

static struct kp_membership *intern(struct kp_membership *draft, struct kp_family *maker);

/* An heir is the membership itself or has fewer families, so this recurses thrice at most. */
static struct kp_membership *make_heir(struct kp_membership *membership, enum kp_heir heir,
				       struct kp_family *maker)
{
	struct kp_membership *draft = alloc_draft(membership->nr_entries);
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
		return intern(draft, maker);
	kfree(draft);
	return nr_entries ? membership : NULL;
}

/*
 * Users pay for their own overlaps. A privileged family adds one to each that it meets, and would
 * be refused for what they did if those counted against it.
 */
static bool is_charged(const struct kp_membership *draft, const struct kp_family *maker)
{
	return !maker->privileged || !draft->has_unprivileged;
}

/* Consumes @draft, and returns the one membership with its families. */
static struct kp_membership *intern(struct kp_membership *draft, struct kp_family *maker)
{
	struct kp_membership *result = find_equal(draft);

	if (result)
		goto discard;
	result = ERR_PTR(-EDQUOT);
	if (is_charged(draft, maker) &&
	    *maker->charge.nr_overlaps >= kp_limit(KINPERF_LIMIT_FAMILY_OVERLAPS))
		goto discard;

	for (enum kp_heir heir = 0; heir < KP_NR_HEIRS; heir++) {
		result = make_heir(draft, heir, maker);
		if (IS_ERR(result))
			goto discard;
		RCU_INIT_POINTER(draft->heirs[heir], result);
	}
	if (is_charged(draft, maker)) {
		draft->maker = maker;
		++*maker->charge.nr_overlaps;
	}
	hlist_add_head(&draft->link, &memberships);
	rb_add(&draft->by_key, &memberships_by_key, has_lower_key);
	return draft;

discard:
	kfree(draft);
	return result;
}

static struct kp_membership *extend(const struct kp_membership *base, struct kp_family *family,
				    struct kinperf_refusal *refusal)
{
	struct kp_membership *result = alloc_draft((base ? base->nr_entries : 0) + 1);
	unsigned int nr_peers = 0;
	struct kp_family *other;

	if (!result)
		return ERR_PTR(-ENOMEM);
	if (base) {
		/* Counted apart, so that a user cannot hide a task by filling it with families. */
		kp_for_each_family(other, base) {
			nr_peers += other->privileged == family->privileged;
			append(result, other);
		}
	}
	if (nr_peers >= kp_limit(KINPERF_LIMIT_TASK_FAMILIES)) {
		kfree(result);
		return ERR_PTR(kp_refuse(refusal, KINPERF_LIMIT_TASK_FAMILIES));
	}
	append(result, family);
	result = intern(result, family);
	if (result == ERR_PTR(-EDQUOT))
		kp_refuse(refusal, KINPERF_LIMIT_FAMILY_OVERLAPS);
	return result;
}

/* The membership of the families of @base, which may be NULL, and @family. */
struct kp_membership *kp_membership_with(const struct kp_membership *base, struct kp_family *family,
					 struct kinperf_refusal *refusal)
{
	struct kp_membership *result;

	lockdep_assert_held(&kp_membership_lock);
	if (last_answer.base == base && last_answer.family == family)
		return last_answer.result;
	result = extend(base, family, refusal);
	if (!IS_ERR(result)) {
		last_answer.base = base;
		last_answer.family = family;
		last_answer.result = result;
	}
	return result;
}

static void uncharge_maker(struct kp_membership *membership)
{
	if (membership->maker)
		--*membership->maker->charge.nr_overlaps;
	membership->maker = NULL;
}

static bool has_dismissed_family(const struct kp_membership *membership)
{
	const struct kp_family *family;

	kp_for_each_family(family, membership) {
		if (family->teardown.is_dismissed)
			return true;
	}
	return false;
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

/*
 * Take the dismissed families out of every membership, and say whether they were in any. Those that
 * are left empty, or equal to another, go on @retired. After a grace period no birth or exec hands
 * one of them to a task, so one pass over the members then finds all their users.
 */
bool kp_memberships_drop_dismissed(struct hlist_head *retired)
{
	struct kp_membership *membership;
	struct hlist_node *next;
	bool found = false;

	lockdep_assert_held(&kp_membership_lock);
	last_answer.family = NULL;
	hlist_for_each_entry_safe(membership, next, &memberships, link) {
		if (has_dismissed_family(membership)) {
			drop_dismissed_from(membership, retired);
			found = true;
		}
		cond_resched();
	}
	if (!found)
		return false;
	hlist_for_each_entry(membership, &memberships, link) {
		replace_retired_heirs(membership);
		cond_resched();
	}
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
		uncharge_maker(membership);
		kfree(membership);
	}
}

bool kp_memberships_exist(void)
{
	lockdep_assert_held(&kp_membership_lock);
	return !hlist_empty(&memberships);
}
