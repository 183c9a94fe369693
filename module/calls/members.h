/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_MEMBERS_H
#define KP_MEMBERS_H

#include <kinperf.h>

struct kp_family;

int kp_list_members(struct kp_family *family, struct kinperf_members *request);

#endif /* KP_MEMBERS_H */
