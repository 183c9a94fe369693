/* SPDX-License-Identifier: GPL-2.0 */
/* Interrupts are the signals that ask the tool to end: SIGINT, SIGQUIT, SIGTERM and SIGHUP. */
#ifndef KINPERF_TOOL_RUN_INTERRUPT_H
#define KINPERF_TOOL_RUN_INTERRUPT_H

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/types.h>

/* Block @signals for good, and return a non-blocking signalfd for them. */
int interrupt_watch(const sigset_t *signals);
/* Block the interrupts for good, with SIGCHLD and SIGWINCH, and return such an fd for all. */
int interrupt_open_signals(void);
/* Take note of one, and pass it on to @command unless that is 0 or has got it too. */
void interrupt_take(const struct signalfd_siginfo *info, pid_t command);
/* The last that came, or 0. */
int interrupt_last(void);

/* The status to exit with when @signal has ended the work. */
int interrupt_exit_code(int signal);
/*
 * End by SIGINT if @exit_code stands for one that the tool received too. A shell goes on with its
 * script after Ctrl-C unless the program that it waited for died of it.
 */
void interrupt_pass_to_parent(int exit_code);

#endif
