/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_GROUPS_H
#define KP_GROUPS_H

#include <linux/types.h>

struct kp_family;
struct pmu;

/* All of these are for a trial on @cpu, under kp_seats_lock. */
unsigned int kp_groups_seat(const struct kp_family *family, unsigned int first, unsigned int cpu);
unsigned int kp_next_leader(const struct kp_family *family, unsigned int leader);
unsigned int kp_groups_check(const struct kp_family *family, unsigned int cpu,
			     const struct pmu **checked);

#endif /* KP_GROUPS_H */
