// SPDX-License-Identifier: LGPL-2.1-or-later
/* The calls that only a family with resource events has. */
#include <errno.h>
#include <sys/ioctl.h>

#include "family.h"

/* A module that is too old for the call has no family with resources either. */
static int call(const struct kinperf_family *family, unsigned long command, void *request)
{
	if (!ioctl(family->fd, command, request))
		return 0;
	return errno == ENOTTY ? -EOPNOTSUPP : -errno;
}

int kinperf_take_peak(struct kinperf_family *family, uint64_t *rss)
{
	struct kinperf_peak request = { .size = sizeof(request) };
	const int result = call(family, KINPERF_IOC_TAKE_PEAK, &request);

	if (result)
		return result;
	*rss = request.rss;
	return 0;
}

int kinperf_sample_waits(struct kinperf_family *family, uint64_t *cursor)
{
	struct kinperf_waits request = { .size = sizeof(request), .cursor = *cursor };
	const int result = call(family, KINPERF_IOC_SAMPLE_WAITS, &request);

	if (result)
		return result;
	*cursor = request.cursor;
	return request.cursor != 0;
}
