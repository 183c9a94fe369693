/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping a family attached to whichever cgroup has a given path. systemd removes a unit's cgroup
 * and creates another at each restart, and the module knows only the one that it was given.
 */
#ifndef KINPERF_TOOL_RUN_FOLLOWER_H
#define KINPERF_TOOL_RUN_FOLLOWER_H

#include <libkinperf.h>

struct follower_history {
	uint64_t attachments; /* cgroups that the family has been attached to */
	bool attached; /* the last of them still exists */
	/* Of those that were created during the count: */
	uint64_t late; /* how many had tasks before the family was attached */
	uint64_t missed_ns; /* the CPU time that those tasks had used by then, at most */
	uint64_t unseen; /* how many, or how many of their parents, were gone again by then */
};

/* What to say of those, after the cgroup's name. The first takes milliseconds. */
#define FOLLOWER_LATE \
	"was created during the count, and up to %.2f ms of its CPU time passed before kinperf could attach; " FOLLOWER_ADVICE
#define FOLLOWER_UNSEEN \
	"may have been created and removed before kinperf could attach, with its tasks uncounted; " FOLLOWER_ADVICE
#define FOLLOWER_ADVICE "to miss nothing, name a cgroup above it"

struct follower;

/*
 * @directory is from cgroup_directory(), and need not exist. With @is_overdue, even the first cgroup
 * there was created during the count. Dies without inotify, or a module that has cgroups.
 */
struct follower *follower_new(const char *directory, bool is_overdue);
/* Accepts NULL. */
void follower_free(struct follower *follower);

/*
 * One fd serves all followers, since a user may have few inotify instances. It becomes readable
 * when one of their cgroups may have come, gone, filled or emptied. Then call followers_listen()
 * once, and follower_update() for each that has heard of a change. It is -1 while there is no follower.
 */
int followers_fd(void);
void followers_listen(void);
bool follower_has_heard(const struct follower *follower);

/*
 * Attach @family if the path has a new cgroup. Returns 1 if it did, 0 if there was nothing to do,
 * or a negative errno with a message in @error; the next call then tries again.
 */
int follower_update(struct follower *follower, struct kinperf_family *family,
		    struct kinperf_error *error);
const struct follower_history *follower_history(const struct follower *follower);

#endif
