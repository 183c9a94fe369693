/* SPDX-License-Identifier: GPL-2.0 */
/* The tool's own children. */
#ifndef KINPERF_TOOL_RUN_CHILD_H
#define KINPERF_TOOL_RUN_CHILD_H

#include <sys/types.h>

/* Run @argv, found on PATH, with no signal blocked. Returns its pid, or a negative errno. */
pid_t child_spawn(char *const argv[]);
/* Say why @program could not be executed, and return the shell's status for that. */
int child_report_exec_failure(const char *program, int error);
/* The shell's status for what wait() gave. */
int child_exit_code(int wait_status);

#endif
