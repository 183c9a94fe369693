/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The words for a call that is past one of the module's limits, and the steps that would work. */
#ifndef LKP_LIMIT_H
#define LKP_LIMIT_H

#include "libkinperf.h"

/* The value of the limit that would have let a refused CREATE through, or 0 if that is unknown. */
uint64_t lkp_limit_needed(const struct kinperf_create *request, const struct kinperf_events *events,
			  const struct kinperf_info *info);
int lkp_explain_limit(struct kinperf_error *error, const struct kinperf_refusal *refusal,
		      uint64_t needed, const char *subject);

#endif
