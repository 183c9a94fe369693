/* SPDX-License-Identifier: GPL-2.0 */
/* Random use of a few cgroups below the test's own, which come and go. cgroup_create() is first. */
#ifndef HELPERS_CGROUP_CALLS_H
#define HELPERS_CGROUP_CALLS_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns the fd of one of them, or -1 if that one does not exist just now. */
int open_cgroup_at_random(void);
/* For root. Returns whether the process was moved; its new cgroup may have been removed first. */
bool move_at_random(pid_t process);
/* For root. Only an empty one goes. */
void remove_cgroup_at_random(void);

#endif
