/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KINPERF_TOOL_RECORD_PROC_MAPS_H
#define KINPERF_TOOL_RECORD_PROC_MAPS_H

#include "perf_format.h"

/* Fill @map, but for its ids, from a line of /proc/PID/maps. Returns the path in @line, or NULL. */
const char *proc_maps_parse(char *line, struct perf_map *map);

#endif
