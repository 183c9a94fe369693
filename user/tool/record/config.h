/* SPDX-License-Identifier: GPL-2.0 */
/* The command line of 'kinperf record'. */
#ifndef KINPERF_TOOL_RECORD_CONFIG_H
#define KINPERF_TOOL_RECORD_CONFIG_H

#include "run/target.h"

struct record_config {
	struct target target;
	struct kinperf_events *events; /* each with its period or frequency */
	struct kinperf_options options;
	const char *path;
	int compression_level; /* 0 for none */
	bool build_ids, fills_cache;
	const char *cache; /* NULL for where perf has it */
	bool no_argv;
	bool quiet;
};

/* Parse it, and fit it to what the module offers this caller. May die. */
void record_config_parse(struct record_config *config, int argc, char **argv);
void record_config_free(struct record_config *config);

#endif
