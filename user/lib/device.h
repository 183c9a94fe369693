/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LKP_DEVICE_H
#define LKP_DEVICE_H

#include "libkinperf.h"

#define LKP_GUEST_FLAGS (KINPERF_EVENT_WITH_GUEST | KINPERF_EVENT_EXCLUDE_HOST)

struct lkp_device {
	int fd;
	struct kinperf_info info;
};

/* Whether a PMU's driver counts it, rather than the kernel's core or the module. */
static inline bool lkp_event_is_on_pmu(const struct kinperf_event *event)
{
	return event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT &&
	       event->type != PERF_TYPE_BREAKPOINT && event->type != KINPERF_TYPE_RESOURCE;
}

/* After a success the caller closes the fd. */
int lkp_device_open(struct lkp_device *device, struct kinperf_error *error);
/* Returns the new family's fd. @options then has the ring size and watermark that were used. */
int lkp_device_create(const struct lkp_device *device, const struct kinperf_events *events,
		      struct kinperf_options *options, struct kinperf_error *error);

#endif
