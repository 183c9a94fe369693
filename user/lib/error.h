/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names that the library's files share begin with lkp_, to keep clear of a static linker's own. */
#ifndef LKP_ERROR_H
#define LKP_ERROR_H

#include <errno.h>

#include "libkinperf.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define LKP_TOTALS_IN_TURNS \
	"a sample cannot hold the totals of events that take turns; drop KINPERF_SAMPLE_TOTALS or KINPERF_CREATE_SHARE_PMU"

/* These fill @error, which may be NULL, and return -@code. */
int lkp_fail(struct kinperf_error *error, int code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* For a cause outside kinperf. @action completes "cannot ...". */
int lkp_fail_system(struct kinperf_error *error, int code, const char *action);

/* "cause; next step" for a refused event, or NULL if there is nothing particular to say of @code. */
const char *lkp_why_event(int code, const struct kinperf_event *event,
			  const struct kinperf_create *request);
int lkp_explain_create(struct kinperf_error *error, int code, const struct kinperf_create *request,
		       const struct kinperf_events *events, const struct kinperf_info *info);
int lkp_explain_attach(struct kinperf_error *error, int code, const struct kinperf_attach *request,
		       const struct kinperf_family *family);

#endif
