/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_MAPPING_H
#define KP_MAPPING_H

#include <kinperf.h>

#include "base/pages.h"

struct kp_mapping {
	/* The first bytes of the whole, as the kernel sees it. Users cannot write here. */
	struct kinperf_mapping *layout;
	struct kp_pages pages; /* by file offset */
};

int kp_mapping_alloc(struct kp_mapping *mapping, const struct kinperf_create *request,
		     u64 publish_interval);
void kp_mapping_free(struct kp_mapping *mapping);
int kp_mapping_map(struct kp_mapping *mapping, struct vm_area_struct *vma);

static inline void *kp_mapping_at(const struct kp_mapping *mapping, u64 offset)
{
	return (void *)mapping->layout + offset;
}

#endif /* KP_MAPPING_H */
