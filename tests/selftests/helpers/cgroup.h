/* SPDX-License-Identifier: GPL-2.0 */
/* One cgroup of the test's own, which perf tells apart from the root. */
#ifndef HELPERS_CGROUP_H
#define HELPERS_CGROUP_H

#include "machine.h"

/* False if the machine has no cgroup2 hierarchy in the usual place. */
bool cgroup_create(void);
void cgroup_enter(pid_t pid);
void cgroup_remove(void);

#endif
