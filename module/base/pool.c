// SPDX-License-Identifier: GPL-2.0
/*
 * Memory for probes. Each CPU keeps a few objects, so that a birth usually reuses what an exit
 * left. Behind them is the slab allocator or, on PREEMPT_RT, where a probe may not call it, a
 * reserve that a worker keeps filled.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "base/compat.h"
#include "base/pool.h"
#include "base/queue.h"

#define RESERVE_TARGET 2048

/* These two need a context in which the slab allocator may be called. */

void *kp_pool_alloc(struct kp_pool *pool, gfp_t gfp)
{
	return pool->cache ? kmem_cache_alloc(pool->cache, gfp) : kmalloc(pool->size, gfp);
}

void kp_pool_free(struct kp_pool *pool, void *object)
{
	if (pool->cache)
		kmem_cache_free(pool->cache, object);
	else
		kfree(object);
}

/* Adds @object to the reserve or, if it is NULL, takes one out. */
static void *exchange_with_reserve(struct kp_pool *pool, void *object)
{
	unsigned long flags;
	void *taken = NULL;

	raw_spin_lock_irqsave(&pool->reserve_lock, flags);
	if (object)
		kp_spares_push(&pool->reserve, object);
	else
		taken = kp_spares_pop(&pool->reserve);
	raw_spin_unlock_irqrestore(&pool->reserve_lock, flags);
	return taken;
}

static unsigned int reserve_count(const struct kp_pool *pool)
{
	return READ_ONCE(pool->reserve.count);
}

/* An interrupt or a worker has no cgroup of its own to pay, so the pool's does. */
static void *alloc_unthrottled(struct kp_pool *pool)
{
	struct mem_cgroup *own;
	void *object;

	if (in_task() && !(current->flags & PF_KTHREAD))
		return kp_pool_alloc(pool, KP_GFP_UNTHROTTLED);
	own = set_active_memcg(pool->memcg);
	object = kp_pool_alloc(pool, KP_GFP_UNTHROTTLED);
	set_active_memcg(own);
	return object;
}

void *kp_pool_take_shared(struct kp_pool *pool)
{
	if (!KP_HAS_RT_RULES)
		return alloc_unthrottled(pool);

	if (reserve_count(pool) < RESERVE_TARGET * 3 / 4)
		irq_work_queue(&pool->kick);
	return exchange_with_reserve(pool, NULL);
}

void kp_pool_give_shared(struct kp_pool *pool, void *object)
{
	if (!KP_HAS_RT_RULES) {
		kp_pool_free(pool, object);
		return;
	}
	exchange_with_reserve(pool, object);
	if (reserve_count(pool) > RESERVE_TARGET * 5 / 4)
		irq_work_queue(&pool->kick);
}

static int fill_reserve(struct kp_pool *pool, gfp_t gfp)
{
	while (reserve_count(pool) < RESERVE_TARGET) {
		void *object = kp_pool_alloc(pool, gfp);

		if (!object)
			return -ENOMEM;
		exchange_with_reserve(pool, object);
	}
	return 0;
}

static void trim_reserve(struct kp_pool *pool, unsigned int target)
{
	void *object;

	while (reserve_count(pool) > target && (object = exchange_with_reserve(pool, NULL)))
		kp_pool_free(pool, object);
}

static void balance_reserve(struct work_struct *work)
{
	struct kp_pool *pool = container_of(work, struct kp_pool, balance);
	struct mem_cgroup *own = set_active_memcg(pool->memcg);

	trim_reserve(pool, RESERVE_TARGET);
	/* If this fails, births that find it empty are reported as lost, and try again. */
	fill_reserve(pool, KP_GFP_UNTHROTTLED);
	set_active_memcg(own);
}

static void kick_worker(struct irq_work *kick)
{
	queue_work(kp_queues[KP_QUEUE_PROMPT], &container_of(kick, struct kp_pool, kick)->balance);
}

int kp_pool_init(struct kp_pool *pool, struct kmem_cache *cache, size_t size)
{
	*pool = (struct kp_pool){ .cache = cache, .size = size };
	raw_spin_lock_init(&pool->reserve_lock);
	/* Otherwise PREEMPT_RT runs it in a thread, which a real-time member can starve. */
	pool->kick = IRQ_WORK_INIT_HARD(kick_worker);
	INIT_WORK(&pool->balance, balance_reserve);

	pool->cpus = alloc_percpu_gfp(struct kp_spares, GFP_KERNEL_ACCOUNT);
	if (!pool->cpus)
		return -ENOMEM;
	/* A pool with a cache serves all users, so no one cgroup pays for it. */
	if (!cache)
		pool->memcg = get_mem_cgroup_from_mm(current->mm);
	if (KP_HAS_RT_RULES && fill_reserve(pool, GFP_KERNEL_ACCOUNT)) {
		kp_pool_destroy(pool);
		return -ENOMEM;
	}
	return 0;
}

/* Frees what the CPUs keep, and returns how many objects that was. No probe may be using it. */
unsigned int kp_pool_drain(struct kp_pool *pool)
{
	unsigned int cpu, count = 0;
	void *object;

	for_each_possible_cpu(cpu) {
		for (; (object = kp_spares_pop(per_cpu_ptr(pool->cpus, cpu))); count++)
			kp_pool_free(pool, object);
	}
	return count;
}

/* No probe may still be using it. Does nothing to a pool that is zeroed or failed to start. */
void kp_pool_destroy(struct kp_pool *pool)
{
	if (!pool->cpus)
		return;
	irq_work_sync(&pool->kick);
	cancel_work_sync(&pool->balance);
	trim_reserve(pool, 0);
	kp_pool_drain(pool);
	mem_cgroup_put(pool->memcg);
	free_percpu(pool->cpus);
	pool->cpus = NULL;
}
