/* SPDX-License-Identifier: GPL-2.0 */
/* Opening the very file that a task mapped, when the task may be hostile or gone. */
#ifndef KINPERF_TOOL_RECORD_MAPPED_FILE_H
#define KINPERF_TOOL_RECORD_MAPPED_FILE_H

#include <sys/stat.h>

#include "perf_format.h"

#define MAX_ANCESTORS 8

/* A file's mapping, without its path. */
struct file_mapping {
	struct perf_map map;
	uint64_t time; /* at which it was mapped */
	/* Their roots may hold the file after the task has gone. Zeros fill the rest. */
	uint32_t ancestors[MAX_ANCESTORS];
};

/*
 * Returns an fd for reading, and fills @status. Or a negative errno: ENOENT if the file is gone, and
 * ESTALE if it may have changed since it was mapped. A filesystem can block this for ever.
 * *@outlives_task says that the task could not lead to it, so something else did.
 */
int mapped_file_open(const struct file_mapping *mapping, const char *path, struct stat *status,
		     bool *outlives_task);
/* Whether nothing was written to it since @status was taken. */
bool mapped_file_is_unchanged(int fd, const struct stat *status);

#endif
