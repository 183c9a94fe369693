/* SPDX-License-Identifier: GPL-2.0 */
/* A pid: or pidfile: target, which is the tree under one process. */
#ifndef KINPERF_TOOL_EXPORT_ROOT_H
#define KINPERF_TOOL_EXPORT_ROOT_H

#include <time.h>

#include "process.h"

/* The process that a pid or a pidfile was found to name. */
struct root {
	struct process process;
	struct timespec written; /* the pidfile's modification time */
	bool is_settled; /* it is a member, or is gone */
};

/*
 * A pidfile names the process that had its pid when the file was first read. So one that a crash
 * left behind does not lead to whoever gets that pid next.
 */
void root_follow_pidfile(struct root *root, const char *path, struct finding *finding);
/* Does nothing once the root is settled. */
void root_attach(struct root *root, struct kinperf_family *family, struct finding *finding);

#endif
