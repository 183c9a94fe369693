/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PERF_EVENTS_H
#define KP_PERF_EVENTS_H

#include "state/counter.h"

/* A counter's events on one CPU, before anybody else knows them. */
struct kp_perf_events {
	struct perf_event *main;
	struct perf_event *twin; /* of a hardware sampler: it counts the same, with no period */
};

int kp_perf_events_create(struct kp_perf_events *events, struct kp_counter *counter,
			  unsigned int cpu, struct kp_counter_refusal *refusal);
void kp_perf_events_release(const struct kp_perf_events *events);

#endif /* KP_PERF_EVENTS_H */
