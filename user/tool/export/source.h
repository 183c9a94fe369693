/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a target's tasks by pid, pidfile, name, user or cgroup, and attaching them. */
#ifndef KINPERF_TOOL_EXPORT_SOURCE_H
#define KINPERF_TOOL_EXPORT_SOURCE_H

#include <time.h>

#include "cgroup_source.h"
#include "search.h"

#define SOURCE_FORMS "pid:PID, pidfile:PATH, comm:NAME, user:USER or cgroup:CGROUP"

enum source_kind {
	SOURCE_PID,
	SOURCE_PIDFILE,
	SOURCE_COMM,
	SOURCE_USER,
	SOURCE_CGROUP,
};

/* The process that a pid or a pidfile was found to name. */
struct root {
	struct process process;
	struct timespec written; /* when that pidfile was */
	bool is_settled; /* it is a member, or is gone */
};

struct source {
	enum source_kind kind;
	char *text; /* what followed the colon */
	union {
		struct root root; /* pid: and pidfile: */
		struct search search; /* comm: and user: */
		struct cgroup_source cgroup;
	};
};

/* From KIND:VALUE, or die. */
void source_parse(struct source *source, const char *text);
/*
 * Attach whatever is there now and is not yet a member. Nothing being there is no error. Returns
 * whether the target is up.
 */
bool source_attach(struct source *source, struct kinperf_family *family, struct finding *finding);
/* After followers_listen(): whether it should be attached again. */
bool source_has_heard(const struct source *source);
/* Another fd that becomes readable when it should be, or -1. */
int source_fd(const struct source *source);
void source_free(struct source *source);

#endif
