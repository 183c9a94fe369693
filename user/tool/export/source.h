/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a target's processes by pid, pidfile, name or cgroup, and attaching their trees. */
#ifndef KINPERF_TOOL_EXPORT_SOURCE_H
#define KINPERF_TOOL_EXPORT_SOURCE_H

#include <libkinperf.h>
#include <time.h>

enum source_kind {
	SOURCE_PID,
	SOURCE_PIDFILE,
	SOURCE_COMM,
	SOURCE_CGROUP,
};

/* Pids are reused, but not with the same start time. */
struct process_identity {
	pid_t pid;
	unsigned long long start_ticks;
};

struct source {
	enum source_kind kind;
	char *text; /* a path or a task's name */
	struct process_identity process; /* the one that a pid or a pidfile was found to name */
	struct timespec written; /* when that pidfile was */
	struct follower *follower; /* of a cgroup */
	void *known; /* for tsearch(): the processes that need no second attach */
};

struct scan_problems {
	uint64_t count;
	struct kinperf_error last;
};

/* From KIND:VALUE, or die. */
void source_parse(struct source *source, const char *text);
/* Attach whatever is there now and is not yet a member. Nothing being there is no error. */
void source_attach(struct source *source, struct kinperf_family *family,
		   struct scan_problems *problems);
void source_free(struct source *source);

#endif
