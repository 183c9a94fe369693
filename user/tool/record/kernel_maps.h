/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KINPERF_TOOL_RECORD_KERNEL_MAPS_H
#define KINPERF_TOOL_RECORD_KERNEL_MAPS_H

#include "perf_data.h"

#define KERNEL_PID UINT32_MAX /* this and the next are how perf names the kernel */
#define KERNEL_NAME "[kernel.kallsyms]"
#define BUILD_ID_MAX_SIZE 20

/* The running kernel's. Returns its length, or 0 if it has none. */
size_t kernel_build_id(uint8_t id[BUILD_ID_MAX_SIZE]);
/* Record where the kernel and its modules are, or warn that their addresses are hidden. */
void kernel_maps_write(struct perf_data *data);

#endif
