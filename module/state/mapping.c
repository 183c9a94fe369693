// SPDX-License-Identifier: GPL-2.0
/*
 * The memory that a family shares with its readers: its layout, its pages and mmap(). What one CPU
 * writes is on cache lines of its own, and what users write is on pages of their own. A VMA holds
 * the file, and so the family. Process context only.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "base/compat.h"
#include "base/unwind.h"
#include "state/mapping.h"

static void lay_out(struct kinperf_mapping *layout, bool has_turn_times)
{
	const u64 nr_events = layout->nr_events, nr_cpus = layout->nr_cpus;
	u64 slot_size;

	layout->status_offset = L1_CACHE_ALIGN(sizeof(*layout));
	layout->event_status_offset =
		layout->status_offset + L1_CACHE_ALIGN(sizeof(struct kinperf_status));
	layout->event_status_stride = sizeof(struct kinperf_event_status);

	layout->slot_offset = L1_CACHE_ALIGN(layout->event_status_offset +
					     nr_events * layout->event_status_stride);
	layout->slot_values_offset = sizeof(struct kinperf_slot);
	layout->slot_gaps_offset = layout->slot_values_offset + nr_events * sizeof(u64);
	slot_size = layout->slot_gaps_offset + nr_events * sizeof(struct kinperf_gap);
	if (has_turn_times) {
		layout->slot_turns_offset = slot_size;
		slot_size += nr_events * sizeof(u64);
	}
	layout->slot_stride = L1_CACHE_ALIGN(slot_size);
	layout->length = layout->slot_offset + nr_cpus * layout->slot_stride;

	if (layout->ring_size) {
		layout->ring_state_offset = layout->length;
		layout->ring_state_stride = L1_CACHE_ALIGN(sizeof(struct kinperf_ring_state));
		layout->ring_offset =
			PAGE_ALIGN(layout->ring_state_offset + nr_cpus * layout->ring_state_stride);
		layout->ring_stride = 2 * layout->ring_size;
		layout->length = layout->ring_offset + nr_cpus * layout->ring_stride;
		layout->tail_stride = L1_CACHE_BYTES;
		layout->tail_length = PAGE_ALIGN(nr_cpus * layout->tail_stride);
	}
	layout->length = PAGE_ALIGN(layout->length);
	layout->tail_offset = layout->length;
}

/* Holds a reference for each place in the array. */
static struct page *page_for(const struct kp_mapping *mapping, const struct kinperf_mapping *layout,
			     unsigned long index)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	const u64 offset = (u64)index << PAGE_SHIFT;
	struct page *page;
	unsigned int cpu;

	if (!layout->ring_size || offset < layout->ring_offset || offset >= layout->length)
		return alloc_page(gfp);

	cpu = (offset - layout->ring_offset) / layout->ring_stride;
	if ((offset - layout->ring_offset) % layout->ring_stride < layout->ring_size)
		return alloc_pages_node(cpu_possible(cpu) ? cpu_to_node(cpu) : NUMA_NO_NODE, gfp,
					0);

	page = mapping->pages[index - (layout->ring_size >> PAGE_SHIFT)];
	get_page(page);
	return page;
}

/* After a failure too, kp_mapping_free() releases what there is. */
int kp_mapping_alloc(struct kp_mapping *mapping, const struct kinperf_create *request,
		     u64 publish_interval)
{
	struct kinperf_mapping layout = {
		.size = sizeof(layout),
		.abi_version = KINPERF_ABI_VERSION,
		.nr_events = request->nr_events,
		.nr_cpus = nr_cpu_ids,
		.publish_interval = publish_interval,
		.ring_size = request->ring_size,
		.user_regs_mask = KP_USER_REGS_MASK,
	};
	unsigned long wanted;

	lay_out(&layout, request->flags & KINPERF_CREATE_SHARE_PMU);
	wanted = (layout.length + layout.tail_length) >> PAGE_SHIFT;
	if (wanted > totalram_pages())
		return -ENOMEM;
	mapping->pages =
		kvmalloc_array(wanted, sizeof(struct page *), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!mapping->pages)
		return -ENOMEM;

	while (mapping->nr_pages < wanted) {
		struct page *page = page_for(mapping, &layout, mapping->nr_pages);

		if (!page)
			return -ENOMEM;
		mapping->pages[mapping->nr_pages++] = page;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	mapping->layout = vmap(mapping->pages, mapping->nr_pages, VM_MAP, PAGE_KERNEL);
	if (!mapping->layout)
		return -ENOMEM;
	*mapping->layout = layout;
	return 0;
}

void kp_mapping_free(struct kp_mapping *mapping)
{
	vunmap(mapping->layout);
	for (unsigned long i = 0; i < mapping->nr_pages; i++) {
		put_page(mapping->pages[i]);
		cond_resched();
	}
	kvfree(mapping->pages);
}

/* On demand, so that a fork by the reader has no page tables to copy. */
static vm_fault_t mapping_fault(struct vm_fault *fault)
{
	const struct kp_mapping *mapping = fault->vma->vm_private_data;

	if (fault->pgoff >= mapping->nr_pages)
		return VM_FAULT_SIGBUS;
	return kp_map_charged_page(fault, mapping->pages[fault->pgoff]);
}

static const struct vm_operations_struct mapping_operations = {
	.fault = mapping_fault,
};

int kp_mapping_map(struct kp_mapping *mapping, struct vm_area_struct *vma)
{
	const bool is_tails = vma->vm_pgoff >= mapping->layout->tail_offset >> PAGE_SHIFT;

	if (!(vma->vm_flags & VM_MAYSHARE) || vma->vm_pgoff >= mapping->nr_pages ||
	    vma_pages(vma) > mapping->nr_pages - vma->vm_pgoff)
		return -EINVAL;
	if (vma->vm_flags & VM_WRITE && !is_tails)
		return -EPERM;

	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP | KP_VM_CHARGED_PAGES,
		     is_tails ? 0 : VM_MAYWRITE);
	vma->vm_ops = &mapping_operations;
	vma->vm_private_data = mapping;
	return 0;
}
