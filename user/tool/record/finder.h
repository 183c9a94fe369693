/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The finder opens mapped files, reads their build ids and copies them to the cache. It is a group
 * of processes, since a FUSE server can hold a task so that not even SIGKILL ends it, and a thread
 * that was held so would keep kinperf from exiting.
 */
#ifndef KINPERF_TOOL_RECORD_FINDER_H
#define KINPERF_TOOL_RECORD_FINDER_H

#include "copies.h"
#include "mapped_file.h"

struct finding {
	int error; /* 0, or why the file could not be had */
	bool is_program;
	bool outlives_task; /* it was found with no help from the task that mapped it */
	struct build_id id;
};

struct finder;

/* Call it before there are threads, or a family for it to inherit. @copies may be NULL. May die. */
struct finder *finder_start(struct copies *copies);
/* End its processes, also those that are still copying. */
void finder_end(struct finder *finder);

/* One question at a time, from any one thread. */
void finder_ask(struct finder *finder, const struct file_mapping *mapping, const char *path);
/* False if the answer did not come in time. Then wait again, or abandon the question. */
bool finder_wait(struct finder *finder, int timeout_ms, struct finding *finding);
void finder_abandon(struct finder *finder);

#endif
