/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_OPEN_H
#define KP_OPEN_H

struct kp_request;

int kp_perf_open(struct kp_request *request);

#endif /* KP_OPEN_H */
