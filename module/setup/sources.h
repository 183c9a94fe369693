/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SOURCES_H
#define KP_SOURCES_H

#include <linux/types.h>

struct kinperf_create;
struct kp_counter_refusal;
struct kp_family;
struct kp_source;

void kp_sources_init(struct kp_family *family);
int kp_sources_get_counters(struct kp_family *family, struct kinperf_create *request);
void kp_sources_put_counters(struct kp_family *family);
int kp_sources_set_enabled(struct kp_family *family, bool enabled);
void kp_sources_follow_attach(struct kp_family *family);
int kp_sources_wake_samplers(struct kp_family *family, bool wake);
int kp_source_get_counters(const struct kp_family *family, struct kp_source *source,
			   struct kp_counter_refusal *refusal);

#endif /* KP_SOURCES_H */
