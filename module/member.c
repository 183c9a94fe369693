// SPDX-License-Identifier: GPL-2.0
/*
 * Members: the table from a task to its families, and their memory. Probes look up without a lock,
 * and make and free members with interrupts off. Adopting and dismissing are for process context.
 */
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "family.h"
#include "fold.h"
#include "member.h"

#define ID_BATCH 1024

struct kp_member_table kp_members __read_mostly;

static struct kmem_cache *member_cache;
static struct kp_pool member_pool __read_mostly;
/* Members, and the spare ones that CPUs keep. */
static atomic_t nr_allocated;

static atomic64_t last_id_batch;
static DEFINE_PER_CPU(u64, next_id);

static __always_inline u64 new_id(void)
{
	u64 id = __this_cpu_read(next_id);

	if (unlikely(id % ID_BATCH == 0))
		id = atomic64_inc_return(&last_id_batch) * ID_BATCH;
	__this_cpu_write(next_id, id + 1);
	return id;
}

static bool charge_member(void)
{
	if (atomic_inc_return(&nr_allocated) <= kp_limit(KINPERF_LIMIT_MEMBERS))
		return true;
	atomic_dec(&nr_allocated);
	return false;
}

static noinline struct kp_member *take_shared_member(void)
{
	struct kp_member *member;

	if (!charge_member())
		return NULL;
	member = kp_pool_take_shared(&member_pool);
	if (!member)
		atomic_dec(&nr_allocated);
	return member;
}

static void free_member_sleeping(struct kp_member *member)
{
	kp_pool_free(&member_pool, member);
	atomic_dec(&nr_allocated);
}

static void init_member(struct kp_member *member, const struct task_struct *task,
			struct kp_membership *membership)
{
	RCU_INIT_POINTER(member->membership, membership);
	RCU_INIT_POINTER(member->own_counts, NULL);
	member->id = new_id();
	member->nr_migrations = READ_ONCE(task->se.nr_migrations);
}

static void add_own_counts(struct kp_member *member, struct kp_family *family,
			   struct kp_own_counts *counts)
{
	memset(counts, 0, family->own_counts_pool.size);
	counts->family = family;
	RCU_INIT_POINTER(counts->next, rcu_dereference_sched(member->own_counts));
	rcu_assign_pointer(member->own_counts, counts);
}

static struct kp_own_counts *unlink_own_counts(struct kp_member *member,
					       const struct kp_family *family)
{
	struct kp_own_counts __rcu **link = &member->own_counts;
	struct kp_own_counts *counts;

	while ((counts = rcu_dereference_sched(*link)) && counts->family != family)
		link = &counts->next;
	if (counts)
		rcu_assign_pointer(*link, rcu_dereference_sched(counts->next));
	return counts;
}

/* By the member itself, under its bucket's lock. They go on @dropped, to be freed outside it. */
void kp_member_drop_own_counts(struct kp_member *member, const struct kp_family *family,
			       struct kp_own_counts **dropped)
{
	struct kp_own_counts *counts = unlink_own_counts(member, family);

	if (!counts)
		return;
	RCU_INIT_POINTER(counts->next, *dropped);
	*dropped = counts;
}

/* A whole list, with interrupts off. */
void kp_own_counts_free(struct kp_own_counts *counts)
{
	while (counts) {
		struct kp_own_counts *next = rcu_dereference_sched(counts->next);

		kp_pool_give(&counts->family->own_counts_pool, counts);
		counts = next;
	}
}

static noinline void free_member_slowly(struct kp_member *member)
{
	kp_own_counts_free(rcu_dereference_sched(member->own_counts));
	if (kp_pool_give_local(&member_pool, member))
		return;
	kp_pool_give_shared(&member_pool, member);
	atomic_dec(&nr_allocated);
}

/* With interrupts off, once it is out of the table. */
__always_inline void kp_member_free(struct kp_member *member)
{
	if (unlikely(rcu_access_pointer(member->own_counts) ||
		     !kp_pool_give_local(&member_pool, member)))
		free_member_slowly(member);
}

static noinline bool take_own_counts(struct kp_member *member)
{
	struct kp_family *family;

	kp_for_each_family(family, kp_membership_of(member)) {
		struct kp_own_counts *counts;

		if (!kp_keeps_own_counts(family))
			continue;
		counts = kp_pool_take(&family->own_counts_pool);
		if (!counts)
			return false;
		add_own_counts(member, family, counts);
	}
	return true;
}

