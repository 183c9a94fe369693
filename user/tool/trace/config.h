/* SPDX-License-Identifier: GPL-2.0 */
/* What the command line of kinperf trace asks for. */
#ifndef KINPERF_TOOL_TRACE_CONFIG_H
#define KINPERF_TOOL_TRACE_CONFIG_H

#include "run/target.h"

struct trace_config {
	struct target target;
	struct kinperf_options options;
	struct kinperf_events *named_events; /* by -e, or the defaults */
	struct kinperf_events *events; /* the supported ones of those, and any added resources */
	const char *path; /* of a timeline, or NULL */
	int log_fd; /* -1 for none */
	bool json;
	bool wants_resources;
	bool hides_arguments;
};

/* @config starts as zeros. Bad input is fatal. */
void trace_config_parse(struct trace_config *config, int argc, char **argv);
void trace_config_free(struct trace_config *config);
bool trace_prints_lines(const struct trace_config *config);
/* Whether @event is a resource that -e did not name. */
bool trace_has_added(const struct trace_config *config, const struct kinperf_event *event);

#endif
