/* SPDX-License-Identifier: GPL-2.0 */
/* Which events a recording samples, how often, and in which modes. */
#ifndef KINPERF_TOOL_RECORD_SAMPLING_H
#define KINPERF_TOOL_RECORD_SAMPLING_H

#include <libkinperf.h>

/* What the options ask of all events. */
struct sampling {
	uint64_t period; /* 0 if not given, as is the next */
	uint64_t frequency;
	uint32_t excluded; /* KINPERF_EVENT_EXCLUDE_* */
	bool off_cpu;
};

/* Give each event its period and filters, and add offcpu-time if that is asked for. May die. */
void sampling_apply(const struct sampling *sampling, struct kinperf_events *events);

#endif
