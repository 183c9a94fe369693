// SPDX-License-Identifier: GPL-2.0
/*
 * The backend's rings as users see them: mmap(), and which views write where. As in perf, a ring
 * lasts while somebody has it mapped. Process context only, but for the call of the worker that wakes.
 */
#include <linux/slab.h>

#include "backend/perf_ring.h"
#include "backend/ring_mapping.h"
#include "backend/view.h"
#include "base/compat.h"
#include "base/queue.h"

/* A wake-up visits them all, under the lock. */
#define MAX_RING_VIEWS 4096

/* Inside mmap_lock. Its holder waits for nothing. */
static DEFINE_MUTEX(rings_lock);

static struct kp_perf_ring *perf_ring_of(const struct kp_view *view)
{
	return rcu_dereference_protected(view->ring, lockdep_is_held(&rings_lock));
}

static void wake_all_views(struct work_struct *work)
{
	struct kp_perf_ring *ring = container_of(work, struct kp_perf_ring, wake_work);
	struct kp_view *view;

	mutex_lock(&rings_lock);
	list_for_each_entry(view, &ring->views, ring_link) {
		if (wq_has_sleeper(&view->notifier.waiters))
			kp_notify(&view->notifier, 0);
	}
	mutex_unlock(&rings_lock);
}

static void call_waker(struct irq_work *interrupt)
{
	struct kp_perf_ring *ring = container_of(interrupt, struct kp_perf_ring, wake_interrupt);

	queue_work(kp_queues[KP_QUEUE_BACKEND], &ring->wake_work);
}

static void free_perf_ring(struct kp_perf_ring *ring)
{
	irq_work_sync(&ring->wake_interrupt);
	cancel_work_sync(&ring->wake_work);
	kp_pages_free(&ring->pages, ring->first_page);
	kfree(ring);
}

static void free_perf_ring_from_worker(struct work_struct *work)
{
	free_perf_ring(container_of(to_rcu_work(work), struct kp_perf_ring, free_work));
}

/* Users see the data only once. */
static unsigned long nr_mappable_pages(const struct kp_perf_ring *ring)
{
	return 1 + PHYS_PFN(ring->size);
}

static int alloc_ring_pages(struct kp_perf_ring *ring, int node)
{
	const unsigned long nr_data = PHYS_PFN(ring->size);
	int err = kp_pages_reserve(&ring->pages, 1 + 2 * nr_data);

	err = err ?: kp_pages_add(&ring->pages, 1, node);
	err = err ?: kp_pages_add_ring(&ring->pages, nr_data, node);
	if (err)
		return err;
	ring->first_page = kp_pages_vmap(&ring->pages);
	return ring->first_page ? 0 : -ENOMEM;
}

static struct kp_perf_ring *create_perf_ring(const struct kp_view *view, u32 size)
{
	struct kp_perf_ring *ring = kzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);
	int err;

	if (!ring)
		return ERR_PTR(-ENOMEM);
	ring->size = size;
	ring->watermark = min(view->attr.watermark ? view->attr.wakeup_watermark : 0, size) ?:
				  size / 2;
	ring->next_wakeup = ring->watermark;
	INIT_LIST_HEAD(&ring->views);
	ring->wake_interrupt = IRQ_WORK_INIT_HARD(call_waker);
	INIT_WORK(&ring->wake_work, wake_all_views);
	INIT_RCU_WORK(&ring->free_work, free_perf_ring_from_worker);

	err = kp_charge_ring(&ring->charge, PAGE_SIZE + size);
	if (!err)
		err = alloc_ring_pages(ring, view->cpu < 0 ? NUMA_NO_NODE : cpu_to_node(view->cpu));
	if (err) {
		kp_uncharge(&ring->charge);
		free_perf_ring(ring);
		return ERR_PTR(err == -EDQUOT ? -EPERM : err);
	}
	ring->data = (void *)ring->first_page + PAGE_SIZE;
	ring->first_page->cap_bit0_is_deprecated = 1;
	ring->first_page->size = offsetof(struct perf_event_mmap_page, __reserved);
	ring->first_page->data_offset = PAGE_SIZE;
	ring->first_page->data_size = size;
	return ring;
}

/* @ring may be NULL. */
static void set_ring(struct kp_view *view, struct kp_perf_ring *ring)
{
	struct kp_perf_ring *old = perf_ring_of(view);

	if (old) {
		list_del(&view->ring_link);
		WRITE_ONCE(old->nr_views, old->nr_views - 1);
	}
	if (ring) {
		list_add(&view->ring_link, &ring->views);
		WRITE_ONCE(ring->nr_views, ring->nr_views + 1);
	}
	rcu_assign_pointer(view->ring, ring);
	if (wq_has_sleeper(&view->notifier.waiters))
		kp_notify(&view->notifier, 0);
}

