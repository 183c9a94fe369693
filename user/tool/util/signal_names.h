/* SPDX-License-Identifier: GPL-2.0 */
/* From a signal to its name, and back. */
#ifndef KINPERF_TOOL_UTIL_SIGNAL_NAMES_H
#define KINPERF_TOOL_UTIL_SIGNAL_NAMES_H

/* Such as "TERM", or NULL for a signal that has only a number. */
const char *signal_abbreviation(int number);
/* For a name that 'kill -l' prints, in any case and with or without SIG. 0 for other text. */
int signal_number(const char *name);

#endif
