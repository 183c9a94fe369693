// SPDX-License-Identifier: GPL-2.0
#include "user.h"

#include <fcntl.h>
#include <grp.h>
#include <kinperf.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRIVATE_DIR "/dev/shm"
#define PRIVATE_DEVICE PRIVATE_DIR "/kinperf"

void grant_device_to_group(void)
{
	struct stat device;

	must(!stat(KINPERF_DEVICE, &device));
	must(!unshare(CLONE_NEWNS));
	must(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	must(!mount("tmpfs", PRIVATE_DIR, "tmpfs", 0, "mode=755"));
	must(!mknod(PRIVATE_DEVICE, S_IFCHR, device.st_rdev));
	must(!chown(PRIVATE_DEVICE, 0, DEVICE_GROUP));
	must(!chmod(PRIVATE_DEVICE, 0660));
	must(!mount(PRIVATE_DEVICE, KINPERF_DEVICE, NULL, MS_BIND, NULL));
}

void become_user(uid_t user)
{
	gid_t group = DEVICE_GROUP;

	must(!setgroups(1, &group));
	must(!setresgid(user, user, user));
	must(!setresuid(user, user, user));
	/* A change of user clears both. */
	must(!prctl(PR_SET_DUMPABLE, 1));
	must(!prctl(PR_SET_PDEATHSIG, SIGKILL));
}

int try_device_call_as(uid_t user, unsigned long command, void *argument)
{
	const int device = device_open();
	int result;

	must(!setresgid(user, user, 0) && !setresuid(user, user, 0));
	result = try_ioctl(device, command, argument);
	must(!setresuid(0, 0, 0) && !setresgid(0, 0, 0));
	must(!prctl(PR_SET_DUMPABLE, 1));
	close(device);
	return result;
}

int try_create_as(uid_t user, struct kinperf_create *request)
{
	return try_device_call_as(user, KINPERF_IOC_CREATE, request);
}

struct family family_create_as(uid_t user, struct kinperf_create *request)
{
	const int fd = try_create_as(user, request);

	must(fd >= 0);
	return family_map(fd);
}

bool user_child_fork(struct child *child, uid_t user)
{
	if (child_fork(child)) {
		become_user(user);
		child_pause();
		return true;
	}
	child_step(child);
	return false;
}

void install_own_program(const char *path, mode_t mode)
{
	int from = open("/proc/self/exe", O_RDONLY);
	int to = open(path, O_WRONLY | O_CREAT | O_EXCL, 0700);
	ssize_t copied;

	must(from >= 0 && to >= 0);
	while ((copied = sendfile(to, from, NULL, 1 << 20)))
		must(copied > 0);
	must(!fchmod(to, mode));
	close(from);
	close(to);
}
