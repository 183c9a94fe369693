/* SPDX-License-Identifier: GPL-2.0 */
/* Figures as text that is short enough for a column. */
#ifndef KINPERF_TOOL_TOP_CELLS_H
#define KINPERF_TOOL_TOP_CELLS_H

#include <libkinperf.h>

struct cell {
	char text[32];
};

struct cell __attribute__((format(printf, 1, 2))) cell(const char *format, ...);
struct cell count_cell(double count);
struct cell share_cell(uint64_t part, uint64_t whole);
/* In the event's unit. */
struct cell total_cell(const struct kinperf_event *event, double total);
/* A level as it is, and any other value as a rate. @seconds is 0 before the first interval. */
struct cell interval_cell(const struct kinperf_event *event, double value, double seconds);

#endif
