/* SPDX-License-Identifier: GPL-2.0 */
/* One workload with one event of kinperf's and the same of native perf's on it. */
#ifndef KINPERF_TOOL_DOCTOR_TRIAL_H
#define KINPERF_TOOL_DOCTOR_TRIAL_H

#include <libkinperf.h>

#include "native.h"
#include "workload.h"

struct trial {
	struct workload workload;
	struct kinperf_family *family; /* NULL if it was refused */
	struct kinperf_error error; /* why */
	struct native native;
	int native_errno; /* 0 unless it was refused */
};

/* What both saw of the same stretch. */
struct round {
	struct reading kinperf, native;
	uint64_t switches;
};

/* kinperf gets its event by @name, as from a user. Returns whether both took it. */
bool trial_start(struct trial *trial, const char *name, const struct native_request *request,
		 const struct site *site, struct work work);
struct round trial_run_round(const struct trial *trial);
/* Also after a start that failed. */
void trial_end(struct trial *trial);

#endif
