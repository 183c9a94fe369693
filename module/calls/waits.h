/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_WAITS_H
#define KP_WAITS_H

#include <kinperf.h>

struct kp_family;

int kp_sample_waits(struct kp_family *family, struct kinperf_waits *request);

#endif /* KP_WAITS_H */
