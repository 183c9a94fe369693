/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KINPERF_TOOL_DOCTOR_HARDWARE_H
#define KINPERF_TOOL_DOCTOR_HARDWARE_H

#include <stdbool.h>

/* Say whether stat's default hardware events fit. Returns whether the machine may have a PMU. */
bool check_hardware(void);
void report_watchdog(void);

#endif
