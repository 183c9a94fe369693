/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SOURCES_H
#define KP_SOURCES_H

#include <linux/types.h>

struct kinperf_create;
struct kp_family;

void kp_sources_init(struct kp_family *family);
int kp_sources_get_counters(struct kp_family *family, struct kinperf_create *request);
void kp_sources_put_counters(struct kp_family *family);
int kp_sources_set_enabled(struct kp_family *family, bool enabled);
void kp_sources_follow_attach(struct kp_family *family);

#endif /* KP_SOURCES_H */
