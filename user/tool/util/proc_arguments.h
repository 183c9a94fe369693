/* SPDX-License-Identifier: GPL-2.0 */
/* The command line of a task whose exec was not seen, from /proc. */
#ifndef KINPERF_TOOL_UTIL_PROC_ARGUMENTS_H
#define KINPERF_TOOL_UTIL_PROC_ARGUMENTS_H

#include <kinperf.h>
#include <stdint.h>

#include "command_line.h"
#include "proc.h"

/*
 * NULL for a kernel thread, if /proc does not answer within a second, or if the thread id now stands
 * for another task or another name. With @own_only, also unless it is a dumpable task of this user.
 */
struct command_line *command_line_from_proc(const struct kinperf_member *member, bool own_only);
#endif
