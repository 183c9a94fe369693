/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_OUTLET_H
#define KP_OUTLET_H

#include <linux/types.h>

struct kp_family;
struct kp_ids;
struct kp_occasion;
struct kp_vma_fields;

/*
 * Where a growing family sends what another writes to its own rings. Events are named by their index.
 * All but the last two are called on the CPU concerned, with interrupts off, and take no lock.
 */
struct kp_outlet {
	/* These three also in an NMI. */
	void (*sample)(struct kp_family *family, unsigned int event, struct kp_occasion *occasion);
	void (*lose_sample)(struct kp_family *family, unsigned int event);
	void (*throttle)(struct kp_family *family, unsigned int event, struct kp_ids ids,
			 bool is_throttled);

	void (*task)(const struct kp_family *family, u32 type, struct kp_ids ids,
		     struct kp_ids parent);
	void (*comm)(const struct kp_family *family, struct kp_ids ids, const char *name,
		     bool is_exec);
	void (*mmap)(const struct kp_family *family, struct kp_ids ids,
		     const struct kp_vma_fields *fields, const char *name, size_t length);
	void (*lose_mmap)(const struct kp_family *family);

	/* These two perhaps under a run-queue lock. A negative @event stands for a lost task. */
	void (*failure)(struct kp_family *family, int event);
	bool (*is_wanted_here)(const struct kp_family *family, unsigned int event);

	/* In a member, before its exec is recorded. Interrupts are on, but it may not sleep. */
	void (*exec)(struct kp_family *family);
	/* The last step of the teardown. */
	void (*release)(struct kp_family *family);
};

#endif /* KP_OUTLET_H */
