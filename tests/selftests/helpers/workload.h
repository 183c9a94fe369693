/* SPDX-License-Identifier: GPL-2.0 */
/* Work of a known size, and an outsider that keeps making the same events. */
#ifndef HELPERS_WORKLOAD_H
#define HELPERS_WORKLOAD_H

#include "child.h"

/* So many user-mode faults. A process's first call makes a few more, for its own code. */
void touch_pages(long count);
/* So many kernel-mode faults: the kernel copies into fresh pages. */
void touch_pages_in_kernel(long count);
/* Runs for so much of the calling thread's CPU time, nearly all of it in user mode. */
void spin(__u64 cpu_time);
/* Two user-mode instructions for each round, and a handful more. */
void run_loop(unsigned long rounds);
/* For busy loops: an emulator that runs its CPUs in turn goes on to the next one. */
void relax(void);
/* Sleeps so many times, for a moment. */
void nap(int times);
/* So many getppid() system calls. */
void call_getppid(long times);
/* A gated child that makes 10 processes and 20 threads. Each thread calls getppid() 25 times. */
struct child calling_tree_start(void);

/* A gated child that touches so many pages at each step. Its own code has faulted in already. */
struct child toucher_start(long pages);

/*
 * The outsider faults, sleeps, migrates, loops and calls getppid() in short bursts. It is no
 * descendant of its starter, and ends when that does.
 */
pid_t outsider_start(void);
/* Returns when the outsider has made one whole burst since the call. Children may call it. */
void outsider_await_burst(void);

#endif
