// SPDX-License-Identifier: GPL-2.0
#include "diagnosis.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/alloc.h"

#define GROUP "kinperf"
#define NOT_LOADED "the kinperf module is not loaded"
#define MODPROBE "'sudo modprobe kinperf'"
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
/* An ordinary user's PATH has no sbin. */
#define MODINFO "PATH=/usr/sbin:/sbin:/usr/bin:/bin modinfo 2>/dev/null "

#define LINE_SIZE 256

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

bool module_is_loaded(void)
{
	return exists("/sys/module/kinperf");
}

static void take_line(FILE *file, char line[LINE_SIZE])
{
	if (!fgets(line, LINE_SIZE, file))
		line[0] = '\0';
	line[strcspn(line, "\n")] = '\0';
}

/* Zeros if the file cannot be read. */
static void read_line(const char *path, char line[LINE_SIZE])
{
	FILE *file = fopen(path, "re");

	memset(line, 0, LINE_SIZE);
	if (!file)
		return;
	take_line(file, line);
	fclose(file);
}

bool setting_is(const char *path, const char *value)
{
	char line[LINE_SIZE];

	read_line(path, line);
	return !strcmp(line, value);
}

uint64_t kernel_max_sample_rate(void)
{
	char line[LINE_SIZE];

	read_line("/proc/sys/kernel/perf_event_max_sample_rate", line);
	return strtoull(line, NULL, 10);
}

/* Whether modprobe would find a module for this kernel. @signer is empty for an unsigned one. */
static bool find_module(char signer[LINE_SIZE])
{
	/* NOLINTNEXTLINE(cert-env33-c): the command is a constant. */
	FILE *modinfo = popen(MODINFO "-F signer kinperf", "re");

	if (!modinfo)
		return false;
	take_line(modinfo, signer);
	return !pclose(modinfo);
}

/* What makes this kernel refuse modules that no trusted key has signed, or NULL. */
static const char *signature_policy(void)
{
	char lockdown[LINE_SIZE], secure_boot[LINE_SIZE];

	read_line("/sys/kernel/security/lockdown", lockdown);
	read_line(SECURE_BOOT, secure_boot);

	const bool locked_down = lockdown[0] && !strstr(lockdown, "[none]");

	if (!locked_down && !setting_is("/sys/module/module/parameters/sig_enforce", "Y"))
		return NULL;
	/* An EFI variable's value follows four bytes of attributes. */
	if (secure_boot[4] == 1)
		return "Secure Boot";
	return locked_down ? "kernel lockdown" : "module.sig_enforce";
}

static char *why_not_built(const char *release)
{
	char modules[LINE_SIZE], headers[LINE_SIZE];

	snprintf(modules, sizeof(modules), "/lib/modules/%s", release);
	snprintf(headers, sizeof(headers), "/lib/modules/%s/build", release);
	if (!exists(modules))
		return xasprintf(NOT_LOADED " and there is no %s, as in a container; on the host, "
					    "install kinperf-dkms and run " MODPROBE,
				 modules);
	if (!exists("/var/lib/dkms/kinperf"))
		return xasprintf(NOT_LOADED
				 " and not built for this kernel; install linux-headers-%s "
				 "and kinperf-dkms (or run 'sudo dkms install .' in the "
				 "source), then run " MODPROBE,
				 release);
	if (!exists(headers))
		return xasprintf(NOT_LOADED " and not built for this kernel, whose headers are "
					    "missing; install linux-headers-%s, then run " MODPROBE,
				 release);
	return xasprintf(NOT_LOADED " and not built for this kernel; run 'sudo dkms autoinstall -k "
				    "%s', which names a log if it fails, then " MODPROBE,
			 release);
}

static char *why_not_loaded(void)
{
	const char *policy = signature_policy();
	char signer[LINE_SIZE];
	struct utsname kernel;

	uname(&kernel);
	if (!find_module(signer))
		return why_not_built(kernel.release);
	if (setting_is("/proc/sys/kernel/modules_disabled", "1"))
		return xstrdup(NOT_LOADED
			       " and kernel.modules_disabled forbids loading it; list it "
			       "in /etc/modules-load.d, and reboot");
	if (policy && !signer[0])
		return xasprintf(NOT_LOADED
				 " and is unsigned, which %s refuses; install it through "
				 "DKMS, which signs it, then run 'sudo mokutil --import "
				 "/var/lib/dkms/mok.pub' and reboot",
				 policy);
	if (policy)
		return xasprintf(NOT_LOADED
				 " and %s refuses it unless its key (%s) is enrolled; if " MODPROBE
				 " is refused, run 'sudo mokutil --import "
				 "/var/lib/dkms/mok.pub' and reboot",
				 policy, signer);
	return xstrdup(NOT_LOADED "; run " MODPROBE);
}

static bool lists_caller(const struct group *group)
{
	const struct passwd *caller = getpwuid(geteuid());

	for (char *const *name = group->gr_mem; caller && *name; name++)
		if (!strcmp(*name, caller->pw_name))
			return true;
	return false;
}

/* NULL where the library's advice, to join the group, is the right one. */
static char *why_not_permitted(void)
{
	const mode_t group_access = S_IRGRP | S_IWGRP;
	struct stat device;

	if (!faccessat(AT_FDCWD, KINPERF_DEVICE, R_OK | W_OK, AT_EACCESS) || errno != EACCES ||
	    stat(KINPERF_DEVICE, &device))
		return NULL;
	if (!device.st_gid || (device.st_mode & group_access) != group_access)
		return xstrdup("no permission to open " KINPERF_DEVICE ", which udev has not given "
			       "to the " GROUP " group; install its rule (kinperf-dkms or 'make "
			       "install'), then run 'sudo systemd-sysusers && sudo udevadm control "
			       "--reload && sudo udevadm trigger " KINPERF_DEVICE "'");

	const struct group *group = getgrgid(device.st_gid);

	if (!group || strcmp(group->gr_name, GROUP) != 0)
		return xasprintf("no permission to open " KINPERF_DEVICE ", which belongs to group "
				 "%u; join that group, in a container with '--group-add %u'",
				 device.st_gid, device.st_gid);
	if (lists_caller(group))
		return xstrdup("no permission to open " KINPERF_DEVICE
			       ", since this login is older "
			       "than your place in the " GROUP " group; log in again, or run "
			       "'newgrp " GROUP "'");
	return NULL;
}

char *diagnose(const struct kinperf_error *error)
{
	char *diagnosis = NULL;

	if (error->code == ENODEV && !module_is_loaded())
		diagnosis = why_not_loaded();
	else if (error->code == EPERM)
		diagnosis = why_not_permitted();
	return diagnosis ?: xstrdup(error->message);
}
