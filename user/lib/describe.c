// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asking the module how the family behind a passed fd was created. */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "error.h"
#include "family.h"

/*
 * The module would cut a later release's events to this library's size. With room for more, one
 * that this library does not understand shows, and is refused.
 */
union roomy_event {
	struct kinperf_event event;
	uint64_t room[sizeof(struct kinperf_event) / sizeof(uint64_t) + 16];
};

static int explain_describe(struct kinperf_error *error, int code, int fd)
{
	struct kinperf_sync sync = { .size = sizeof(sync) };

	/* Every release of the module answers SYNC, and only on a family. */
	if (ioctl(fd, KINPERF_IOC_SYNC, &sync))
		return lkp_fail(
			error, EBADF,
			"fd %d is not a family's; pass what kinperf_fd() gives, and clear its close-on-exec flag before an exec",
			fd);
	return lkp_fail_system(error, code, "learn the family's events");
}

static int describe(int fd, struct kinperf_create *reply, union roomy_event *array, size_t count,
		    struct kinperf_error *error)
{
	*reply = (struct kinperf_create){
		.size = sizeof(*reply),
		.events = (uintptr_t)array,
		.nr_events = count,
	};
	return ioctl(fd, KINPERF_IOC_DESCRIBE, reply) ? explain_describe(error, errno, fd) : 0;
}

static int add_events(struct kinperf_events *events, const union roomy_event *array, size_t count,
		      struct kinperf_error *error)
{
	for (size_t i = 0; i < count; i++) {
		const int result = kinperf_events_add(events, &array[i].event, NULL);

		if (result == -E2BIG)
			return lkp_fail(
				error, E2BIG,
				"the family's event %zu has a field that is newer than libkinperf %s; update the library",
				i, KINPERF_VERSION);
		if (result)
			return lkp_fail_system(error, -result, "learn the family's events");
	}
	return 0;
}

int lkp_describe_family(int fd, struct kinperf_events *events, struct kinperf_options *options,
			struct kinperf_error *error)
{
	struct kinperf_create reply;
	int result = describe(fd, &reply, NULL, 0, error);
	union roomy_event *array;

	if (result)
		return result;
	*options = (struct kinperf_options){
		.size = sizeof(*options),
		.flags = reply.flags,
		.publish_interval = reply.publish_interval,
		.follow = reply.follow,
		.records = reply.records,
		.sample_parts = reply.sample_parts,
		.ring_size = reply.ring_size,
		.watermark = reply.watermark,
		.stack_size = reply.stack_size,
	};
	array = calloc(reply.nr_events, sizeof(*array));
	if (!array)
		return lkp_fail_system(error, ENOMEM, "learn the family's events");
	array->event.size = sizeof(*array);
	result = describe(fd, &reply, array, reply.nr_events, error);
	if (!result)
		result = add_events(events, array, reply.nr_events, error);
	free(array);
	return result;
}
