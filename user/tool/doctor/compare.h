/* SPDX-License-Identifier: GPL-2.0 */
/* How far kinperf's figure for an event may be from native perf's, and whether it is. */
#ifndef KINPERF_TOOL_DOCTOR_COMPARE_H
#define KINPERF_TOOL_DOCTOR_COMPARE_H

#include "native.h"
#include "report.h"
#include "workload.h"

struct subject {
	const char *name; /* with :u if the request is for user mode alone */
	struct native_request request;
};

struct comparison {
	/* SKIPPED: the machine lacks the event. IMPAIRED: something kept the two from a fair trial. */
	enum verdict verdict;
	char *remark; /* or NULL; the caller frees it */
	bool has_figures;
	uint64_t kinperf, native;
	uint64_t lowest, highest; /* that kinperf's figure may be */
	double rate; /* of counts: events in a nanosecond of the workload's time */
};

struct comparison compare_counts(const struct subject *subject, const struct site *site);
/* The figures are the sums of the samples' periods. @rate is from compare_counts(). */
struct comparison compare_samples(const struct subject *subject, const struct site *site,
				  double rate);

#endif
