/* SPDX-License-Identifier: GPL-2.0 */
/* A cgroup: target, which waits for its unit or cgroup to appear and then follows it. */
#ifndef KINPERF_TOOL_EXPORT_CGROUP_LOCATOR_H
#define KINPERF_TOOL_EXPORT_CGROUP_LOCATOR_H

#include "run/follower.h"
#include "finding.h"

struct cgroup_locator {
	const char *name; /* as typed */
	char *directory; /* NULL until its unit has been seen, and then kept through restarts */
	struct follower *follower; /* likewise */
	int slices; /* while the unit is waited for, from unit_watch_slices(); otherwise -1 */
	char *absence; /* why the unit or cgroup has not been found */
	bool has_waited;
};

/* Dies if @name is a cgroup of version 1. */
void cgroup_locator_start(struct cgroup_locator *locator, const char *name);
/* Returns whether the cgroup is attached and has tasks. Call followers_listen() first. */
bool cgroup_locator_attach(struct cgroup_locator *locator, struct kinperf_family *family,
			   struct finding *finding);
void cgroup_locator_free(struct cgroup_locator *locator);

#endif
