/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the user what a family could not count. */
#ifndef KINPERF_TOOL_FAMILY_HEALTH_H
#define KINPERF_TOOL_FAMILY_HEALTH_H

#include <libkinperf.h>

/*
 * Warn on stderr of each event's gaps and failures, with CPUs, cause, next step and the share of
 * time that was covered; of lost tasks; and of members that left.
 */
void health_report(struct kinperf_family *family);

/* The percentage of time that was counted. With any gap at all, it never prints as 100.00. */
double health_share(uint64_t time_running, uint64_t time_enabled);

#endif
