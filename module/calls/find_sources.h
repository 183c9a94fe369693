/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_FIND_SOURCES_H
#define KP_FIND_SOURCES_H

struct kinperf_refusal;
struct kp_family;

int kp_find_sources(struct kp_family *family, struct kinperf_refusal *refusal);

#endif /* KP_FIND_SOURCES_H */
