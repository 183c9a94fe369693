// SPDX-License-Identifier: GPL-2.0
#include "follower.h"

#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/message.h"
#include "cgroup.h"

/*
 * One directory on the way from the mount to the cgroup. cgroup2 does not tell a directory's watch
 * of that directory's own removal, so each is watched for the coming and going of the next.
 */
struct level {
	char *directory;
	ino_t inode; /* which no later cgroup will have; 0 while there is none */
	int watch; /* the last level's is on its cgroup.events; -1 for none */
	uint64_t found; /* cgroups that have been seen here */
	uint64_t removed; /* removals that the level above has been told of */
};

struct follower {
	LIST_ENTRY(follower) link;
	struct follower_history history;
	bool is_counting; /* so a cgroup that is found now should have been counted all along */
	bool has_heard;
	bool overflowed; /* inotify has dropped events since the last update */
	size_t nr_levels;
	struct level *levels;
};

static LIST_HEAD(, follower) followers;
static int inotify = -1;

static void add_level(struct follower *follower, const char *directory, size_t length)
{
	follower->levels =
		xreallocarray(follower->levels, follower->nr_levels + 1, sizeof(struct level));
	follower->levels[follower->nr_levels++] =
		(struct level){ .directory = xstrndup(directory, length), .watch = -1 };
}

struct follower *follower_new(const char *directory, bool is_overdue)
{
	struct follower *follower = xcalloc(1, sizeof(*follower));

	if (!(module_info()->features & KINPERF_FEATURE_CGROUPS))
		die("the module that is loaded cannot follow cgroups; load the one of this release, "
		    "with 'modprobe -r kinperf && modprobe kinperf'");
	if (inotify < 0)
		inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (inotify < 0)
		die("cannot watch the cgroup: %m; raise 'ulimit -n', or the sysctl "
		    "fs.inotify.max_user_instances");
	for (size_t length = strlen(cgroup_mount()); length <= strlen(directory); length++)
		if (!directory[length] || directory[length] == '/')
			add_level(follower, directory, length);
	follower->is_counting = is_overdue;
	LIST_INSERT_HEAD(&followers, follower, link);
	return follower;
}

void follower_free(struct follower *follower)
{
	if (!follower)
		return;
	LIST_REMOVE(follower, link);
	for (size_t i = 0; i < follower->nr_levels; i++)
		free(follower->levels[i].directory);
	free(follower->levels);
	free(follower);
	if (LIST_EMPTY(&followers)) {
		close(inotify);
		inotify = -1;
	}
}

int followers_fd(void)
{
	return inotify;
}

static void hear(struct follower *follower, const struct inotify_event *event)
{
	struct level *const last = &follower->levels[follower->nr_levels - 1];

	follower->overflowed |= !!(event->mask & IN_Q_OVERFLOW);
	follower->has_heard |= follower->overflowed || event->wd == last->watch;
	for (struct level *level = last; level > follower->levels && event->len; level--) {
		if (event->wd == level[-1].watch &&
		    !strcmp(event->name, basename(level->directory))) {
			level->removed += !!(event->mask & IN_DELETE);
			follower->has_heard = true;
		}
	}
}

bool follower_has_heard(const struct follower *follower)
{
	return follower->has_heard;
}

