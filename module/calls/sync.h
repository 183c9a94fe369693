/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SYNC_H
#define KP_SYNC_H

struct kinperf_sync;
struct kp_family;

int kp_sync(const struct kp_family *family, struct kinperf_sync *request);

#endif /* KP_SYNC_H */
