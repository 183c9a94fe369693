/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_LISTING_H
#define KP_LISTING_H

#include <kinperf.h>

struct kp_family;

int kp_list_members(struct kp_family *family, struct kinperf_members *request);

#endif /* KP_LISTING_H */
