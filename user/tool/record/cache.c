// SPDX-License-Identifier: GPL-2.0
#include "cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

#define LINKS ".build-id"
#define MAX_NAME_LENGTH 200
#define MAX_PATH_LENGTH 2048 /* leaves room for the cache's own path */
#define COPY_STEP (1 << 20)

int cache_prepare(const char *cache)
{
	char *path = xasprintf("%s/", cache);
	int error = 0;

	for (char *slash = strchr(path + 1, '/'); slash && !error; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, 0755) && errno != EEXIST)
			error = errno;
		*slash = '/';
	}
	if (!error && eaccess(path, W_OK | X_OK))
		error = errno;
	free(path);
	return error;
}

bool cache_has(const char *cache, const struct build_id *id, const char *kind)
{
	char text[BUILD_ID_TEXT_SIZE], *path;
	struct stat status;
	bool found;

	build_id_format(id, text);
	path = xasprintf("%s/" LINKS "/%.2s/%s/%s", cache, text, text + 2, kind);
	found = !stat(path, &status) && S_ISREG(status.st_mode);
	free(path);
	return found;
}

/*
 * A task chooses its files' paths, and a memfd's name may even hold "../". No name here may lead
 * upwards or among the links, nor become two lines of the list that perf archive gives to tar.
 */
static char *entry_path(const char *path, const char *id)
{
	char *entry = xcalloc(strlen(path) + BUILD_ID_TEXT_SIZE + 1, 1), *to = entry;
	char *const names = xstrndup(path, MAX_PATH_LENGTH);
	char *rest;

	for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
		if (!strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, LINKS) ||
		    name[0] == '-')
			name[0] = '_';
		for (size_t i = 0; name[i] && i < MAX_NAME_LENGTH; i++)
			*to++ = (char)((uint8_t)name[i] < ' ' || strchr("\\*?", name[i]) ? '_' :
											   name[i]);
		*to++ = '/';
	}
	memcpy(to, id, strlen(id) + 1);
	free(names);
	return entry;
}

/* Open @path below @cache, making what is missing. Returns an fd, or a negative errno. */
static int enter(const char *cache, const char *path)
{
	int fd = open(cache, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char *const names = xstrdup(path);
	char *rest;

	if (fd < 0)
		fd = -errno;
	for (char *name = strtok_r(names, "/", &rest); name && fd >= 0;
	     name = strtok_r(NULL, "/", &rest)) {
		const int parent = fd;

		fd = mkdirat(parent, name, 0755) && errno != EEXIST ?
			     -1 :
			     openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		if (fd < 0)
			fd = -errno;
		close(parent);
	}
	free(names);
	return fd;
}

/* Private, as the recording is: the original may lie where others cannot look. */
static int put_file(int entry, const struct cache_item *item)
{
	char draft[64];
	int fd, error;

	snprintf(draft, sizeof(draft), ".partial-%d-%" PRIx64, getpid(), now_ns());
	fd = openat(entry, draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return errno;
	error = item->fill(fd, item->context);
	if (close(fd) && !error)
		error = errno;
	if (!error && linkat(entry, draft, entry, item->kind, 0) && errno != EEXIST)
		error = errno;
	unlinkat(entry, draft, 0);
	return error;
}

static int put_link(const char *cache, const char *id, const char *entry)
{
	char *path = xasprintf(LINKS "/%.2s", id), *target = xasprintf("../../%s", entry);
	const int links = enter(cache, path);
	int error = links < 0 ? -links : 0;

	if (!error) {
		if (symlinkat(target, links, id + 2) && errno != EEXIST)
			error = errno;
		close(links);
	}
	free(target);
	free(path);
	return error;
}

int cache_store(const char *cache, const struct cache_item *item)
{
	char id[BUILD_ID_TEXT_SIZE], *path;
	int entry, error;

	if (cache_has(cache, &item->id, item->kind))
		return 0;
	build_id_format(&item->id, id);
	path = entry_path(item->path, id);
	entry = enter(cache, path);
	error = entry < 0 ? -entry : put_file(entry, item) ?: put_link(cache, id, path);
	if (entry >= 0)
		close(entry);
	free(path);
	/* Something else may have had the file's name, or the link's. */
	return error ?: cache_has(cache, &item->id, item->kind) ? 0 : EEXIST;
}

/* A copy, where perf makes a hard link: that would change when the program is overwritten. */
int cache_copy(int to, int from, _Atomic uint64_t *progress)
{
	struct stat source;
	off_t done = 0;

	if (fstat(from, &source))
		return errno;
	while (done < source.st_size) {
		struct statvfs disk;
		ssize_t count;

		/* A task can map a sparse file of any size, which must not fill the disk. */
		if (!fstatvfs(to, &disk) && disk.f_blocks &&
		    (uint64_t)(source.st_size - done) > disk.f_bavail * disk.f_frsize / 2)
			return ENOSPC;
		count = sendfile(to, from, &done, COPY_STEP);
		if (count <= 0)
			return count ? errno : ESTALE;
		if (progress)
			*progress += count;
	}
	return 0;
}

static const char *cause_of(int error)
{
	switch (error) {
	case ESTALE:
		return "it changed while it was being copied";
	case ENOEXEC:
		return "it has no build id, and its copy could not be given one";
	case ENOSPC:
		return "it would take more than half of the free space";
	case EEXIST:
		return "a broken entry is in the way";
	default:
		return strerror(error);
	}
}

void cache_warn_of_failure(const char *cache, const char *path, int error)
{
	print_warning("cannot keep '%s' in the build-id cache '%s': %s; its samples may have no "
		      "names, so mend that or name another cache with --buildid-dir",
		      path, cache, cause_of(error));
}
