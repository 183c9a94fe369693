// SPDX-License-Identifier: GPL-2.0
/*
 * Each way to the file only yields a candidate, as an O_PATH fd, which opens nothing. A candidate is
 * taken if it is a regular file with the mapping's device and inode, and is older than the mapping.
 */
#include "mapped_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/clock.h"
#include "proc_maps.h"

#define PROC_PATH_SIZE 80

struct search {
	const struct perf_map *map;
	const char *path;
	int64_t mapped_at; /* on the clock of files' times */
	bool still_mapped;
	struct stat *status;
	int result; /* the fd, or the most telling failure so far */
};

static int64_t ns_of(struct timespec time)
{
	/* A file's owner can set any time. */
	return (int64_t)((uint64_t)time.tv_sec * NSEC_PER_SEC + time.tv_nsec);
}

static int64_t wall_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return ns_of(now);
}

/* Look in the maps at @path for the file of @wanted, and if @address is not 0, only there. */
static bool find_mapping(const char *path, const struct perf_map *wanted, uint64_t address,
			 struct perf_map *found)
{
	FILE *maps = fopen(path, "re");
	bool matches = false;
	size_t capacity = 0;
	char *line = NULL;

	if (!maps)
		return false;
	while (!matches && getline(&line, &capacity, maps) > 0)
		matches = proc_maps_parse(line, found) && found->inode == wanted->inode &&
			  found->major == wanted->major && found->minor == wanted->minor &&
			  (!address || found->start == address);
	free(line);
	fclose(maps);
	return matches;
}

/* stat() gives another device than mappings do on overlayfs and btrfs, so compare two mappings. */
static bool maps_alike(int fd, const struct perf_map *wanted)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	struct perf_map found;
	bool alike;

	if (page == MAP_FAILED)
		return false;
	alike = find_mapping("/proc/self/maps", wanted, (uintptr_t)page, &found);
	munmap(page, 1);
	return alike;
}

/* The subvolumes of a btrfs share one device in mappings, and each numbers its own inodes. */
static bool has_generation(int fd, uint64_t wanted)
{
	long generation = 0;

	return !wanted ||
	       (!ioctl(fd, FS_IOC_GETVERSION, &generation) && (uint32_t)generation == wanted);
}

/* Inode numbers are reused, and files are overwritten in place. */
static bool predates_mapping(const struct search *search)
{
	const int64_t changed = ns_of(search->status->st_ctim);
	struct timespec tick;

	/* A file server's clock is ahead of ours, so its times tell nothing. */
	if (changed > wall_time())
		return true;
	/* The inode is in use, so it is the same. Deleting it moves only the first of these. */
	if (search->still_mapped)
		return changed <= search->mapped_at ||
		       ns_of(search->status->st_mtim) <= search->mapped_at;
	/* A file's times are rounded down to the last tick. */
	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	return changed <= search->mapped_at - ns_of(tick);
}

static int reopen(int candidate)
{
	char path[PROC_PATH_SIZE];
	int fd;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", candidate);
	/* O_NONBLOCK: do not wait for the holder of a lease. */
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static int open_if_same(const struct search *search, int candidate)
{
	const struct perf_map *map = search->map;
	struct stat *status = search->status;
	struct statfs filesystem = {};
	bool exact, btrfs;
	int fd;

	if (fstat(candidate, status) || !S_ISREG(status->st_mode))
		return -ENOENT;
	exact = status->st_dev == makedev(map->major, map->minor) && status->st_ino == map->inode;
	if (!exact && fstatfs(candidate, &filesystem))
		return -ENOENT;
	btrfs = filesystem.f_type == BTRFS_SUPER_MAGIC && status->st_ino == map->inode;
	if (!exact && !btrfs && filesystem.f_type != OVERLAYFS_SUPER_MAGIC)
		return -ENOENT;
	if (!predates_mapping(search))
		return -ESTALE;

	fd = reopen(candidate);
	if (fd < 0 || exact ||
	    (maps_alike(fd, map) && (!btrfs || has_generation(fd, map->inode_generation))))
		return fd;
	close(fd);
	return -ENOENT;
}

/* Takes @candidate, which may be -1. Returns whether the search is over. */
static bool try_candidate(struct search *search, int candidate)
{
	int result;

	if (candidate < 0)
		return false;
	result = open_if_same(search, candidate);
	close(candidate);
	if (result >= 0 || search->result == -ENOENT)
		search->result = result;
	return result >= 0;
}

static bool try_link(struct search *search, int directory, const char *link)
{
	return try_candidate(search, openat(directory, link, O_PATH | O_CLOEXEC));
}

/* The kernel's path to a file holds no link, so one that is there now was planted. */
static bool try_root(struct search *search, const char *root_path)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS,
	};
	const int root = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int candidate;

	if (root < 0)
		return false;
	candidate = (int)syscall(__NR_openat2, root, search->path, &how, sizeof(how));
	close(root);
	return try_candidate(search, candidate);
}

