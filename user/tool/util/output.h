/* SPDX-License-Identifier: GPL-2.0 */
/* A stream of results, whose write errors are never missed. Writing to it may stall. */
#ifndef KINPERF_TOOL_UTIL_OUTPUT_H
#define KINPERF_TOOL_UTIL_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* It must not move while it is open. Until then it is all zeros, and may be flushed and closed. */
struct output {
	FILE *file; /* buffered */
	char *name;
	int fd;
	bool owns_fd;
	int error; /* the first errno, or 0 */
	bool failed; /* and that has been reported */
};

/* These die if it cannot be written. @fd stays open afterwards, and @name is for messages. */
void output_open_path(struct output *output, const char *path, bool append);
void output_open_fd(struct output *output, int fd, const char *name);

/* These return false if anything was lost, and say why on stderr once. */
bool output_flush(struct output *output);
bool output_close(struct output *output);

/* Whether the tool was started with @fd, and it is not open only in @wrong_mode, such as O_RDONLY. */
bool fd_was_given(int fd, int wrong_mode);

#endif
