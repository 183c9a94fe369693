// SPDX-License-Identifier: LGPL-2.1-or-later
/* The calls on /dev/kinperf itself, which is open only while one lasts. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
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

int lkp_device_open(struct lkp_device *device, struct kinperf_error *error)
{
	int result;

	device->info = (struct kinperf_info){ .size = sizeof(device->info) };
	device->fd = open(KINPERF_DEVICE, O_RDWR | O_CLOEXEC);
	if (device->fd < 0)
		return explain_open(error, errno);
	result = get_info(device->fd, &device->info, error);
	if (result)
		close(device->fd);
	return result;
}

int kinperf_query(struct kinperf_info *info, struct kinperf_error *error)
{
	int result = lkp_check_size(&lkp_info_shape, info, error);
	struct lkp_device device;

	if (result)
		return result;
	result = lkp_device_open(&device, error);
	/* Also on failure: with EPROTO, it says which module is loaded. */
	lkp_copy_out(&lkp_info_shape, info, &device.info);
	if (!result)
		close(device.fd);
	return result;
}

static bool can_share(const struct kinperf_info *info)
{
	return info->features & KINPERF_FEATURE_SHARING;
}

static int check_event(const struct kinperf_event *event, const char *name,
		       const struct kinperf_info *info, struct kinperf_error *error)
{
	if (event->type == KINPERF_TYPE_TOOL)
		return lkp_fail(
			error, EOPNOTSUPP,
			"a family cannot count '%.128s', which only 'kinperf stat' measures; use task-clock",
			name);
	/* An older module would take the type for a PMU's, and blame the machine or the user. */
	if (event->type == KINPERF_TYPE_RESOURCE && !(info->features & KINPERF_FEATURE_RESOURCES))
		return lkp_fail(
			error, ENOENT,
			"the loaded module is too old to count '%.128s'; load the one that came with this library",
			name);
	if (event->flags & LKP_GUEST_FLAGS && lkp_event_is_on_pmu(event) && !can_share(info))
		return lkp_fail(
			error, EOPNOTSUPP,
			"the loaded module is too old to count a guest's time in '%.128s'; drop :G or set exclude_guest, or load the module that came with this library",
			name);
	return 0;
}

static int check_events(const struct kinperf_events *events, const struct kinperf_info *info,
			struct kinperf_error *error)
{
	if (!events->count)
		return lkp_fail(error, EINVAL,
				"a family needs at least one event; add one such as task-clock");
	for (size_t i = 0; i < events->count; i++) {
		const int result =
			check_event(&events->array[i], kinperf_events_name(events, i), info, error);

		if (result && error)
			error->refusal.event = i;
		if (result)
			return result;
	}
	return 0;
}

static int check_options(const struct kinperf_options *options, const struct kinperf_info *info,
			 struct kinperf_error *error)
{
	if (options->flags & KINPERF_CREATE_SHARE_PMU && !can_share(info))
		return lkp_fail(
			error, EOPNOTSUPP,
			"the loaded module is too old to let hardware events take turns; drop KINPERF_CREATE_SHARE_PMU, or load the module that came with this library");
	if (options->reserved)
		return lkp_fail(error, EINVAL,
				"the options' reserved field is not 0; start from a zeroed struct");
	if (options->min_ring_size > options->ring_size)
		return lkp_fail(error, EINVAL,
				"min_ring_size is above ring_size; lower it, or make it 0");
	return 0;
}

/* An older module refuses flags that it does not know, even those that would change nothing. */
static uint32_t idle_flags(size_t index, const struct kinperf_options *options,
			   const struct kinperf_info *info)
{
	const bool may_be_grouped = index && options->flags & KINPERF_CREATE_SHARE_PMU;

	return (may_be_grouped ? 0 : KINPERF_EVENT_GROUPED) |
	       (can_share(info) ? 0 : LKP_GUEST_FLAGS);
}

static struct kinperf_create create_request(const struct kinperf_event *array, size_t count,
					    const struct kinperf_options *options)
{
	return (struct kinperf_create){
		.size = sizeof(struct kinperf_create),
		.flags = options->flags,
		.events = (uintptr_t)array,
		.nr_events = count,
		.follow = options->follow,
		.publish_interval = options->publish_interval,
		.records = options->records,
		.sample_parts = options->sample_parts,
		.ring_size = options->ring_size,
		.watermark = options->watermark,
		.stack_size = options->stack_size,
		.refusal = { .event = -1, .cpu = -1 },
	};
}

static int send_create(const struct lkp_device *device, struct kinperf_create *request)
{
	int fd;

	/* An earlier call may have put the module's own size there. */
	request->size = sizeof(*request);
	fd = ioctl(device->fd, KINPERF_IOC_CREATE, request);
	return fd < 0 ? -errno : fd;
}

static bool may_halve_rings(const struct kinperf_create *refused, uint32_t min_ring_size)
{
	return refused->refusal.limit == KINPERF_LIMIT_USER_LOCKED_KB && min_ring_size &&
	       refused->ring_size / 2 >= MAX(min_ring_size, (uint32_t)getpagesize());
}

/* @request becomes the one that the result is for. */
static int create_what_fits(const struct lkp_device *device, struct kinperf_create *request,
			    uint32_t min_ring_size)
{
	int result = send_create(device, request);

	while (result == -EDQUOT && may_halve_rings(request, min_ring_size)) {
		struct kinperf_create smaller = *request;

		smaller.ring_size /= 2;
		smaller.watermark /= 2;
		smaller.refusal = (struct kinperf_refusal){ .event = -1, .cpu = -1 };
		result = send_create(device, &smaller);
		/* If the rings have become too small for a sample, the limit is still the cause. */
		if (result == -EMSGSIZE)
			return -EDQUOT;
		*request = smaller;
	}
	return result;
}

int lkp_device_create(const struct lkp_device *device, const struct kinperf_events *events,
		      struct kinperf_options *options, struct kinperf_error *error)
{
	int result = check_options(options, &device->info, error) ?:
			     check_events(events, &device->info, error);
	struct kinperf_create request;
	struct kinperf_event *array;

	if (result)
		return result;
	array = calloc(events->count, sizeof(*array));
	if (!array)
		return lkp_fail_system(error, ENOMEM, "create a family");
	for (size_t i = 0; i < events->count; i++) {
		array[i] = lkp_whole_event(events, i);
		array[i].flags &= ~idle_flags(i, options, &device->info);
	}
	request = create_request(array, events->count, options);
	result = create_what_fits(device, &request, options->min_ring_size);
	free(array);
	if (result < 0)
		return lkp_explain_create(error, -result, &request, events, &device->info);
	options->ring_size = request.ring_size;
	options->watermark = request.watermark;
	return result;
}

static int probe(const struct kinperf_event *event, bool shares, struct kinperf_error *error)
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
	if (shares && can_share(&device.info))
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
	return probe(event, false, error);
}

int kinperf_event_probe_shared(const struct kinperf_event *event, struct kinperf_error *error)
{
	return probe(event, true, error);
}
