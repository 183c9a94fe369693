/* SPDX-License-Identifier: GPL-2.0 */
/* Where a cgroup's directory is, and what its files say. Results of type char * are to be freed. */
#ifndef KINPERF_TOOL_RUN_CGROUP_H
#define KINPERF_TOOL_RUN_CGROUP_H

#include <stdbool.h>
#include <stdint.h>

bool cgroup_is_mounted(void);
/* Where cgroup2 is mounted. Dies if it is not. */
const char *cgroup_mount(void);

/*
 * The directory of @name, which is a path below the mount, with or without the mount before it.
 * It need not exist, and has no ".", ".." or doubled slash. Dies if it is one of version 1.
 */
char *cgroup_directory(const char *name);
/* The part of @directory after the mount, as users type it. */
const char *cgroup_path(const char *directory);
bool cgroup_exists(const char *directory);

/* Whether a task is in it or below it. */
bool cgroup_is_populated(const char *directory);
/* Whether this process is. */
bool cgroup_holds_self(const char *directory);
/* The CPU time of its tasks since it was created, or 0 if it is gone. */
uint64_t cgroup_usage_ns(const char *directory);

#endif
