// SPDX-License-Identifier: LGPL-2.1-or-later
/* Trying an event, by creating a disabled family that has only that one. */
#include <unistd.h>

#include "device.h"
#include "events.h"
#include "sized.h"

static int try_event(const struct kinperf_event *event, bool shares, struct kinperf_error *error)
{
	struct kinperf_options options = { .flags = KINPERF_CREATE_DISABLED };
	struct kinperf_event copy;
	char name[LKP_NAME_SIZE];
	struct lkp_label label = { .name = name };
	const struct kinperf_events events = { .array = &copy, .labels = &label, .count = 1 };
	int fd, result = lkp_copy_in(&lkp_event_shape, &copy, event, error);
	struct lkp_device device;

	if (result || event->type == KINPERF_TYPE_TOOL)
		return result;
	if (event->sample_period)
		options.ring_size = getpagesize();
	lkp_describe_event(event, name);
	result = lkp_device_open(&device, error);
	if (result)
		return result;
	if (shares && lkp_can_share_pmu(&device.info))
		options.flags |= KINPERF_CREATE_SHARE_PMU;
	fd = lkp_device_create(&device, &events, &options, error);
	close(device.fd);
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

/* Only a counter that is pinned, as the caller's own would be, can tell whether that one fits. */
int kinperf_event_probe(const struct kinperf_event *event, struct kinperf_error *error)
{
	return try_event(event, false, error);
}

int kinperf_event_probe_shared(const struct kinperf_event *event, struct kinperf_error *error)
{
	return try_event(event, true, error);
}
