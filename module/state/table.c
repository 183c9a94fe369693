// SPDX-License-Identifier: GPL-2.0
/*
 * The table from a task to its member. Making and freeing it is for process context, while no
 * probe is registered. All that the probes use is in table.h.
 */
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "state/table.h"

struct kp_table kp_table __read_mostly;
raw_spinlock_t kp_bucket_locks[KP_NR_BUCKET_LOCKS] __cacheline_aligned_in_smp;

/* Two for each task that the kernel allows by default, up to 2 MiB: the table never grows. */
unsigned int kp_buckets_for_machine(void)
{
	const unsigned long wanted = totalram_pages() * PAGE_SIZE / (4 * THREAD_SIZE);

	return roundup_pow_of_two(clamp(wanted, (unsigned long)SZ_32K, (unsigned long)SZ_256K));
}

int kp_table_start(void)
{
	const unsigned int nr_buckets = kp_buckets_for_machine();
	struct kp_bucket *buckets = kvmalloc_array(nr_buckets, sizeof(*buckets), GFP_KERNEL);

	if (!buckets)
		return -ENOMEM;
	for (unsigned int i = 0; i < nr_buckets; i++)
		buckets[i].first = kp_end_mark(&buckets[i]);
	for (unsigned int i = 0; i < KP_NR_BUCKET_LOCKS; i++)
		raw_spin_lock_init(&kp_bucket_locks[i]);
	kp_table = (struct kp_table){
		.buckets = buckets,
		.multiplier = get_random_u64() | 1,
		.shift = BITS_PER_LONG - ilog2(nr_buckets),
		.nr_buckets = nr_buckets,
	};
	return 0;
}

void kp_table_stop(void)
{
	kvfree(kp_table.buckets);
	kp_table = (struct kp_table){};
}
