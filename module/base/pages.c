// SPDX-License-Identifier: GPL-2.0
/* The zeroed pages behind a mapping, charged to the caller's cgroup. Process context only. */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "base/compat.h"
#include "base/pages.h"

int kp_pages_reserve(struct kp_pages *pages, unsigned long places)
{
	if (places > totalram_pages())
		return -ENOMEM;
	pages->array =
		kvmalloc_array(places, sizeof(struct page *), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	return pages->array ? 0 : -ENOMEM;
}

int kp_pages_add(struct kp_pages *pages, unsigned long count, int node)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;

	while (count--) {
		struct page *page = alloc_pages_node(node, gfp, 0);

		if (!page)
			return -ENOMEM;
		pages->array[pages->count++] = page;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

/* Adds them twice in a row, so that a record which wraps around is in one piece. */
int kp_pages_add_ring(struct kp_pages *pages, unsigned long count, int node)
{
	const int err = kp_pages_add(pages, count, node);

	for (unsigned long i = 0; !err && i < count; i++) {
		struct page *page = pages->array[pages->count - count];

		get_page(page);
		pages->array[pages->count++] = page;
		cond_resched();
	}
	return err;
}

void *kp_pages_vmap(const struct kp_pages *pages)
{
	return vmap(pages->array, pages->count, VM_MAP, PAGE_KERNEL);
}

/* @address is what kp_pages_vmap() gave, or NULL. */
void kp_pages_free(struct kp_pages *pages, const void *address)
{
	vunmap(address);
	for (unsigned long i = 0; i < pages->count; i++) {
		put_page(pages->array[i]);
		cond_resched();
	}
	kvfree(pages->array);
}

/* On demand, so that a fork by the reader has no page tables to copy. */
vm_fault_t kp_pages_fault(const struct kp_pages *pages, struct vm_fault *fault)
{
	if (fault->pgoff >= pages->count)
		return VM_FAULT_SIGBUS;
	return kp_map_charged_page(fault, pages->array[fault->pgoff]);
}
