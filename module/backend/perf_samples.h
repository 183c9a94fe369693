/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PERF_SAMPLES_H
#define KP_PERF_SAMPLES_H

#include <linux/perf_event.h>

struct kp_family;
struct kp_occasion;

#define KP_SERVED_SAMPLE_TYPE                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |          \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |           \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC)

/* As in struct kp_outlet. */
bool kp_views_want_here(const struct kp_family *family, unsigned int event);
void kp_views_sample(struct kp_family *family, unsigned int event, struct kp_occasion *occasion);
void kp_views_lose_sample(struct kp_family *family, unsigned int event);

#endif /* KP_PERF_SAMPLES_H */
