/* SPDX-License-Identifier: GPL-2.0 */
/* Every target's figures in Prometheus's text format, version 0.0.4. */
#ifndef KINPERF_TOOL_EXPORT_METRICS_H
#define KINPERF_TOOL_EXPORT_METRICS_H

#include <stdio.h>

#include "watch.h"

struct exporter {
	struct kinperf_events *events;
	struct kinperf_events *unsupported;
	struct watch *watches;
	size_t nr_watches;
};

void metrics_print(FILE *file, const struct exporter *exporter);

#endif
