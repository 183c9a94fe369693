/* SPDX-License-Identifier: GPL-2.0 */
/* The figures that perf derives from counts: CPUs used, rates, IPC and miss rates. */
#ifndef KINPERF_TOOL_STAT_METRIC_H
#define KINPERF_TOOL_STAT_METRIC_H

#include "sheet.h"

struct metric {
	const char *unit; /* NULL if there is none */
	double value;
	int decimals;
	bool percent;
};

/* For the selected event at @index. Only whole counts and estimates of them are used. */
struct metric metric_derive(const struct sheet *sheet, const struct part *part, size_t index);

#endif
