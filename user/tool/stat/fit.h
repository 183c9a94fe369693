/* SPDX-License-Identifier: GPL-2.0 */
/* Creating stat's family: whether its events take turns, and what becomes of those refused. */
#ifndef KINPERF_TOOL_STAT_FIT_H
#define KINPERF_TOOL_STAT_FIT_H

#include "selection.h"

/*
 * The family for one run, or it dies. The first call settles @selection: it drops the events that
 * this machine lacks, and the extras that do not fit, and says so.
 */
struct kinperf_family *fit_create_family(struct selection *selection,
					 const struct stat_config *config);

#endif
