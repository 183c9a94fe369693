/* SPDX-License-Identifier: GPL-2.0 */
/* Bringing a run's running tasks into its family, and following its cgroup. */
#ifndef KINPERF_TOOL_RUN_ATTACH_H
#define KINPERF_TOOL_RUN_ATTACH_H

#include "run.h"

/* Attach the roots or the cgroup, or die. */
void attach_target(struct run *run);

/* The rest do nothing for a run without a cgroup. */

/* Call attach_update() when this is readable. -1 if there is nothing to wait for. */
int attach_fd(const struct run *run);
/* Returns whether the cgroup has been created anew and attached, with the tasks that it had. */
bool attach_update(struct run *run);
/* Whether the run has been waiting for the cgroup to empty, and it has. Its family never ends. */
bool attach_has_emptied(const struct run *run);
/* Stop following the cgroup, once the run is over. */
void attach_finish(struct run *run);
/* Warn of the cgroup's tasks that the family was not allowed to take. */
void attach_report(const struct run *run);

#endif
