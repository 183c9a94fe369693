/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SOURCES_H
#define KP_SOURCES_H

struct kinperf_refusal;
struct kp_family;

void kp_sources_init(struct kp_family *family);
int kp_sources_get_counters(struct kp_family *family, struct kinperf_refusal *refusal);
void kp_sources_put_counters(struct kp_family *family);

#endif /* KP_SOURCES_H */
