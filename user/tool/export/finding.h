/* SPDX-License-Identifier: GPL-2.0 */
/* What one look for a target has come to. */
#ifndef KINPERF_TOOL_EXPORT_FINDING_H
#define KINPERF_TOOL_EXPORT_FINDING_H

#include <libkinperf.h>

#define DENIED_ADVICE "not allowed to measure all of it; run export with CAP_PERFMON"

/* Start with zeros. */
struct finding {
	uint64_t errors;
	struct kinperf_error last_error;
	bool is_late; /* it had tasks before it could be attached */
	uint64_t missed_ns; /* their CPU time until then, at most */
	char absence[768]; /* why the target would have no member, and the next step */
};

void finding_add_error(struct finding *finding, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void finding_explain(struct finding *finding, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
