/* SPDX-License-Identifier: GPL-2.0 */
/* --pre and --post: shell commands that run between the measured runs. */
#ifndef KINPERF_TOOL_STAT_SHELL_H
#define KINPERF_TOOL_STAT_SHELL_H

/* Returns 0, or the status to exit with. A NULL @command does nothing. */
int run_shell(const char *flag, const char *command);

#endif
