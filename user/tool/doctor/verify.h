/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KINPERF_TOOL_DOCTOR_VERIFY_H
#define KINPERF_TOOL_DOCTOR_VERIFY_H

#include "report.h"

/* Compare kinperf with native perf. BROKEN if they disagree, IMPAIRED if something was not tried. */
enum verdict verify(void);

#endif
