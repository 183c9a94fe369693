/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a run's family into sheets. */
#ifndef KINPERF_TOOL_STAT_COLLECT_H
#define KINPERF_TOOL_STAT_COLLECT_H

#include "run/run.h"
#include "sheet.h"

struct collector;

/* Call it before the target is attached. */
struct collector *collector_new(const struct stat_config *config, const struct selection *selection,
				const struct run *run);
void collector_free(struct collector *collector);

/* Empty the rings, if a breakdown has any. */
void collector_feed(struct collector *collector);
/* What was counted since the last call, or the start. */
struct sheet *collector_take(struct collector *collector);
/* Once the run is over and its last interval has been taken: the family's figures for all of it. */
struct sheet *collector_sum_intervals(const struct collector *collector);

#endif