/* For a birth, with interrupts off. The caller inserts it. */
__always_inline struct kp_member *kp_member_new(struct task_struct *task,
						struct kp_membership *membership)
{
	struct kp_member *member;

	/* A spare one is charged already, but the limit may have been lowered since. */
	if (unlikely(atomic_read(&nr_allocated) > kp_limit(KINPERF_LIMIT_MEMBERS)))
		return NULL;
	member = kp_pool_take_local(&member_pool) ?: take_shared_member();
	if (unlikely(!member))
		return NULL;
	init_member(member, task, membership);
	if (unlikely(membership->has_own_counts) && !take_own_counts(member)) {
		kp_member_free(member);
		return NULL;
	}
	return member;
}

/* What an adoption allocates before it takes the bucket's lock. It clears what it uses. */
struct adoption {
	struct kp_membership *from, *to;
	struct kp_member *member;
	struct kp_own_counts *counts;
};

static int prepare_adoption(struct adoption *adoption, struct kp_family *family,
			    struct kinperf_refusal *refusal)
{
	adoption->to = kp_membership_with(adoption->from, family, refusal);
	if (IS_ERR(adoption->to))
		return PTR_ERR(adoption->to);

	if (kp_keeps_own_counts(family) && !adoption->counts) {
		adoption->counts = kp_pool_alloc(&family->own_counts_pool, GFP_KERNEL_ACCOUNT);
		if (!adoption->counts)
			return -ENOMEM;
	}
	if (adoption->from || adoption->member)
		return 0;
	if (!charge_member())
		return kp_refuse(refusal, KINPERF_LIMIT_MEMBERS);
	adoption->member = kp_pool_alloc(&member_pool, GFP_KERNEL_ACCOUNT);
	if (adoption->member)
		return 0;
	atomic_dec(&nr_allocated);
	return -ENOMEM;
}

static void commit_adoption(struct adoption *adoption, struct kp_family *family,
			    struct task_struct *task, struct kp_member *known)
{
	struct kp_member *member = known ?: adoption->member;

	if (!known)
		init_member(member, task, adoption->to);
	if (adoption->counts)
		add_own_counts(member, family, adoption->counts);
	adoption->counts = NULL;
	kp_family_count_in(family, kp_status_field(family, adopted));
	if (known) {
		rcu_assign_pointer(member->membership, adoption->to);
	} else {
		kp_member_insert(member, task, kp_bucket_of(task));
		adoption->member = NULL;
	}
}

/*
 * Make @task a member: 1 if it joined, 0 if it was one or is exiting. Its birth must be past. If it
 * is running, it is counted from its next switch or kp_cpus_refresh().
 */
int kp_member_adopt(struct kp_family *family, struct task_struct *task,
		    struct kinperf_refusal *refusal)
{
	raw_spinlock_t *lock = kp_bucket_lock(kp_bucket_of(task));
	struct adoption adoption = {};
	int result;

	mutex_lock(&kp_membership_lock);
	/* Look, allocate, and look again: an exec may have changed its membership meanwhile. */
	do {
		struct kp_membership *membership;
		struct kp_member *member;

		raw_spin_lock_irq(lock);
		member = kp_member_find(task);
		membership = kp_membership_of(member);
		/* PF_EXITING is set before the exit probe takes this lock. */
		if (READ_ONCE(task->flags) & PF_EXITING || kp_membership_has(membership, family)) {
			result = 0;
		} else if (adoption.to && adoption.from == membership) {
			commit_adoption(&adoption, family, task, member);
			result = 1;
		} else {
			adoption.from = membership;
			result = -EAGAIN;
		}
		raw_spin_unlock_irq(lock);

		if (result == -EAGAIN)
			result = prepare_adoption(&adoption, family, refusal) ?: -EAGAIN;
	} while (result == -EAGAIN);
	mutex_unlock(&kp_membership_lock);

	if (adoption.member)
		free_member_sleeping(adoption.member);
	if (adoption.counts)
		kp_pool_free(&family->own_counts_pool, adoption.counts);
	return result;
}

/* What a closing family's members leave behind, to be freed when no CPU can see it. */
struct remains {
	struct hlist_head memberships;
	struct kp_spares members;
	struct kp_spares own_counts;
};

