// SPDX-License-Identifier: GPL-2.0
#include "cgroup.h"

#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

#define USUAL_MOUNT "/sys/fs/cgroup"
/* How /proc/PID/cgroup begins the line of cgroup2. */
#define PROC_PREFIX "0::"
#define BY_PID "name its processes with -p, or in export with pidfile: or comm:"

static bool lies_on(const char *path, long magic)
{
	struct statfs filesystem;

	return !statfs(path, &filesystem) && filesystem.f_type == magic;
}

/* The first mount of @type that has @path in it and is not covered by another, or NULL. */
static char *find_mount(const char *type, long magic, const char *path)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *entry;
	char *found = NULL;

	if (!mounts)
		die("cannot read /proc/self/mounts: %m; check that /proc is mounted");
	while (!found && (entry = getmntent(mounts))) {
		char *within = xasprintf("%s/%s", entry->mnt_dir, path);

		if (!strcmp(entry->mnt_type, type) && lies_on(within, magic))
			found = xstrdup(entry->mnt_dir);
		free(within);
	}
	endmntent(mounts);
	return found;
}

static bool version_1_has(const char *path)
{
	char *mount = find_mount("cgroup", CGROUP_SUPER_MAGIC, path);
	char *with_controller = xasprintf(USUAL_MOUNT "/%s", path);
	const bool found = mount || lies_on(with_controller, CGROUP_SUPER_MAGIC) ||
			   (*path == '/' && lies_on(path, CGROUP_SUPER_MAGIC));

	free(with_controller);
	free(mount);
	return found;
}

static const char *find_version_2(void)
{
	static const char *mount;

	return mount = mount ?: find_mount("cgroup2", CGROUP2_SUPER_MAGIC, "");
}

bool cgroup_is_mounted(void)
{
	return find_version_2();
}

const char *cgroup_mount(void)
{
	const char *mount = find_version_2();

	if (!mount && version_1_has(""))
		die("this host has only cgroups of version 1, and kinperf follows only cgroup2; "
		    "find the cgroup's cgroup.procs, and " BY_PID);
	if (!mount)
		die("no cgroups are mounted here; run 'mount -t cgroup2 none " USUAL_MOUNT "'");
	return mount;
}

/* What follows @directory in @path, or NULL if @path is neither that directory nor below it. */
static const char *below(const char *directory, const char *path)
{
	const size_t length = strlen(directory);

	if (strncmp(path, directory, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length;
}

static char *directory_of(const char *name)
{
	const char *mount = cgroup_mount();
	char *words = xstrdup(below(mount, name) ?: below(PROC_PREFIX, name) ?: name);
	char *directory = xcalloc(strlen(mount) + strlen(words) + 2, 1);
	char *const top = stpcpy(directory, mount);
	char *end = top, *rest = words;

	for (const char *word; (word = strtok_r(rest, "/", &rest));) {
		if (!strcmp(word, ".."))
			end = strrchr(top, '/') ?: top;
		else if (strcmp(word, ".") != 0)
			end = stpcpy(stpcpy(end, "/"), word);
		*end = '\0';
	}
	free(words);
	return directory;
}

char *cgroup_directory(const char *name)
{
	char *directory = directory_of(name);

	/* A cgroup's name may end in a space, but more often the space came with a paste. */
	if (cgroup_exists(directory))
		return directory;
	free(directory);

	char *trimmed = text_trimmed(name);

	directory = directory_of(trimmed);
	if (!cgroup_exists(directory) && version_1_has(trimmed))
		die("'%s' is a cgroup of version 1, and kinperf follows only cgroup2; " BY_PID,
		    trimmed);
	free(trimmed);
	return directory;
}

const char *cgroup_path(const char *directory)
{
	const char *path = directory + strlen(cgroup_mount());

	return *path ? path + 1 : "/";
}

bool cgroup_exists(const char *directory)
{
	struct stat status;

	return !stat(directory, &status) && S_ISDIR(status.st_mode);
}

/* The rest of the first line of @directory/@name that begins with @key, or NULL. */
static char *read_value(const char *directory, const char *name, const char *key)
{
	char *path = xasprintf("%s/%s", directory, name);
	FILE *file = fopen(path, "re");
	char *line = NULL, *value = NULL;
	size_t size;

	while (file && !value && getline(&line, &size, file) > 0)
		if (!strncmp(line, key, strlen(key)))
			value = xstrndup(line + strlen(key), strcspn(line + strlen(key), "\n"));
	if (file)
		fclose(file);
	free(line);
	free(path);
	return value;
}

static uint64_t read_number(const char *directory, const char *name, const char *key)
{
	char *value = read_value(directory, name, key);
	const uint64_t number = value ? strtoull(value, NULL, 10) : 0;

	free(value);
	return number;
}

bool cgroup_is_populated(const char *directory)
{
	/* The root has no cgroup.events. */
	return !strcmp(directory, cgroup_mount()) ||
	       read_number(directory, "cgroup.events", "populated ");
}

bool cgroup_holds_self(const char *directory)
{
	char *own = read_value("/proc/self", "cgroup", PROC_PREFIX);
	const bool holds = own && below(below(cgroup_mount(), directory), own);

	free(own);
	return holds;
}

uint64_t cgroup_usage_ns(const char *directory)
{
	return read_number(directory, "cpu.stat", "usage_usec ") * NSEC_PER_USEC;
}
