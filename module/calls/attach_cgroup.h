/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ATTACH_CGROUP_H
#define KP_ATTACH_CGROUP_H

#include <kinperf.h>

struct kp_family;

int kp_attach_cgroup(struct kp_family *family, struct kinperf_attach *request);

#endif /* KP_ATTACH_CGROUP_H */
