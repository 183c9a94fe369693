// SPDX-License-Identifier: GPL-2.0
#include "stall.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clock.h"
#include "message.h"
#include "thread.h"

/* Waits are counted in steps, so that a pause of the whole machine uses up only one. */
#define STEP_US 100000
#define PATIENCE_STEPS 20

static _Atomic uint64_t stalled_since; /* or 0 */
static _Atomic int ending_signal;
static void (*_Atomic last_cleanup)(void);

void stall_begin(void)
{
	stalled_since = now_ns();
}

void stall_end(void)
{
	stalled_since = 0;
}

uint64_t stall_duration(void)
{
	const uint64_t since = stalled_since;

	return since ? now_ns() - since : 0;
}

static bool await_room(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, timeout_ms) > 0;
}

bool fd_takes_output(int fd)
{
	return await_room(fd, 0);
}

int write_all(int fd, const char *bytes, size_t size)
{
	while (size) {
		const ssize_t count = write(fd, bytes, size);

		if (count > 0) {
			bytes += count;
			size -= count;
		} else if (count && errno == EAGAIN) {
			await_room(fd, -1);
		} else if (!count || errno != EINTR) {
			return count ? errno : ENOSPC;
		}
	}
	return 0;
}

int stall_write(int fd, const char *bytes, size_t size)
{
	struct stat file;
	int error = 0;

	if (!fstat(fd, &file) && S_ISREG(file.st_mode))
		return write_all(fd, bytes, size);
	/* In pieces, to tell a slow reader from one that has stopped. */
	for (size_t done = 0; done < size && !error; done += PIPE_BUF) {
		stall_begin();
		error = write_all(fd, bytes + done, MIN(size - done, PIPE_BUF));
	}
	stall_end();
	return error;
}

static void *end_at_long_stall(void *unused)
{
	static const char message[] =
		"kinperf: nothing reads the output, so the signal has cut it short; "
		"resume its reader first, or write to a file\n";

	for (unsigned int steps = 0; steps < PATIENCE_STEPS;) {
		const uint64_t since = stalled_since;

		usleep(STEP_US);
		steps = since && since == stalled_since ? steps + 1 : 0;
	}

	if (last_cleanup)
		last_cleanup();
	if (fd_takes_output(STDERR_FILENO))
		write_all(STDERR_FILENO, message, strlen(message));
	exit_by_signal(ending_signal);
}

void stall_limit(int signal)
{
	pthread_t thread;

	/* If no thread can be had, the next call tries again. */
	if (!atomic_exchange(&ending_signal, signal) &&
	    thread_try_start(&thread, end_at_long_stall, NULL))
		ending_signal = 0;
}

void stall_set_cleanup(void (*cleanup)(void))
{
	last_cleanup = cleanup;
}

void exit_by_signal(int signal)
{
	sigset_t signals;

	prctl(PR_SET_DUMPABLE, 0);
	sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, signal);
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	raise(signal);
	/* The first process of a pid namespace survives that. */
	_exit(EXIT_SIGNAL_BASE + signal);
}
