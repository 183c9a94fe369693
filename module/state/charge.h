/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_CHARGE_H
#define KP_CHARGE_H

#include <linux/uidgid.h>

#include <kinperf.h>

/* What one family, or one ring of the backend, has been charged. */
struct kp_charge {
	struct kp_user *user;
	kuid_t uid; /* that user's, which stays when the charge has been given back */
	u64 locked_bytes;
	bool is_family;
	bool is_closed;
	/* Under the lock of the memberships' index: the user's count or, for a privileged family, its own. */
	unsigned int *nr_overlaps, nr_own_overlaps;
};

void kp_describe_allowance(struct kinperf_info *info);
bool kp_caller_has_closed_families(void);

int kp_charge_family(struct kp_charge *charge, u64 ring_bytes, bool privileged, bool is_limited,
		     struct kinperf_refusal *refusal);
int kp_charge_ring(struct kp_charge *charge, u64 bytes);
void kp_charge_close(struct kp_charge *charge);
void kp_uncharge(struct kp_charge *charge);

#endif /* KP_CHARGE_H */
