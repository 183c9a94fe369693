/* SPDX-License-Identifier: GPL-2.0 */
/* The breakdown that stat's options ask for, and its rows as the parts of a sheet. */
#ifndef KINPERF_TOOL_STAT_ROWS_H
#define KINPERF_TOOL_STAT_ROWS_H

#include "breakdown/breakdown.h"
#include "sheet.h"

/* All of these are only for a @config that has a breakdown. */

void rows_shape_family(const struct stat_config *config, struct kinperf_options *options);
struct breakdown *rows_new_breakdown(const struct stat_config *config, const struct run *run);
/* After breakdown_update(): the rows to show, in their order. */
struct breakdown_table *rows_take(const struct breakdown *breakdown,
				  const struct stat_config *config,
				  const struct selection *selection);
/* @sheet has a part for each row, and the family's figures. */
void rows_fill(struct sheet *sheet, const struct breakdown_table *table,
	       const struct stat_config *config);

#endif
