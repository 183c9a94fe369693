/* SPDX-License-Identifier: GPL-2.0 */
/* Making one sheet of the means of several runs. */
#ifndef KINPERF_TOOL_STAT_AVERAGE_H
#define KINPERF_TOOL_STAT_AVERAGE_H

#include "sheet.h"

/* Make @mean, which began as the first run's sheet, cover @run too. @run is then only fit to free. */
void average_add(struct sheet *mean, struct sheet *run, const struct stat_config *config);
/* After the last run, even if that was the first. It also puts rows in order, and applies --top. */
void average_finish(struct sheet *mean, const struct stat_config *config);

#endif
