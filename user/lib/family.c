// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a family is, and the calls that act on the whole of it. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "family.h"
#include "sized.h"

ino_t lkp_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
}

int kinperf_fd(const struct kinperf_family *family)
{
	return family->fd;
}

const struct kinperf_events *kinperf_family_events(const struct kinperf_family *family)
{
	return family->events;
}

size_t kinperf_nr_events(const struct kinperf_family *family)
{
	return family->nr_events;
}

int kinperf_get_options(const struct kinperf_family *family, struct kinperf_options *options)
{
	return lkp_copy_out(&lkp_options_shape, options, &family->options);
}

const struct kinperf_mapping *kinperf_layout(const struct kinperf_family *family)
{
	return family->layout;
}

static int command(const struct kinperf_family *family, unsigned long request)
{
	return ioctl(family->fd, request, 0UL) ? -errno : 0;
}

int kinperf_enable(struct kinperf_family *family)
{
	return command(family, KINPERF_IOC_ENABLE);
}

int kinperf_disable(struct kinperf_family *family)
{
	return command(family, KINPERF_IOC_DISABLE);
}

int kinperf_ack(struct kinperf_family *family)
{
	return command(family, KINPERF_IOC_ACK);
}
