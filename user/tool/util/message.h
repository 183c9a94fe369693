/* SPDX-License-Identifier: GPL-2.0 */
/* Exit codes, and what the tool says on stderr. */
#ifndef KINPERF_TOOL_UTIL_MESSAGE_H
#define KINPERF_TOOL_UTIL_MESSAGE_H

enum exit_code {
	EXIT_OVER_BUDGET = 124,
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128,
};

/*
 * Each prints one line that begins with "kinperf: ", escaped for the terminal, so users' text may
 * be passed as it is. Word it as "cause; next step", with no newline or full stop.
 * They do not wait for the reader of stderr; exiting does.
 */
void print_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void print_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
void print_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* print_error(), then exit(EXIT_OWN_FAILURE). */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* From now on print_note() prints nothing. */
void hide_notes(void);

/* "s" unless @count is 1. */
const char *plural(unsigned long long count);

#endif
