/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of a task. */
#ifndef KINPERF_TOOL_UTIL_PROC_H
#define KINPERF_TOOL_UTIL_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <kinperf.h>

struct proc_stat {
	char name[KINPERF_NAME_SIZE];
	pid_t parent;
	bool is_kernel_thread;
	unsigned long long start_ticks; /* pids are reused, but not with the same start time */
};

/* False if /proc is missing, or is another pid namespace's, whose numbers stand for other tasks. */
bool proc_is_ours(void);
/* From a task's file "stat", which is named as for openat(). On failure, @facts stays as it was. */
bool proc_read_stat(int directory, const char *path, struct proc_stat *facts);
bool proc_read_stat_of(pid_t pid, struct proc_stat *facts);
/* The name of a process, or NULL. The caller frees it. */
char *process_name_from_proc(uint32_t pid);

#endif
