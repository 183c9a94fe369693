/* SPDX-License-Identifier: GPL-2.0 */
/* Copying programs to the build-id cache, each in a process of its own. */
#ifndef KINPERF_TOOL_RECORD_COPIES_H
#define KINPERF_TOOL_RECORD_COPIES_H

#include <sys/stat.h>

#include "build_id.h"

struct program {
	int fd;
	const char *path;
	struct stat status; /* as of when its id was read */
	struct build_id id;
	bool id_is_made_up; /* so the copy must be given it */
};

/* It is shared with the processes that are forked later. */
struct copies;

struct copies *copies_new(const char *cache);
/* Warn of programs that did not reach the cache, and free it. */
void copies_end(struct copies *copies);

/* Start to copy it, unless that was done before. The caller ignores SIGCHLD. */
void copies_begin(struct copies *copies, const struct program *program);

bool copies_are_done(const struct copies *copies);
uint64_t copies_progress(const struct copies *copies);

#endif
