/* SPDX-License-Identifier: GPL-2.0 */
/* What the command line of kinperf trace asks for. */
#ifndef KINPERF_TOOL_TRACE_CONFIG_H
#define KINPERF_TOOL_TRACE_CONFIG_H

#include "run/target.h"

struct trace_config {
	struct target target;
	struct kinperf_options options;
	struct kinperf_events *events;
	size_t nr_named_events; /* the rest are resources that were added to them */
	const char *path; /* of a timeline, or NULL */
	int log_fd; /* -1 for none */
	bool json;
	bool wants_resources;
	bool hides_arguments;
};

/* @config starts as zeros. Bad input is fatal. */
void trace_config_parse(struct trace_config *config, int argc, char **argv);
bool trace_prints_lines(const struct trace_config *config);

#endif
