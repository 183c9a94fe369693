/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LKP_DEVICE_H
#define LKP_DEVICE_H

#include "libkinperf.h"

struct lkp_device {
	int fd;
	struct kinperf_info info;
};

static inline bool lkp_can_share_pmu(const struct kinperf_info *info)
{
	return info->features & KINPERF_FEATURE_SHARING;
}

/* After a success the caller closes the fd. */
int lkp_device_open(struct lkp_device *device, struct kinperf_error *error);
/* Returns the new family's fd. @options then has the ring size and watermark that were used. */
int lkp_device_create(const struct lkp_device *device, const struct kinperf_events *events,
		      struct kinperf_options *options, struct kinperf_error *error);

#endif
