/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_POOL_H
#define KP_POOL_H

#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#define KP_POOL_CPU_OBJECTS 16

/*
 * For small objects, in a probe or under a lock that other users need. The caller's cgroup is
 * charged, but neither throttles the caller nor kills for it.
 */
#define KP_GFP_UNTHROTTLED (GFP_ATOMIC | __GFP_NOWARN | __GFP_ACCOUNT)

/* An object that is not in use. Lookups that raced its removal may still follow its first word. */
struct kp_spare {
	void *untouched;
	struct kp_spare *next;
};

struct kp_spares {
	struct kp_spare *first;
	unsigned int count;
};

struct kp_pool {
	struct kp_spares __percpu *cpus;
	struct kmem_cache *cache; /* or NULL for kmalloc() */
	size_t size;
	struct mem_cgroup *memcg; /* pays for what no task allocates */

	/* Only used with KP_HAS_RT_RULES. */
	raw_spinlock_t reserve_lock;
	struct kp_spares reserve;
	struct irq_work kick;
	struct work_struct balance;
};

int kp_pool_init(struct kp_pool *pool, struct kmem_cache *cache, size_t size);
unsigned int kp_pool_drain(struct kp_pool *pool);
void kp_pool_destroy(struct kp_pool *pool);

void *kp_pool_alloc(struct kp_pool *pool, gfp_t gfp);
void kp_pool_free(struct kp_pool *pool, void *object);
void *kp_pool_take_shared(struct kp_pool *pool);
void kp_pool_give_shared(struct kp_pool *pool, void *object);

static inline void kp_spares_push(struct kp_spares *spares, void *object)
{
	struct kp_spare *spare = object;

	WRITE_ONCE(spare->next, spares->first);
	spares->first = spare;
	spares->count++;
}

static inline void *kp_spares_pop(struct kp_spares *spares)
{
	struct kp_spare *spare = spares->first;

	if (spare) {
		spares->first = spare->next;
		spares->count--;
	}
	return spare;
}

/* These four are for probes, with interrupts off. */

static inline void *kp_pool_take_local(struct kp_pool *pool)
{
	return kp_spares_pop(this_cpu_ptr(pool->cpus));
}

static inline bool kp_pool_give_local(struct kp_pool *pool, void *object)
{
	struct kp_spares *spares = this_cpu_ptr(pool->cpus);

	if (spares->count >= KP_POOL_CPU_OBJECTS)
		return false;
	kp_spares_push(spares, object);
	return true;
}

static inline void *kp_pool_take(struct kp_pool *pool)
{
	return kp_pool_take_local(pool) ?: kp_pool_take_shared(pool);
}

static inline void kp_pool_give(struct kp_pool *pool, void *object)
{
	if (!kp_pool_give_local(pool, object))
		kp_pool_give_shared(pool, object);
}

#endif /* KP_POOL_H */
