/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_STATUS_H
#define KP_STATUS_H

#include "state/family.h"

void kp_status_init(struct kp_family *family, bool enabled);
bool kp_status_has_new_failure(const struct kp_family *family);
void kp_status_ack(struct kp_family *family);

static inline struct kinperf_event_status *kp_status_of_event(const struct kp_family *family,
							      unsigned int event)
{
	const struct kinperf_mapping *layout = family->mapping.layout;

	return kp_mapping_at(&family->mapping,
			     layout->event_status_offset + event * layout->event_status_stride);
}

#endif /* KP_STATUS_H */