static void count_mapping(struct vm_area_struct *vma, int change)
{
	struct kp_perf_ring *ring = vma->vm_private_data;
	struct kp_view *view = vma->vm_file->private_data;

	lockdep_assert_held(&rings_lock);
	ring->nr_mappings += change;
	view->nr_mappings += change;
}

static void ring_vma_open(struct vm_area_struct *vma)
{
	mutex_lock(&rings_lock);
	count_mapping(vma, 1);
	mutex_unlock(&rings_lock);
}

static void ring_vma_close(struct vm_area_struct *vma)
{
	struct kp_perf_ring *ring = vma->vm_private_data;
	struct kp_view *view, *next;

	mutex_lock(&rings_lock);
	count_mapping(vma, -1);
	if (!ring->nr_mappings) {
		list_for_each_entry_safe(view, next, &ring->views, ring_link)
			set_ring(view, NULL);
		kp_uncharge(&ring->charge);
		queue_rcu_work(kp_queues[KP_QUEUE_BACKEND], &ring->free_work);
	}
	mutex_unlock(&rings_lock);
}

static vm_fault_t ring_vma_fault(struct vm_fault *fault)
{
	const struct kp_perf_ring *ring = fault->vma->vm_private_data;

	return kp_pages_fault(&ring->pages, fault);
}

static const struct vm_operations_struct ring_vma_operations = {
	.open = ring_vma_open,
	.close = ring_vma_close,
	.fault = ring_vma_fault,
};

/* Maps the view's ring, or else @spare. -ENOENT if there is neither. */
static int map_ring(struct kp_view *view, struct vm_area_struct *vma, struct kp_perf_ring *spare)
{
	struct kp_perf_ring *ring;
	int err = 0;

	mutex_lock(&rings_lock);
	if (!perf_ring_of(view) && spare)
		set_ring(view, spare);
	ring = perf_ring_of(view);
	if (!ring || nr_mappable_pages(ring) != vma_pages(vma)) {
		err = ring ? -EINVAL : -ENOENT;
	} else {
		vm_flags_mod(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP | KP_VM_CHARGED_PAGES,
			     0);
		vma->vm_ops = &ring_vma_operations;
		vma->vm_private_data = ring;
		count_mapping(vma, 1);
	}
	mutex_unlock(&rings_lock);
	if (spare && spare != ring) {
		kp_uncharge(&spare->charge);
		free_perf_ring(spare);
	}
	return err;
}

int kp_view_map(struct kp_view *view, struct vm_area_struct *vma)
{
	const unsigned long size = vma->vm_end - vma->vm_start - PAGE_SIZE;
	struct kp_perf_ring *spare;
	int err;

	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	/* That would be an AUX area. */
	if (vma->vm_pgoff)
		return rcu_access_pointer(view->ring) ? -EOPNOTSUPP : -EINVAL;
	if (size && !is_power_of_2(size))
		return -EINVAL;
	err = map_ring(view, vma, NULL);
	if (err != -ENOENT)
		return err;

	/* That would be a ring that overwrites its oldest records. */
	if (size && !(vma->vm_flags & VM_WRITE))
		return -EOPNOTSUPP;
	if (size > KINPERF_MAX_RING_SIZE)
		return -ENOMEM;
	spare = create_perf_ring(view, size);
	return IS_ERR(spare) ? PTR_ERR(spare) : map_ring(view, vma, spare);
}

static int check_owner(const struct kp_view *view, const struct kp_view *owner)
{
	const struct kp_family *family = view->cohort->family, *other = owner->cohort->family;

	if (family->privileged != other->privileged ||
	    !uid_eq(family->creator->euid, other->creator->euid))
		return -EACCES;
	if (view == owner || view->cpu != owner->cpu || view->clock != owner->clock)
		return -EINVAL;
	return view->cpu < 0 && view->cohort->target != owner->cohort->target ? -EINVAL : 0;
}

/* SET_OUTPUT. With no @owner, the view then writes nowhere. */
int kp_view_redirect(struct kp_view *view, struct kp_view *owner)
{
	int err = owner ? check_owner(view, owner) : 0;

	if (err)
		return err;
	mutex_lock(&rings_lock);
	if (view->nr_mappings || (owner && !perf_ring_of(owner)))
		err = -EINVAL;
	else if (owner && perf_ring_of(owner)->nr_views >= MAX_RING_VIEWS)
		err = -EOPNOTSUPP;
	else
		set_ring(view, owner ? perf_ring_of(owner) : NULL);
	mutex_unlock(&rings_lock);
	return err;
}
