/* SPDX-License-Identifier: GPL-2.0 */
/* What the command line asks of kinperf stat. */
#ifndef KINPERF_TOOL_STAT_CONFIG_H
#define KINPERF_TOOL_STAT_CONFIG_H

#include "run/target.h"

enum stat_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON
};

enum stat_split {
	SPLIT_NONE,
	SPLIT_CPU,
	SPLIT_COMM,
	SPLIT_COMMAND,
	SPLIT_PROCESS,
	SPLIT_THREAD,
	SPLIT_TREE
};

enum stat_scaling {
	SCALING_BY_DEFAULT,
	SCALING_ON, /* --scale */
	SCALING_OFF,
};

struct stat_config {
	struct target target;
	struct kinperf_events *events; /* NULL without -e */
	bool no_defaults; /* -n, for which events starts as an empty list */
	uint32_t excluded; /* KINPERF_EVENT_EXCLUDE_*, from --all-user or --all-kernel */
	unsigned int detail; /* how many -d */
	bool resources;
	enum stat_scaling scaling;

	enum stat_split split;
	const char *sort; /* as typed; NULL without --sort */
	size_t top; /* 0 for every row */
	bool no_argv;
	uint32_t ring_size; /* 0 without -m */

	enum stat_format format;
	const char *separator;
	bool plain_numbers;
	bool summary;
	bool quiet;
	const char *output_path;
	bool append;
	int log_fd; /* -1 for none */

	uint64_t interval_ns;
	uint64_t interval_count; /* 0 for no end */
	uint64_t repeat; /* UINT64_MAX until Ctrl-C */
	uint64_t warmup;
	const char *pre_command;
	const char *post_command;

	const char **budgets; /* each EVENT=N */
	size_t nr_budgets;
	int budget_signal;
	uint64_t kill_after_ns; /* 0 for never */
};

extern const struct foreign_option stat_foreign_options[];

void stat_config_parse(struct stat_config *config, int argc, char **argv);
void stat_config_free(struct stat_config *config);

static inline bool config_has_breakdown(const struct stat_config *config)
{
	return config->split != SPLIT_NONE && config->split != SPLIT_CPU;
}

static inline bool config_scales(const struct stat_config *config)
{
	return config->scaling != SCALING_OFF;
}

/* Whether a row of one run can be found again in the next. */
static inline bool config_splits_by_name(const struct stat_config *config)
{
	return config->split == SPLIT_COMM || config->split == SPLIT_COMMAND;
}

#endif
