/* SPDX-License-Identifier: GPL-2.0 */
/* Bringing a run's running tasks into its family. */
#ifndef KINPERF_TOOL_RUN_ATTACH_H
#define KINPERF_TOOL_RUN_ATTACH_H

#include "run.h"

/* Attach the roots or the cgroup, or die. */
void attach_target(struct run *run);
/* Attach what has entered the cgroup since. Returns whether anything joined. */
bool attach_entrants(struct run *run);

#endif
