/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The supervisor is the thread that decides when a run is measured and when it ends. It takes the
 * signals, the deadlines, --control and the guard hook, and writes no output. So these act on time
 * while the main thread, which calls the other hooks, is busy or has stalled.
 */
#ifndef KINPERF_TOOL_RUN_SUPERVISOR_H
#define KINPERF_TOOL_RUN_SUPERVISOR_H

#include "course.h"

/* From the first call on, interrupts no longer end the tool by themselves. May die. */
void supervisor_start(void);

/* For the main thread: course_begin(), course_launch() and course_obey() on the one course. */
void supervisor_take(struct run *run);
void supervisor_launch(void);
void supervisor_obey(enum run_verdict verdict);

/*
 * Between runs: run @argv outside any family, pass interrupts on to it, and wait for it. Returns
 * false if it could not be run.
 */
bool supervisor_run_aside(char *const argv[], int *wait_status);

/* As interrupt_last(), but also if the supervisor has not yet had its turn. */
int supervisor_interrupt(void);

/* Readable when there is news. */
int supervisor_fd(void);
/* The NEWS_* since the last call. */
unsigned int supervisor_news(void);

#endif
