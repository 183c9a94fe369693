/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The words for a CREATE or an ATTACH that the module has refused. */
#ifndef LKP_REFUSAL_H
#define LKP_REFUSAL_H

#include "libkinperf.h"

#define LKP_TOTALS_IN_TURNS \
	"a sample cannot hold the totals of events that take turns; drop KINPERF_SAMPLE_TOTALS or KINPERF_CREATE_SHARE_PMU"

/* "cause; next step" for a refused event, or NULL if there is nothing particular to say of @code. */
const char *lkp_why_event(int code, const struct kinperf_event *event,
			  const struct kinperf_create *request);
/* These two fill @error, which may be NULL, and return -@code. */
int lkp_explain_create(struct kinperf_error *error, int code, const struct kinperf_create *request,
		       const struct kinperf_events *events, const struct kinperf_info *info);
int lkp_explain_attach(struct kinperf_error *error, int code, const struct kinperf_attach *request,
		       const struct kinperf_family *family);

#endif
