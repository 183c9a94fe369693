// SPDX-License-Identifier: LGPL-2.1-or-later
/* The calls that only a family with resource events has. */
#include <errno.h>
#include <sys/ioctl.h>

#include "family.h"

int kinperf_take_peak(struct kinperf_family *family, uint64_t *rss)
{
	struct kinperf_peak request = { .size = sizeof(request) };

	if (ioctl(family->fd, KINPERF_IOC_TAKE_PEAK, &request) < 0)
		return -errno;
	*rss = request.rss;
	return 0;
}

int kinperf_sample_waits(struct kinperf_family *family, uint64_t *cursor)
{
	struct kinperf_waits request = { .size = sizeof(request), .cursor = *cursor };

	if (ioctl(family->fd, KINPERF_IOC_SAMPLE_WAITS, &request) < 0)
		return -errno;
	*cursor = request.cursor;
	return request.cursor != 0;
}