static void dismiss_bucket(unsigned int bucket, const struct kp_family *family,
			   struct remains *remains)
{
	struct hlist_nulls_node *node;
	struct kp_member *member;

	raw_spin_lock_irq(kp_bucket_lock(bucket));
	hlist_nulls_for_each_entry(member, node, &kp_members.buckets[bucket], link) {
		const struct kp_membership *membership = kp_membership_of(member);
		struct kp_own_counts *counts = unlink_own_counts(member, family);

		if (counts)
			kp_spares_push(&remains->own_counts, counts);
		if (!membership->is_retired)
			continue;
		if (membership->replacement) {
			rcu_assign_pointer(member->membership, membership->replacement);
		} else {
			kp_member_remove(member);
			kp_spares_push(&remains->members, member);
		}
	}
	raw_spin_unlock_irq(kp_bucket_lock(bucket));
}

/* CPUs remember their member from one switch to the next: make them forget, then wait. */
static void wait_for_readers(void)
{
	kp_cpus_refresh();
	synchronize_rcu_expedited();
}

/* Take every member out of @family. On return no probe, timer or CPU refers to it. */
void kp_members_dismiss(struct kp_family *family)
{
	/* Zero lasts, since no ATTACH can come. Once memberships change, the count means nothing. */
	const bool has_members = atomic64_read(kp_status_field(family, members));
	struct remains remains = {};
	void *object;

	mutex_lock(&kp_membership_lock);
	if (!kp_memberships_drop(family, &remains.memberships))
		goto unlock;
	wait_for_readers();

	if (has_members) {
		for (unsigned int bucket = 0; bucket < kp_members.nr_buckets; bucket++) {
			if (hlist_nulls_empty(&kp_members.buckets[bucket]))
				continue;
			dismiss_bucket(bucket, family, &remains);
			cond_resched();
		}
		wait_for_readers();
	}

	while ((object = kp_spares_pop(&remains.members)))
		free_member_sleeping(object);
	while ((object = kp_spares_pop(&remains.own_counts)))
		kp_pool_free(&family->own_counts_pool, object);
	kp_memberships_free(&remains.memberships);
unlock:
	mutex_unlock(&kp_membership_lock);
}

/* Twice as many buckets as the kernel allows tasks by default, so the table need never grow. */
static unsigned int buckets_for_machine(void)
{
	const unsigned long wanted = totalram_pages() * PAGE_SIZE / (4 * THREAD_SIZE);

	return roundup_pow_of_two(clamp(wanted, (unsigned long)SZ_32K, (unsigned long)SZ_256K));
}

/* The first family calls this, before the probes are registered. */
int kp_members_start(void)
{
	struct kp_member_table *table = &kp_members;

	table->nr_buckets = buckets_for_machine();
	table->shift = BITS_PER_LONG - ilog2(table->nr_buckets);
	table->multiplier = get_random_u64() | 1;
	table->buckets = kvmalloc_array(table->nr_buckets, sizeof(*table->buckets), GFP_KERNEL);
	table->locks = kvmalloc_array(KP_NR_BUCKET_LOCKS, sizeof(*table->locks), GFP_KERNEL);
	if (!table->buckets || !table->locks ||
	    kp_pool_init(&member_pool, member_cache, sizeof(struct kp_member))) {
		kp_members_stop();
		return -ENOMEM;
	}
	for (unsigned int i = 0; i < table->nr_buckets; i++)
		INIT_HLIST_NULLS_HEAD(&table->buckets[i], i);
	for (unsigned int i = 0; i < KP_NR_BUCKET_LOCKS; i++)
		raw_spin_lock_init(&table->locks[i].lock);
	return 0;
}

/* The last family calls this, when no probe is running any more. */
void kp_members_stop(void)
{
	kp_pool_destroy(&member_pool);
	atomic_set(&nr_allocated, 0);
	kvfree(kp_members.buckets);
	kvfree(kp_members.locks);
	kp_members = (struct kp_member_table){};
}

/* A lookup may read a member as soon as it is allocated. */
static void construct_member(void *object)
{
	memset(object, 0, sizeof(struct kp_member));
}

int kp_members_init(void)
{
	member_cache = kmem_cache_create("kinperf_member", sizeof(struct kp_member), 0,
					 SLAB_TYPESAFE_BY_RCU, construct_member);
	return member_cache ? 0 : -ENOMEM;
}

void kp_members_exit(void)
{
	kmem_cache_destroy(member_cache);
}
