/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_EVENTS_H
#define KP_EVENTS_H

#include <linux/types.h>

struct kinperf_create;
struct kp_event;
struct kp_family;

int kp_event_prepare(struct kp_event *event, bool privileged, unsigned int max_rate,
		     struct kinperf_create *request);
int kp_events_parse(struct kp_family *family, struct kinperf_create *request);
int kp_events_copy_out(const struct kp_family *family, void __user *next);

#endif /* KP_EVENTS_H */
