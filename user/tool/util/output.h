/* SPDX-License-Identifier: GPL-2.0 */
/* A stream of results, whose write errors are never missed. */
#ifndef KINPERF_TOOL_UTIL_OUTPUT_H
#define KINPERF_TOOL_UTIL_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

struct output {
	FILE *file; /* buffered, and closed on exec */
	char *name;
	bool failed;
};

/* These die if it cannot be written. @fd is duplicated, and @name is for messages. */
void output_open_path(struct output *output, const char *path, bool append);
void output_open_fd(struct output *output, int fd, const char *name);

/* These return false if anything was lost, and say why on stderr once. */
bool output_flush(struct output *output);
bool output_close(struct output *output);

#endif
