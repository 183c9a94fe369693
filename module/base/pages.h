/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PAGES_H
#define KP_PAGES_H

#include <linux/mm.h>

/* Pages that users may map, in the order in which the kernel maps them. Each place holds a reference. */
struct kp_pages {
	struct page **array;
	unsigned long count;
};

/* After a failure too, kp_pages_free() releases what there is. */
int kp_pages_reserve(struct kp_pages *pages, unsigned long places);
int kp_pages_add(struct kp_pages *pages, unsigned long count, int node);
int kp_pages_add_ring(struct kp_pages *pages, unsigned long count, int node);
void *kp_pages_vmap(const struct kp_pages *pages);
void kp_pages_free(struct kp_pages *pages, const void *address);
vm_fault_t kp_pages_fault(const struct kp_pages *pages, struct vm_fault *fault);

#endif /* KP_PAGES_H */
