/* SPDX-License-Identifier: GPL-2.0 */
/* A trace as it happens: a line for each birth, exec, exit and loss. */
#ifndef KINPERF_TOOL_TRACE_LINES_H
#define KINPERF_TOOL_TRACE_LINES_H

#include <libkinperf.h>
#include <stdio.h>

#include "config.h"
#include "history.h"

struct lines {
	FILE *file;
	int fd; /* behind it, to ask a terminal for its width */
	const struct trace_config *config;
	const struct kinperf_family *family;
	struct history *history;
	uint64_t origin; /* times are given from here */
};

void lines_put_heading(const struct lines *lines);
void lines_put_member(const struct lines *lines, const struct kinperf_member_record *record);
void lines_put_lost(const struct lines *lines, uint64_t count, uint64_t time);

#endif
