// SPDX-License-Identifier: GPL-2.0
/*
 * Members: their memory, their ids and the limit on their number. Probes make and free them with
 * interrupts off; the calls that are named for sleeping are for process context.
 */
#include <linux/slab.h>

#include "base/limit.h"
#include "state/accounts.h"
#include "state/member.h"

#define ID_BATCH 1024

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

int kp_member_alloc_sleeping(struct kp_member **member, struct kinperf_refusal *refusal)
{
	if (!charge_member())
		return kp_refuse(refusal, KINPERF_LIMIT_MEMBERS);
	*member = kp_pool_alloc(&member_pool, GFP_KERNEL_ACCOUNT);
	if (*member)
		return 0;
	atomic_dec(&nr_allocated);
	return -ENOMEM;
}

void kp_member_free_sleeping(struct kp_member *member)
{
	kp_pool_free(&member_pool, member);
	atomic_dec(&nr_allocated);
}

__always_inline void kp_member_init(struct kp_member *member, const struct task_struct *task,
				    struct kp_membership *membership)
{
	RCU_INIT_POINTER(member->membership, membership);
	RCU_INIT_POINTER(member->accounts, NULL);
	member->id = new_id();
	member->awaits_mapping = false;
	member->nr_migrations = READ_ONCE(task->se.nr_migrations);
}

static noinline void free_member_slowly(struct kp_member *member)
{
	kp_accounts_free(rcu_dereference_sched(member->accounts));
	if (kp_pool_give_local(&member_pool, member))
		return;
	kp_pool_give_shared(&member_pool, member);
	atomic_dec(&nr_allocated);
}

/* With interrupts off, once it is out of the table. */
__always_inline void kp_member_free(struct kp_member *member)
{
	if (unlikely(rcu_access_pointer(member->accounts) ||
		     !kp_pool_give_local(&member_pool, member)))
		free_member_slowly(member);
}

/* For a birth or a move, with interrupts off. @task keeps its memory. The caller inserts it. */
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
	kp_member_init(member, task, membership);
	if (unlikely(membership->has_accounts) &&
	    !kp_accounts_add_new(&member->accounts, membership, task)) {
		kp_member_free(member);
		return NULL;
	}
	return member;
}

/* Before the probes are registered. */
int kp_members_start(void)
{
	return kp_pool_init(&member_pool, member_cache, sizeof(struct kp_member));
}

/* While no task is a member, and none can become one. */
void kp_members_drop_spares(void)
{
	atomic_sub(kp_pool_drain(&member_pool), &nr_allocated);
}

/* When no probe is running any more. */
void kp_members_stop(void)
{
	kp_pool_destroy(&member_pool);
	atomic_set(&nr_allocated, 0);
}

/* A lookup may read a member as soon as it is allocated. */
static void construct_member(void *object)
{
	memset(object, 0, sizeof(struct kp_member));
}

int kp_members_init(void)
{
	/* Aligned, since a switch can write to a member. */
	member_cache = kmem_cache_create("kinperf_member", sizeof(struct kp_member), 0,
					 SLAB_TYPESAFE_BY_RCU | SLAB_HWCACHE_ALIGN,
					 construct_member);
	return member_cache ? 0 : -ENOMEM;
}

void kp_members_exit(void)
{
	kmem_cache_destroy(member_cache);
}
