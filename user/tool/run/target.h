/* SPDX-License-Identifier: GPL-2.0 */
/* What to measure and when: the options of every subcommand that has one target. */
#ifndef KINPERF_TOOL_RUN_TARGET_H
#define KINPERF_TOOL_RUN_TARGET_H

#include <libkinperf.h>

#include "util/options.h"
#include "control.h"

struct target_root {
	pid_t pid;
	bool thread; /* from -t */
};

/* Start with zeros. */
struct target {
	char **command; /* NULL if there is none */
	struct target_root *roots; /* -p and -t */
	size_t nr_roots;
	enum kinperf_scope scope; /* of -p */
	bool scope_given;
	const char *cgroup; /* -G, as typed */
	char *cgroup_directory;
	bool all_cpus; /* -a, which perf needs beside -G */
	bool no_inherit; /* -i */
	bool wait_all;
	bool start_disabled; /* -D -1 */
	uint64_t delay_ns;
	uint64_t timeout_ns; /* 0 for none */
	const char *control_spec;
	struct control *control;
};

/* -p, -t, --scope, -G, -i, -D, --control, --wait-all and --timeout, for parse_options(). */
struct option_group target_options(struct target *target);
/* Take the words that parse_options() returned, check the whole, and open --control. May die. */
void target_finish(struct target *target, char **words);
void target_free(struct target *target);

/* Whether it is made of running tasks. A COMMAND then only sets how long to measure. */
bool target_is_running(const struct target *target);
/* Set how a family for it starts and what it follows. Call it before family_create(). */
void target_shape_family(const struct target *target, struct kinperf_options *options);
/* Such as "'make -j8'" or "process id '12,13'", unescaped. The caller frees it. */
char *target_describe(const struct target *target);

#endif
