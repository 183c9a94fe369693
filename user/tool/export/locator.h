/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a target's tasks by pid, pidfile, name, user or cgroup, and attaching them. */
#ifndef KINPERF_TOOL_EXPORT_LOCATOR_H
#define KINPERF_TOOL_EXPORT_LOCATOR_H

#include "cgroup_locator.h"
#include "root.h"
#include "search.h"

#define LOCATOR_FORMS "pid:PID, pidfile:PATH, comm:NAME, user:USER or cgroup:CGROUP"

enum locator_kind {
	LOCATOR_PID,
	LOCATOR_PIDFILE,
	LOCATOR_COMM,
	LOCATOR_USER,
	LOCATOR_CGROUP,
};

struct locator {
	enum locator_kind kind;
	char *text; /* what followed the colon */
	union {
		struct root root; /* pid: and pidfile: */
		struct search search; /* comm: and user: */
		struct cgroup_locator cgroup;
	};
};

/* From KIND:VALUE, or die. */
void locator_parse(struct locator *locator, const char *text);
/*
 * Attach whatever is there now and is not yet a member. Nothing being there is no error. Returns
 * whether the target is up.
 */
bool locator_attach(struct locator *locator, struct kinperf_family *family,
		    struct finding *finding);
/* After followers_listen(): whether it should be attached again. */
bool locator_has_heard(const struct locator *locator);
/* Another fd that becomes readable when it should be, or -1. */
int locator_fd(const struct locator *locator);
void locator_free(struct locator *locator);

#endif
