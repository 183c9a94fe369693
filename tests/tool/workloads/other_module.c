// SPDX-License-Identifier: GPL-2.0
/*
 * For LD_PRELOAD: the module seems to be release 99.0, with the ABI in $OTHER_ABI and the features in
 * $OTHER_FEATURES if those are set. Without the backend among them, it does not know PERF_OPEN.
 */
#include <errno.h>
#include <kinperf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int fd, unsigned long request, ...)
{
	const char *abi = getenv("OTHER_ABI"), *features = getenv("OTHER_FEATURES");
	va_list arguments;

	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);

	va_end(arguments);
	if (request == KINPERF_IOC_PERF_OPEN && features &&
	    !(strtoul(features, NULL, 10) & KINPERF_FEATURE_BACKEND)) {
		errno = ENOTTY;
		return -1;
	}

	const int result = (int)syscall(SYS_ioctl, fd, request, argument);

	if (!result && request == KINPERF_IOC_INFO) {
		struct kinperf_info *info = argument;

		snprintf(info->version, sizeof(info->version), "99.0");
		if (abi)
			info->abi_version = strtoul(abi, NULL, 10);
		if (features)
			info->features = strtoul(features, NULL, 10);
	}
	return result;
}
