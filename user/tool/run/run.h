/* SPDX-License-Identifier: GPL-2.0 */
/* One run of a target in a family, with hooks for what the caller does meanwhile. */
#ifndef KINPERF_TOOL_RUN_H
#define KINPERF_TOOL_RUN_H

#include <sys/resource.h>

#include "target.h"

enum run_verdict {
	RUN_CONTINUE,
	RUN_STOP, /* end the run as --timeout does: disable the family, and SIGTERM the COMMAND */
	RUN_LEAVE, /* end the run, and leave the COMMAND alone */
};

struct attached_cgroup;
struct run;
typedef enum run_verdict run_hook_fn(struct run *run);

/* Any may be NULL. */
struct run_hooks {
	/* The target has been attached or its COMMAND has been executed. */
	run_hook_fn *started;
	/* Running tasks have joined, with no record: before started, and when -G's cgroup is new. */
	run_hook_fn *attached;
	/* A ring passed its watermark. Also called once at the end, for what is left. */
	run_hook_fn *records;
	/* Every run->tick_ns, on a schedule that does not drift. Missed ticks are skipped. */
	run_hook_fn *tick;
	/* An event failed or a task was lost. The loop has called kinperf_ack(). */
	run_hook_fn *failure;
	/* run->input_fd is readable or has hung up. */
	run_hook_fn *input;
	/* SIGWINCH, which is blocked during the run only if this is set. */
	run_hook_fn *resized;
};

struct run {
	/* The caller sets these, and zeros the rest. */
	const struct target *target;
	struct kinperf_family *family;
	const struct run_hooks *hooks;
	void *context;
	uint64_t tick_ns; /* a hook may change it, from the next tick on */
	int input_fd;

	/* The loop keeps these. */
	bool began; /* false if the COMMAND could not be run, so there is nothing to report */
	uint64_t start_ns; /* now_ns() as the run began */
	uint64_t end_ns;
	pid_t command_pid; /* 0 if there is none, or no longer */
	bool has_usage; /* the COMMAND was the target, and has been waited for */
	struct rusage usage;
	int interrupt; /* the last SIGINT, SIGQUIT, SIGTERM or SIGHUP that came, or 0 */
	bool stopped; /* by --timeout, --control or a hook */
	struct attached_cgroup *cgroup; /* attach.c's; NULL without -G, and after the run */
	uint64_t enabled_ns; /* see run_elapsed() */
	uint64_t enabled_since_ns;
};

/*
 * Attach or start the target, and call the hooks until the run is over: when the COMMAND exits, or
 * with none or --wait-all when the last member does; at --timeout; or at Ctrl-C, which a COMMAND
 * receives and is waited for. The family is then disabled, so its totals stand still.
 *
 * Returns the status to exit with: the COMMAND's, 128+N for its signal, 126 or 127 with a message
 * if it could not be run, and 0 if there was none or RUN_STOP ended it. Dies if attaching fails.
 * The interrupting signals stay blocked, so that a second Ctrl-C cannot cut the report short.
 */
int run_target(struct run *run);

/* The wall time so far during which the family was enabled. */
uint64_t run_elapsed(const struct run *run);
/* Say on stderr what was left out and how many members live on; then health_report(). */
void run_report(const struct run *run);

#endif