void followers_listen(void)
{
	alignas(struct inotify_event) char buffer[4096];
	const struct inotify_event *event;
	struct follower *follower;
	ssize_t length;

	while ((length = read(inotify, buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < length; at += (ssize_t)(sizeof(*event) + event->len)) {
			event = (const void *)(buffer + at);
			LIST_FOREACH(follower, &followers, link)
			hear(follower, event);
		}
	}
}

/* From errno. A cgroup that has just been removed is no failure, and gives 0. */
static int fail(struct kinperf_error *error, const char *directory)
{
	const int code = errno;
	const char *advice = "check its permissions, or run as root";

	if (code == ENOENT || code == ENODEV)
		return 0;
	if (code == ENOSPC)
		advice = "raise the sysctl fs.inotify.max_user_watches";
	else if (code == EMFILE)
		advice = "raise 'ulimit -n'";
	else if (code == ENOTDIR || code == ENAMETOOLONG)
		advice = "name a cgroup's directory";
	*error = (struct kinperf_error){ .code = code };
	snprintf(error->message, sizeof(error->message), "cannot watch '%.300s': %s; %s", directory,
		 strerror(code), advice);
	return -code;
}

/* The kernel would keep the watch of a removed cgroup for ever. */
static void replace_watch(struct level *level, int watch)
{
	if (level->watch >= 0 && level->watch != watch)
		inotify_rm_watch(inotify, level->watch);
	level->watch = watch;
	level->inode = 0;
}

static int watch_level(struct level *level, bool is_last, struct kinperf_error *error)
{
	char *path = xasprintf(is_last ? "%s/cgroup.events" : "%s", level->directory);
	const int watch =
		inotify_add_watch(inotify, path, is_last ? IN_MODIFY : IN_CREATE | IN_DELETE);
	const int result = watch < 0 ? fail(error, level->directory) : 0;

	replace_watch(level, watch);
	free(path);
	return result;
}

static int attach(struct follower *follower, int fd, struct kinperf_family *family,
		  struct kinperf_error *error)
{
	struct follower_history *history = &follower->history;
	struct kinperf_attached attached = {};
	const int result = kinperf_attach_cgroup(family, fd, &attached, error);

	if (result < 0)
		return result == -ESRCH ? 0 : result;
	history->attachments++;
	if (follower->is_counting) {
		const uint64_t used =
			cgroup_usage_ns(follower->levels[follower->nr_levels - 1].directory);

		history->late += used || attached.joined;
		history->missed_ns += used;
	}
	return 1;
}

/* Returns 1 if the level has a new cgroup, which is now watched, and attached if it is the last. */
static int update_level(struct follower *follower, struct level *level,
			struct kinperf_family *family, struct kinperf_error *error)
{
	const bool is_last = level == &follower->levels[follower->nr_levels - 1];
	const int fd = open(level->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;
	int result = 0;

	if (fd < 0 || fstat(fd, &status)) {
		result = fail(error, level->directory);
		if (!result)
			replace_watch(level, -1);
	} else if (status.st_ino != level->inode) {
		result = watch_level(level, is_last, error);
		if (!result)
			result = is_last ? attach(follower, fd, family, error) : 1;
		if (result > 0) {
			level->inode = status.st_ino;
			level->found++;
		}
	}
	if (fd >= 0)
		close(fd);
	return result;
}

/*
 * A removal beyond those of the cgroups that were found is of one that came and went between two
 * looks. With @deaf, removals that have not been heard of yet never will be.
 */
static uint64_t count_unseen(struct level *level, bool deaf)
{
	const uint64_t found_and_gone = level->found - !!level->inode;
	const uint64_t unseen = level->removed > found_and_gone ? level->removed - found_and_gone :
								  0;

	if (unseen || deaf)
		level->removed = found_and_gone;
	return unseen;
}

int follower_update(struct follower *follower, struct kinperf_family *family,
		    struct kinperf_error *error)
{
	const struct level *last = &follower->levels[follower->nr_levels - 1];
	const ino_t before = last->inode;
	bool deaf = follower->overflowed;
	int result = 0;

	for (struct level *level = follower->levels; level <= last && result >= 0; level++) {
		result = update_level(follower, level, family, error);
		follower->history.unseen += count_unseen(level, deaf);
		deaf |= result || !level->inode;
	}
	/* Dropped events can hide nothing while one cgroup has had the path all along. */
	if (follower->overflowed && (!before || last->inode != before))
		follower->history.unseen++;
	follower->overflowed = false;
	follower->history.attached = last->inode;
	follower->is_counting = true;
	follower->has_heard = false;
	return result;
}

const struct follower_history *follower_history(const struct follower *follower)
{
	return &follower->history;
}
