/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_CREATE_H
#define KP_CREATE_H

struct kinperf_create;
struct kp_family;

struct kp_family *kp_create(struct kinperf_create *request);
int kp_describe(const struct kp_family *family, struct kinperf_create *request);

#endif /* KP_CREATE_H */
