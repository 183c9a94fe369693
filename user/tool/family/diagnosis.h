/* SPDX-License-Identifier: GPL-2.0 */
/* Why the module cannot be reached, from what the machine shows. */
#ifndef KINPERF_TOOL_FAMILY_DIAGNOSIS_H
#define KINPERF_TOOL_FAMILY_DIAGNOSIS_H

#include <libkinperf.h>

#define NO_BACKEND \
	"the loaded module is too old to serve perf_event_open; load this release's module"

bool module_is_loaded(void);

/* Whether the first line of a small file is @value. False if it cannot be read. */
bool setting_is(const char *path, const char *value);
/* The sysctl kernel.perf_event_max_sample_rate as it is now, or 0 if it cannot be read. */
uint64_t kernel_max_sample_rate(void);

/*
 * "cause; next step" for any error of the library's: its own message, unless the machine says more.
 * The caller frees it.
 */
char *diagnose(const struct kinperf_error *error);

#endif
