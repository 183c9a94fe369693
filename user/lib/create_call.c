// SPDX-License-Identifier: LGPL-2.1-or-later
/* The CREATE call: what is checked before it, and its repeats with smaller rings. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "device.h"
#include "error.h"
#include "events.h"
#include "refusal.h"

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
	if (event->flags & LKP_GUEST_FLAGS && lkp_event_is_on_pmu(event) &&
	    !lkp_can_share_pmu(info))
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
	if (options->flags & KINPERF_CREATE_SHARE_PMU && !lkp_can_share_pmu(info))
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
static uint32_t needless_flags(size_t index, const struct kinperf_options *options,
			       const struct kinperf_info *info)
{
	const bool may_be_grouped = index && options->flags & KINPERF_CREATE_SHARE_PMU;

	return (may_be_grouped ? 0 : KINPERF_EVENT_GROUPED) |
	       (lkp_can_share_pmu(info) ? 0 : LKP_GUEST_FLAGS);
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
		array[i].flags &= ~needless_flags(i, options, &device->info);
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
