/* SPDX-License-Identifier: GPL-2.0 */
/* One run of a target in a family, with hooks for what the caller does meanwhile. */
#ifndef KINPERF_TOOL_RUN_H
#define KINPERF_TOOL_RUN_H

#include <stdatomic.h>
#include <sys/resource.h>

#include "meter.h"
#include "target.h"

enum run_verdict {
	RUN_CONTINUE,
	RUN_STOP, /* end the run as --timeout does: disable the family, and SIGTERM the COMMAND */
	RUN_LEAVE, /* end the run, and leave the COMMAND alone */
	RUN_HOLD, /* for the guard: do not end the run before its next call */
};

struct attached_cgroup;
struct run;
typedef enum run_verdict run_hook_fn(struct run *run);

/* Any may be NULL. The main thread calls all but the last two, and they may stall. */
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
	/* SIGWINCH has come. */
	run_hook_fn *resized;
	/*
	 * The supervisor calls this every run->guard_ns, unless that is 0, and when the run would
	 * end. It may print messages, but no other output. If @last, it must not hold the run.
	 */
	enum run_verdict (*guard)(struct run *run, bool last);
	/*
	 * The family is about to be disabled. Either thread may call this, and the run's deadlines and
	 * signals wait for it, so it must give up soon. It may print messages, but no other output.
	 */
	void (*disabling)(struct run *run);
};

struct run {
	/* The caller sets these, and zeros the rest. */
	const struct target *target;
	struct kinperf_family *family;
	const struct run_hooks *hooks;
	void *context;
	uint64_t tick_ns; /* a hook may change it, from the next tick on */
	uint64_t guard_ns; /* likewise, for the guard */
	int input_fd;

	/* Hooks may read these. */
	bool began; /* false if the COMMAND could not be run, so there is nothing to report */
	uint64_t start_ns; /* now_ns() as the run began */
	atomic_uint_least64_t end_ns; /* 0 until it is over */
	atomic_bool stopped; /* by --timeout, --control or a hook */
	struct meter meter;
	struct attached_cgroup *cgroup; /* attach.c's; NULL without -G, and after the run */

	/* The outcome, which is the supervisor's until end_ns is set. */
	int exit_code;
	pid_t target_pid; /* the COMMAND's while it is the target and has not been waited for; or 0 */
	bool has_status; /* there was a COMMAND, and it has been waited for */
	int wait_status; /* the COMMAND's, or 0 */
	bool has_usage; /* the COMMAND was the target, and has been waited for */
	struct rusage usage;
	int interrupt; /* the last that came before it was over, or 0 */
	bool was_paused; /* by -D or --control */
};

/*
 * Attach or start the target, and call the hooks until the run is over: when the COMMAND exits, or
 * with none or --wait-all when the last member does; at --timeout; or at Ctrl-C, which a COMMAND
 * receives and is waited for. The family is then disabled, so its totals stand still.
 *
 * Returns the status to exit with: the COMMAND's, 128+N for its signal, 126 or 127 with a message
 * if it could not be run, and 0 if there was none or RUN_STOP ended it. Dies if attaching fails.
 * Interrupts stay with the supervisor, so a second Ctrl-C cuts the report short only if it stalls.
 */
int run_target(struct run *run);

/* Say on stderr which signal ended the COMMAND, what was left out, and who lives on. */
void run_report(const struct run *run);

#endif
