/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_CREATE_H
#define KP_CREATE_H

#include <kinperf.h>

struct kp_family;
struct kp_outlet;

struct kp_family *kp_create(struct kinperf_create *request);
struct kp_family *kp_create_growing(const struct kp_outlet *outlet, enum kinperf_follow follow,
				    struct kinperf_refusal *refusal);
int kp_describe(const struct kp_family *family, struct kinperf_create *request);

#endif /* KP_CREATE_H */