static const char *in_proc(char path[PROC_PATH_SIZE], uint32_t pid, const char *name)
{
	snprintf(path, PROC_PATH_SIZE, "/proc/%" PRIu32 "/%s", pid, name);
	return path;
}

/* Only root may follow these links, but the task's owner can see that one is there. */
static bool try_map_file(struct search *search, uint32_t tid, const struct perf_map *range)
{
	char path[PROC_PATH_SIZE];
	struct stat link;
	int candidate;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, tid,
		 range->start, range->start + range->length);
	candidate = open(path, O_PATH | O_CLOEXEC);
	search->still_mapped = candidate >= 0 || (errno != ENOENT && !lstat(path, &link));
	return try_candidate(search, candidate);
}

/* For a user who is not root, this is the only way to a library that has no path. */
static bool try_open_files(struct search *search, uint32_t tid)
{
	char path[PROC_PATH_SIZE];
	DIR *fds = opendir(in_proc(path, tid, "fd"));
	const struct dirent *entry;
	bool found = false;

	if (!fds)
		return false;
	while (!found && (entry = readdir(fds)))
		found = try_link(search, dirfd(fds), entry->d_name);
	closedir(fds);
	return found;
}

static bool try_task(struct search *search, uint32_t tid)
{
	char path[PROC_PATH_SIZE];
	struct perf_map piece;

	/* Most tasks of a script have gone, which each path in /proc would be slow to tell. */
	if (kill((pid_t)tid, 0) && errno == ESRCH) {
		search->still_mapped = false;
		return false;
	}
	if (try_map_file(search, tid, search->map))
		return true;
	/* The mapping may have been split since. */
	if (!search->still_mapped &&
	    find_mapping(in_proc(path, tid, "maps"), search->map, 0, &piece) &&
	    try_map_file(search, tid, &piece))
		return true;
	if (try_root(search, in_proc(path, tid, "root")))
		return true;
	return search->still_mapped && (try_link(search, AT_FDCWD, in_proc(path, tid, "exe")) ||
					try_root(search, "/") || try_open_files(search, tid));
}

int mapped_file_open(const struct file_mapping *mapping, const char *path, struct stat *status,
		     bool *outlives_task)
{
	const struct perf_map *map = &mapping->map;
	const int64_t age = (int64_t)(now_ns() - mapping->time);
	struct search search = {
		.map = map,
		.path = path,
		.mapped_at = wall_time() - age,
		.status = status,
		.result = -ENOENT,
	};
	char root[PROC_PATH_SIZE];

	*outlives_task = !try_task(&search, map->tid) &&
			 (map->pid == map->tid || !try_task(&search, map->pid));
	if (!*outlives_task)
		return search.result;
	for (size_t i = 0; i < MAX_ANCESTORS && mapping->ancestors[i]; i++)
		if (try_root(&search, in_proc(root, mapping->ancestors[i], "root")))
			return search.result;
	try_root(&search, "/");
	return search.result;
}

bool mapped_file_is_unchanged(int fd, const struct stat *status)
{
	struct stat now;

	return !fstat(fd, &now) && now.st_size == status->st_size &&
	       ns_of(now.st_mtim) == ns_of(status->st_mtim);
}
