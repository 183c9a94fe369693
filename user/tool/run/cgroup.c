// SPDX-License-Identifier: GPL-2.0
#include "cgroup.h"

#include <errno.h>
#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"

static char *find_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *entry;
	char *directory = NULL;

	while (mounts && !directory && (entry = getmntent(mounts)))
		if (!strcmp(entry->mnt_type, "cgroup2"))
			directory = xstrdup(entry->mnt_dir);
	if (!directory)
		die("/proc/self/mounts lists no cgroup2; run 'mount -t cgroup2 none /sys/fs/cgroup'");
	endmntent(mounts);
	return directory;
}

char *cgroup_directory(const char *name)
{
	char *mount = find_mount();
	const size_t length = strlen(mount);

	if (!strncmp(name, mount, length) && (!name[length] || name[length] == '/'))
		name += length;

	char *directory = xasprintf("%s/%s", mount, name + strspn(name, "/"));

	free(mount);
	return directory;
}

static int fail(struct kinperf_error *error, int code, const char *directory)
{
	const char *cause = strerror(code);
	const char *advice = "check its permissions, or run as root";

	if (code == ENOENT) {
		cause = "there is no such cgroup";
		advice = "/proc/PID/cgroup names the one that a process is in";
	} else if (code == EOPNOTSUPP) {
		cause = "it holds threads, not processes";
		advice = "name the cgroup above it";
	}
	*error = (struct kinperf_error){ .code = code };
	snprintf(error->message, sizeof(error->message), "cannot attach to '%.300s': %s; %s",
		 directory, cause, advice);
	return -code;
}

static int attach_process(struct kinperf_family *family, pid_t pid, struct cgroup_scan *scan,
			  struct kinperf_error *error)
{
	struct kinperf_attached attached = {};

	/* A process of another pid namespace is listed as 0. */
	int result = pid ? kinperf_attach(family, pid, KINPERF_SCOPE_PROCESS, &attached, error) :
			   -EPERM;

	if (result == -ESRCH)
		return 0;
	if (result < 0 && result != -EPERM)
		return result;
	scan->attached += attached.joined > 0;
	scan->denied += result == -EPERM || attached.denied;
	return 0;
}

static int attach_listed(struct kinperf_family *family, const FTSENT *cgroup,
			 struct cgroup_scan *scan, struct kinperf_error *error)
{
	char *path = xasprintf("%s/cgroup.procs", cgroup->fts_path);
	FILE *list = fopen(path, "re");
	int problem = list ? 0 : errno;
	const pid_t self = getpid();
	char line[32];
	int result = 0;

	free(path);
	if (list) {
		while (!result && fgets(line, sizeof(line), list)) {
			const pid_t pid = (pid_t)strtol(line, NULL, 10);

			if (pid != self)
				result = attach_process(family, pid, scan, error);
		}
		problem = ferror(list) ? errno : 0;
		fclose(list);
	}
	if (problem == ENODEV)
		problem = ENOENT;
	/* One below may have just been removed, or be threaded, and then its parent lists it. */
	if (cgroup->fts_level != FTS_ROOTLEVEL && (problem == ENOENT || problem == EOPNOTSUPP))
		return result;
	return problem ? fail(error, problem, cgroup->fts_path) : result;
}

int cgroup_attach(struct kinperf_family *family, const char *directory, struct cgroup_scan *scan,
		  struct kinperf_error *error)
{
	char *const roots[] = { (char *)directory, NULL };
	struct statfs filesystem;
	const FTSENT *entry;
	int result = 0;

	*scan = (struct cgroup_scan){};
	if (statfs(directory, &filesystem))
		return fail(error, errno == EACCES ? EACCES : ENOENT, directory);
	if (filesystem.f_type != CGROUP2_SUPER_MAGIC)
		return fail(error, ENOENT, directory);

	FTS *walk = must_have(fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL));

	while (!result && (entry = fts_read(walk))) {
		if (entry->fts_info == FTS_D)
			result = attach_listed(family, entry, scan, error);
		else if (entry->fts_level == FTS_ROOTLEVEL && entry->fts_info != FTS_DP)
			result = fail(error, entry->fts_errno ?: ENOENT, directory);
	}
	fts_close(walk);
	return result;
}
