/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PERF_RECORDS_H
#define KP_PERF_RECORDS_H

#include "probes/record.h"

/* As in struct kp_outlet. */
void kp_views_task(const struct kp_family *family, u32 type, struct kp_ids ids,
		   struct kp_ids parent);
void kp_views_comm(const struct kp_family *family, struct kp_ids ids, const char *name,
		   bool is_exec);
void kp_views_mmap(const struct kp_family *family, struct kp_ids ids,
		   const struct kp_vma_fields *fields, const char *name, size_t length);
void kp_views_lose_mmap(const struct kp_family *family);
void kp_views_throttle(struct kp_family *family, unsigned int event, struct kp_ids ids,
		       bool is_throttled);
void kp_views_failure(struct kp_family *family, int event);

#endif /* KP_PERF_RECORDS_H */
