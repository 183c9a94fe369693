/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KINPERF_TOOL_DOCTOR_HOLDERS_H
#define KINPERF_TOOL_DOCTOR_HOLDERS_H

/* A line for each hardware counter that families hold, with who they are. */
void report_holders(void);

#endif
