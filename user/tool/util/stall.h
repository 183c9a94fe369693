/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stall is a wait for whoever reads the output: a terminal after Ctrl-S, or a full pipe. The main
 * thread may stall for any time, so it marks where it does, and other threads can ask.
 */
#ifndef KINPERF_TOOL_UTIL_STALL_H
#define KINPERF_TOOL_UTIL_STALL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Put these around anything that may stall. Begin again to show progress. */
void stall_begin(void);
void stall_end(void);
/* How long the present stall has lasted, or 0. */
uint64_t stall_duration(void);

/* Whether a short write would now return at once, be it with an error. */
bool fd_takes_output(int fd);
/* Write it all, also if somebody has made @fd non-blocking. Returns 0 or an errno. */
int write_all(int fd, const char *bytes, size_t size);
/* The same, marked as a stall. Waiting for a regular file is none, since no reader holds it up. */
int stall_write(int fd, const char *bytes, size_t size);

/* The tool has been told to end. From now on, a stall of two seconds ends it by @signal. */
void stall_limit(int signal);
/* Another thread will call @cleanup before it ends the tool so. It must not block. */
void stall_set_cleanup(void (*cleanup)(void));

/* End the process as if @signal had never been blocked or handled, but without a core dump. */
_Noreturn void exit_by_signal(int signal);

#endif
