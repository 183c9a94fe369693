/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KINPERF_TOOL_RECORD_KERNEL_MAPS_H
#define KINPERF_TOOL_RECORD_KERNEL_MAPS_H

#include "perf_data.h"

/* Record where the kernel and its modules are, or warn that their addresses are hidden. */
void kernel_maps_write(struct perf_data *data);

#endif
