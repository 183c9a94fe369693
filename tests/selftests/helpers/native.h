/* SPDX-License-Identifier: GPL-2.0 */
/* Native perf, as the oracle and as a rival for hardware counters. */
#ifndef HELPERS_NATIVE_H
#define HELPERS_NATIVE_H

#include "family.h"

struct native_count {
	__u64 value;
	__u64 time_enabled;
	__u64 time_running;
};

struct perf_event_attr native_attr(struct kinperf_event event);
/* Returns the fd or a negative errno. */
int try_native_open(struct perf_event_attr *attr, pid_t pid, int cpu);
/* Counts the task and, by inheritance, all that it creates from now on. */
int native_open(struct kinperf_event event, pid_t pid);
struct native_count native_read(int fd);
bool native_supports(struct kinperf_event event);

/* A pinned event on one CPU, which takes a hardware counter there while it is enabled. */
int rival_open(int cpu, bool enabled);
/* How many rivals fit on that CPU now. */
int free_counters(int cpu);

bool native_has_inherit_thread(void);

/* For a name like "syscalls/sys_enter_getppid": its id, or -1. */
long long tracepoint_id(const char *name);
struct kinperf_event tracepoint_event(const char *name);
/*
 * An event that counts call_getppid() exactly, whatever else a task does. It has a filter that perf
 * ignores, so that it takes a counter and reaches the totals only by a fold.
 */
struct kinperf_event getppid_calls(void);

#endif
