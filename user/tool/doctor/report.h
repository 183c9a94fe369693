/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that doctor prints. */
#ifndef KINPERF_TOOL_DOCTOR_REPORT_H
#define KINPERF_TOOL_DOCTOR_REPORT_H

#include <libkinperf.h>

enum verdict {
	FINE,
	SKIPPED,
	IMPAIRED,
	BROKEN,
};

/* The text is escaped for the terminal, so users' text may be passed as it is. */
void report(enum verdict verdict, const char *subject, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void report_error(enum verdict verdict, const char *subject, const struct kinperf_error *error);

#endif
