/* SPDX-License-Identifier: GPL-2.0 */
/*
 * User and system time. They come from wait(), and so cover the whole lives of the COMMAND and the
 * children that it waited for. That need not be what the family counted.
 */
#ifndef KINPERF_TOOL_STAT_USAGE_H
#define KINPERF_TOOL_STAT_USAGE_H

#include "run/run.h"
#include "sheet.h"

/* For a run that is over, and whose members were counted for @cpu_time. */
void usage_fill(struct sheet *sheet, const struct run *run, uint64_t cpu_time);

/* These say nothing unless user_time or system_time is among the events. */
void usage_warn_if_unknown(const struct selection *selection, const struct stat_config *config);
void usage_warn_of_difference(const struct selection *selection);

#endif
