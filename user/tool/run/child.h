/* SPDX-License-Identifier: GPL-2.0 */
/* The tool's own children. */
#ifndef KINPERF_TOOL_RUN_CHILD_H
#define KINPERF_TOOL_RUN_CHILD_H

#include <libkinperf.h>

/*
 * Run @argv, found on PATH, as a member of @family unless that is NULL. Returns its pid. Otherwise
 * it says why not, and returns the status to exit with, negated.
 */
pid_t child_spawn(struct kinperf_family *family, char *const argv[]);
/* The shell's status for what wait() gave. */
int child_exit_code(int wait_status);
/* Such as "SIGSEGV (Segmentation fault, core dumped)", for a child that a signal ended. Free it. */
char *child_describe_signal(int wait_status);
/* "SIGTERM" or "signal 40". The caller frees it. */
char *signal_name(int signal);

#endif
