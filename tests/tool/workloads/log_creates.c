// SPDX-License-Identifier: GPL-2.0
/* For LD_PRELOAD: prints "exact", "shared" or "refused" on stdout for each CREATE. */
#include <errno.h>
#include <kinperf.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void log_create(const struct kinperf_create *request, int result)
{
	const char *kind = request->flags & KINPERF_CREATE_SHARE_PMU ? "shared" : "exact";
	const int code = errno;

	dprintf(STDOUT_FILENO, "%s\n", result < 0 ? "refused" : kind);
	errno = code;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;

	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);

	va_end(arguments);

	const int result = (int)syscall(SYS_ioctl, fd, request, argument);

	if (request == KINPERF_IOC_CREATE)
		log_create(argument, result);
	return result;
}
