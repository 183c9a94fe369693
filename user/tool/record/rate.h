/* SPDX-License-Identifier: GPL-2.0 */
/* The module's and the kernel's limits on samples a second: keeping below them, and passing them. */
#ifndef KINPERF_TOOL_RECORD_RATE_H
#define KINPERF_TOOL_RECORD_RATE_H

#include <libkinperf.h>

#define HIGHEST_FREQUENCY UINT64_MAX

/* @wanted, or with a note the module's limit. */
uint64_t rate_within_module_limit(uint64_t wanted);
/* Lower the hardware events' frequencies to the kernel's limit, with a warning unless @quietly. */
void rate_fit_kernel_limit(struct kinperf_events *events, bool quietly);
/* Warn of each limit that has held samples back. */
void rate_report_throttling(const struct kinperf_family *family);

#endif
