/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of figure in a row. Counts add up over tasks and over time, and levels do not. */
#ifndef KINPERF_TOOL_BREAKDOWN_COLUMNS_H
#define KINPERF_TOOL_BREAKDOWN_COLUMNS_H

#include <stdbool.h>
#include <stdint.h>

enum column_kind {
	COLUMN_SUM,
	COLUMN_SLEEP, /* a sum that includes the time spent waiting for children */
	COLUMN_RSS,
	COLUMN_PEAK,
};

static inline bool column_is_level(enum column_kind kind)
{
	return kind == COLUMN_RSS || kind == COLUMN_PEAK;
}

struct levels {
	uint64_t rss;
	uint64_t peak;
};

#endif
