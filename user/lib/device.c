// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opening /dev/kinperf and asking what it offers. It stays open only while a call lasts. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device.h"
#include "error.h"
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
