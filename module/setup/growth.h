/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_GROWTH_H
#define KP_GROWTH_H

#include <linux/types.h>

struct kp_counter_refusal;
struct kp_event;
struct kp_family;

void kp_growth_init(struct kp_family *family);
int kp_family_grow(struct kp_family *family, const struct kp_event *event,
		   struct kp_counter_refusal *refusal);
void kp_family_drop_event(struct kp_family *family, unsigned int index);
int kp_family_check_cpu(struct kp_family *family, unsigned int event, unsigned int cpu);
int kp_family_set_period(struct kp_family *family, const struct kp_event *changed);

#endif /* KP_GROWTH_H */
