// SPDX-License-Identifier: GPL-2.0
#include "interrupt.h"

#include <signal.h>
#include <unistd.h>

#include "util/message.h"
#include "util/message_queue.h"
#include "util/stall.h"

static _Atomic int last_interrupt;
static _Atomic bool got_sigint;
static bool ended_by_sigint;

int interrupt_watch(const sigset_t *signals)
{
	const int fd = signalfd(-1, signals, SFD_CLOEXEC | SFD_NONBLOCK);

	if (fd < 0)
		die("cannot watch for signals: %m; check 'ulimit -n'");
	sigprocmask(SIG_BLOCK, signals, NULL);
	return fd;
}

int interrupt_open_signals(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGWINCH);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	return interrupt_watch(&signals);
}

void interrupt_take(const struct signalfd_siginfo *info, pid_t command)
{
	const int number = (int)info->ssi_signo;
	const bool from_keyboard = info->ssi_code == SI_KERNEL && number != SIGHUP;

	if (number == SIGINT)
		got_sigint = true;
	last_interrupt = number;
	/* The terminal signals the whole process group itself. */
	if (command && !(from_keyboard && getpgid(command) == getpgrp()))
		kill(command, number);
}

int interrupt_last(void)
{
	return last_interrupt;
}

int interrupt_exit_code(int signal)
{
	ended_by_sigint = signal == SIGINT;
	return EXIT_SIGNAL_BASE + signal;
}

void interrupt_pass_to_parent(int exit_code)
{
	if (exit_code != EXIT_SIGNAL_BASE + SIGINT || !ended_by_sigint || !got_sigint)
		return;
	message_queue_flush();
	exit_by_signal(SIGINT);
}
