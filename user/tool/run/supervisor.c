// SPDX-License-Identifier: GPL-2.0
#include "supervisor.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/array.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/stall.h"
#include "util/thread.h"
#include "child.h"
#include "interrupt.h"

static struct course course;
static pid_t aside_pid;
/* Covers those two. The supervisor lets go of it only to sleep. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t thread;
static int signal_fd = -1, news_fd = -1;
static _Atomic unsigned int untold;

static void tell(unsigned int news)
{
	if (!news)
		return;
	untold |= news;
	eventfd_write(news_fd, 1);
}

static void handle_signals(void)
{
	struct signalfd_siginfo info;

	while (read(signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			course_reap(&course);
		else if (info.ssi_signo == SIGWINCH)
			tell(NEWS_RESIZED);
		else
			interrupt_take(&info, course.command_pid ?: aside_pid);
	}
}

static void *supervise(void *unused)
{
	struct pollfd sources[1 + COURSE_NR_SOURCES] = { { .fd = signal_fd, .events = POLLIN } };

	pthread_mutex_lock(&lock);
	for (;;) {
		const uint64_t deadline = course_sources(&course, sources + 1);

		pthread_mutex_unlock(&lock);
		poll_until(sources, ARRAY_SIZE(sources), deadline);
		pthread_mutex_lock(&lock);
		handle_signals();
		tell(course_step(&course, sources + 1));
		/* A COMMAND that survives an interrupt is still waited for, and so is the output. */
		if (interrupt_last() && !course.command_pid)
			stall_limit(interrupt_last());
	}
	return NULL;
}

void supervisor_start(void)
{
	if (signal_fd >= 0)
		return;
	news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (news_fd < 0)
		die("cannot open an eventfd: %m; check 'ulimit -n'");
	signal_fd = interrupt_open_signals();
	thread = thread_start(supervise, NULL);
}

/* A SIGCHLD too many does no harm. */
static void unlock_and_wake(void)
{
	pthread_mutex_unlock(&lock);
	pthread_kill(thread, SIGCHLD);
}

void supervisor_take(struct run *run)
{
	pthread_mutex_lock(&lock);
	course_begin(&course, run);
	/* Nothing can stall before a COMMAND that is the target has been launched. */
	if (target_is_running(run->target))
		unlock_and_wake();
	else
		pthread_mutex_unlock(&lock);
}

void supervisor_launch(void)
{
	pthread_mutex_lock(&lock);
	course_launch(&course);
	unlock_and_wake();
}

void supervisor_obey(enum run_verdict verdict)
{
	if (verdict == RUN_CONTINUE)
		return;
	pthread_mutex_lock(&lock);
	if (course.run)
		course_obey(&course, verdict);
	unlock_and_wake();
}

bool supervisor_run_aside(char *const argv[], int *wait_status)
{
	siginfo_t ended;

	pthread_mutex_lock(&lock);

	const pid_t pid = child_spawn(NULL, argv);

	aside_pid = pid < 0 ? 0 : pid;
	pthread_mutex_unlock(&lock);
	if (pid < 0)
		return false;
	/* Its pid must stay its own for as long as it may be signalled. */
	waitid(P_PID, pid, &ended, WEXITED | WNOWAIT);
	pthread_mutex_lock(&lock);
	aside_pid = 0;
	pthread_mutex_unlock(&lock);
	return waitpid(pid, wait_status, 0) == pid;
}

int supervisor_interrupt(void)
{
	if (signal_fd < 0)
		return 0;
	pthread_mutex_lock(&lock);
	handle_signals();
	unlock_and_wake();
	return interrupt_last();
}

int supervisor_fd(void)
{
	return news_fd;
}

unsigned int supervisor_news(void)
{
	eventfd_t count;

	eventfd_read(news_fd, &count);
	return atomic_exchange(&untold, 0);
}
