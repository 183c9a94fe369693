/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching the processes of a cgroup and of those below it. */
#ifndef KINPERF_TOOL_RUN_CGROUP_H
#define KINPERF_TOOL_RUN_CGROUP_H

#include <libkinperf.h>

/* Rescan this often, to attach entrants within a second. */
#define CGROUP_SCAN_INTERVAL_NS UINT64_C(250000000)

struct cgroup_scan {
	uint64_t attached; /* processes that were not yet wholly members */
	uint64_t denied; /* those that the caller may not take */
};

/*
 * The directory of @name, which is a path below the cgroup2 mount or that directory itself. It need
 * not exist. The caller frees it. Dies if no cgroup2 is mounted.
 */
char *cgroup_directory(const char *name);

/*
 * Attach every process there but this one. Call it again to attach entrants. Returns 0, or a
 * negative errno with a message in @error: -ENOENT if the cgroup does not exist.
 */
int cgroup_attach(struct kinperf_family *family, const char *directory, struct cgroup_scan *scan,
		  struct kinperf_error *error);

#endif
