// SPDX-License-Identifier: LGPL-2.1-or-later
/* Who holds hardware counters through the module. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "device.h"
#include "error.h"

#define ACTION "list the holders of hardware counters"

/* The first call learns the stride, and the second has room for all that the module ever writes. */
static int fetch(int device, struct kinperf_holders *reply, char **buffer)
{
	size_t size;

	*reply = (struct kinperf_holders){ .size = sizeof(*reply) };
	if (ioctl(device, KINPERF_IOC_HOLDERS, reply))
		return errno;
	if (!reply->nr_holders)
		return 0;
	size = (size_t)KINPERF_MAX_HOLDERS * reply->stride;
	*buffer = calloc(1, size);
	if (!*buffer)
		return ENOMEM;
	*reply = (struct kinperf_holders){
		.size = sizeof(*reply),
		.buffer_size = size,
		.buffer = (uintptr_t)*buffer,
	};
	return ioctl(device, KINPERF_IOC_HOLDERS, reply) ? errno : 0;
}

static int walk(int device, kinperf_holder_fn *visit, void *context, struct kinperf_error *error)
{
	struct kinperf_holders reply;
	char *buffer = NULL;
	const int code = fetch(device, &reply, &buffer);
	int result = code ? lkp_fail_system(error, code, ACTION) : 0;

	for (size_t i = 0; !result && i < MIN(reply.nr_holders, KINPERF_MAX_HOLDERS); i++)
		result = visit((const void *)(buffer + i * reply.stride), context);
	free(buffer);
	if (!result && reply.nr_holders > KINPERF_MAX_HOLDERS)
		return lkp_fail(
			error, EOVERFLOW,
			"only %d of the %u uses of hardware counters are listed; close some families to see the rest",
			KINPERF_MAX_HOLDERS, reply.nr_holders);
	return result;
}

int kinperf_list_holders(kinperf_holder_fn *visit, void *context, struct kinperf_error *error)
{
	struct lkp_device device;
	int result = lkp_device_open(&device, error);

	if (result)
		return result;
	if (lkp_can_share_pmu(&device.info))
		result = walk(device.fd, visit, context, error);
	else
		result = lkp_fail(error, EOPNOTSUPP,
				  "the loaded module is too old to " ACTION
				  "; load the one that came with this library");
	close(device.fd);
	return result;
}
