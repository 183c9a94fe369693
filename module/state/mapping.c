// SPDX-License-Identifier: GPL-2.0
/*
 * The memory that a family shares with its readers: its layout, its pages and mmap(). What one CPU
 * writes is on cache lines of its own, and what users write is on pages of their own. A VMA holds
 * the file, and so the family. Process context only.
 */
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

static int get_all_pages(struct kp_pages *pages, const struct kinperf_mapping *layout)
{
	const u64 head_size = layout->ring_size ? layout->ring_offset : layout->length;
	int err = kp_pages_reserve(pages, PHYS_PFN(layout->length + layout->tail_length));

	err = err ?: kp_pages_add(pages, PHYS_PFN(head_size), NUMA_NO_NODE);
	for (unsigned int cpu = 0; !err && layout->ring_size && cpu < layout->nr_cpus; cpu++)
		err = kp_pages_add_ring(pages, PHYS_PFN(layout->ring_size),
					cpu_possible(cpu) ? cpu_to_node(cpu) : NUMA_NO_NODE);
	return err ?: kp_pages_add(pages, PHYS_PFN(layout->tail_length), NUMA_NO_NODE);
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
	int err;

	lay_out(&layout, request->flags & KINPERF_CREATE_SHARE_PMU);
	err = get_all_pages(&mapping->pages, &layout);
	if (err)
		return err;
	mapping->layout = kp_pages_vmap(&mapping->pages);
	if (!mapping->layout)
		return -ENOMEM;
	*mapping->layout = layout;
	return 0;
}

void kp_mapping_free(struct kp_mapping *mapping)
{
	kp_pages_free(&mapping->pages, mapping->layout);
}

static vm_fault_t mapping_fault(struct vm_fault *fault)
{
	const struct kp_mapping *mapping = fault->vma->vm_private_data;

	return kp_pages_fault(&mapping->pages, fault);
}

static const struct vm_operations_struct mapping_operations = {
	.fault = mapping_fault,
};

int kp_mapping_map(struct kp_mapping *mapping, struct vm_area_struct *vma)
{
	const bool is_tails = vma->vm_pgoff >= mapping->layout->tail_offset >> PAGE_SHIFT;

	if (!(vma->vm_flags & VM_MAYSHARE) || vma->vm_pgoff >= mapping->pages.count ||
	    vma_pages(vma) > mapping->pages.count - vma->vm_pgoff)
		return -EINVAL;
	if (vma->vm_flags & VM_WRITE && !is_tails)
		return -EPERM;

	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP | KP_VM_CHARGED_PAGES,
		     is_tails ? 0 : VM_MAYWRITE);
	vma->vm_ops = &mapping_operations;
	vma->vm_private_data = mapping;
	return 0;
}
