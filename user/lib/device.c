// SPDX-License-Identifier: LGPL-2.1-or-later
/* The calls on /dev/kinperf itself, which is open only while one lasts. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device.h"
#include "error.h"
#include "events.h"
#include "sized.h"

static int explain_open(struct kinperf_error *error, int code)
{
	bool absent = code == ENOENT || code == ENXIO || code == ENODEV;

	if (absent && access("/sys/module/kinperf", F_OK))
		return lkp_fail(
			error, ENODEV,
			"the kinperf module is not loaded; run 'sudo modprobe kinperf', or 'kinperf doctor' if that fails");
	if (absent)
		return lkp_fail(
			error, ENODEV,
			"the kinperf module is loaded, but %s is %s; in a container, pass the device in (--device %s), otherwise load the module again",
			KINPERF_DEVICE, code == ENOENT ? "missing" : "stale", KINPERF_DEVICE);
	if (code == EACCES)
		return lkp_fail(
			error, EPERM,
			"no permission to open %s; join the kinperf group ('sudo usermod -aG kinperf $USER', then log in again), or run as root",
			KINPERF_DEVICE);
	if (code == EPERM)
		return lkp_fail(
			error, EPERM,
			"a device cgroup or a security policy forbids opening %s; allow the device for this container (--device) or service (DeviceAllow=)",
			KINPERF_DEVICE);
	return lkp_fail_system(error, code, "open " KINPERF_DEVICE);
}

static int get_info(int device, struct kinperf_info *info, struct kinperf_error *error)
{
	if (ioctl(device, KINPERF_IOC_INFO, info)) {
		if (errno == ENOTTY)
			return lkp_fail(
				error, ENODEV,
				"%s is not the kinperf module's device; remove it and load the module again",
				KINPERF_DEVICE);
		return lkp_fail_system(error, errno, "query the kinperf module");
	}
	if (info->abi_version != KINPERF_ABI_VERSION)
		return lkp_fail(
			error, EPROTO,
			"the loaded module (%.*s) has ABI %u, but libkinperf %s needs ABI %d; install the same release of both, and load the module again",
			(int)sizeof(info->version), info->version, info->abi_version,
			KINPERF_VERSION, KINPERF_ABI_VERSION);
	return 0;
}

static int open_device(struct kinperf_info *info, struct kinperf_error *error)
{
	int device, result;

	*info = (struct kinperf_info){ .size = sizeof(*info) };
	device = open(KINPERF_DEVICE, O_RDWR | O_CLOEXEC);
	if (device < 0)
		return explain_open(error, errno);
	result = get_info(device, info, error);
	if (result) {
		close(device);
		return result;
	}
	return device;
}

int kinperf_query(struct kinperf_info *info, struct kinperf_error *error)
{
	struct kinperf_info known;
	int device, result = lkp_check_size(info, sizeof(known), "kinperf_info", error);

	if (result)
		return result;
	device = open_device(&known, error);
	/* Also on failure: with EPROTO, it says which module is loaded. */
	lkp_copy_out(info, &known, sizeof(known));
	if (device < 0)
		return device;
	close(device);
	return 0;
}

static int check_events(const struct kinperf_events *events, struct kinperf_error *error)
{
	if (!events || !events->count)
		return lkp_fail(error, EINVAL,
				"a family needs at least one event; add one such as task-clock");
	for (size_t i = 0; i < events->count; i++) {
		if (events->array[i].type != KINPERF_TYPE_TOOL)
			continue;
		lkp_fail(
			error, EOPNOTSUPP,
			"a family cannot count '%.128s', which only 'kinperf stat' measures; use task-clock",
			kinperf_events_name(events, i));
		if (error)
			error->refusal.event = i;
		return -EOPNOTSUPP;
	}
	return 0;
}

int lkp_device_create(const struct kinperf_events *events, const struct kinperf_options *options,
		      struct kinperf_error *error)
{
	struct kinperf_create request = {
		.size = sizeof(request),
		.flags = options->flags,
		.follow = options->follow,
		.publish_interval = options->publish_interval,
		.records = options->records,
		.sample_parts = options->sample_parts,
		.ring_size = options->ring_size,
		.watermark = options->watermark,
		.stack_size = options->stack_size,
		.refusal = { .event = -1, .cpu = -1 },
	};
	struct kinperf_info info;
	int device, result;

	result = check_events(events, error);
	if (result)
		return result;
	request.events = (uintptr_t)events->array;
	request.nr_events = events->count;

	device = open_device(&info, error);
	if (device < 0)
		return device;
	result = ioctl(device, KINPERF_IOC_CREATE, &request);
	if (result < 0)
		result = lkp_explain_create(error, errno, &request, events, &info);
	close(device);
	return result;
}

int kinperf_event_probe(const struct kinperf_event *event, struct kinperf_error *error)
{
	struct kinperf_options options = { .flags = KINPERF_CREATE_DISABLED };
	struct kinperf_event copy;
	char name[LKP_NAME_SIZE];
	struct lkp_label label = { .name = name };
	const struct kinperf_events events = { .array = &copy, .labels = &label, .count = 1 };
	int fd, result = lkp_copy_in(&copy, sizeof(copy), event, "kinperf_event", error);

	if (result || event->type == KINPERF_TYPE_TOOL)
		return result;
	if (event->sample_period)
		options.ring_size = getpagesize();
	lkp_describe_event(event, name);
	fd = lkp_device_create(&events, &options, error);
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}
