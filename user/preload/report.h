/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells the log and 'kinperf run' what became of each request. No fd stays open for that. */
#ifndef LKP_PRELOAD_REPORT_H
#define LKP_PRELOAD_REPORT_H

#include "backend/request.h"

/* Takes from the environment where reports go. Returns whether they go anywhere. */
bool report_configure(void);
void report_outcome(const struct lkp_request *request, const struct lkp_outcome *outcome);

#endif
