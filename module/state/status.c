// SPDX-License-Identifier: GPL-2.0
/* A family's status in the mapping: setting it up, and its failures. Process context only. */
#include "state/status.h"

void kp_status_init(struct kp_family *family, bool enabled)
{
	family->status = kp_mapping_at(&family->mapping, family->mapping.layout->status_offset);
	family->status->size = sizeof(*family->status);
	family->status->flags = (enabled ? KINPERF_STATUS_ENABLED : 0) |
				(family->privileged ? KINPERF_STATUS_PRIVILEGED : 0);
	family->wait_clock = enabled; /* level with local_clock(), or standing at 0 */
	for (unsigned int i = 0; i < family->capacity.events; i++) {
		kp_status_of_event(family, i)->size = sizeof(struct kinperf_event_status);
		kp_status_of_event(family, i)->failed_cpu = -1;
	}
}

bool kp_status_has_new_failure(const struct kp_family *family)
{
	return READ_ONCE(family->status->failures) != READ_ONCE(family->acked_failures);
}

void kp_status_ack(struct kp_family *family)
{
	raw_spin_lock_irq(&family->lock);
	WRITE_ONCE(family->acked_failures, family->status->failures);
	raw_spin_unlock_irq(&family->lock);
}
