// SPDX-License-Identifier: GPL-2.0
#include "child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREAD_STACK (256 * 1024)

static int own_gate = -1;

pid_t fork_tied(void)
{
	pid_t pid = fork();

	must(pid >= 0);
	if (!pid)
		must(!prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

static int wait_status(pid_t pid)
{
	int status;

	must(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid);
	return status;
}

void reap(pid_t pid)
{
	int status = wait_status(pid);

	if (status)
		fprintf(stderr, "# process %d ended with status %#x\n", pid, status);
	must(!status);
}

/* The kernel names a task's system call only after it has seen the task off its CPU. */
static bool is_asleep(pid_t tid)
{
	char text[256];

	must(read_text(text, sizeof(text), "/proc/%d/syscall", tid) > 0);
	return !strstr(text, "running");
}

void await_asleep(pid_t tid)
{
	must(eventually(is_asleep(tid)));
}

bool child_fork(struct child *child)
{
	int ends[2];

	must(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	child->pid = fork_tied();
	if (!child->pid) {
		close(ends[0]);
		own_gate = ends[1];
		child_pause();
		return true;
	}
	close(ends[1]);
	child->gate = ends[0];
	child_await_pause(child);
	return false;
}

void child_pause(void)
{
	char byte = 0;

	must(write(own_gate, &byte, 1) == 1);
	if (TEMP_FAILURE_RETRY(read(own_gate, &byte, 1)) != 1)
		_exit(1);
}

void child_release(const struct child *child)
{
	must(send(child->gate, "", 1, MSG_NOSIGNAL) == 1);
}

void child_await_pause(const struct child *child)
{
	char byte, text[256];

	must(TEMP_FAILURE_RETRY(read(child->gate, &byte, 1)) == 1);
	/* A descendant may pause in place of a child that is gone. */
	if (read_text(text, sizeof(text), "/proc/%d/syscall", child->pid) > 0)
		await_asleep(child->pid);
}

void child_step(const struct child *child)
{
	child_release(child);
	child_await_pause(child);
}

void child_finish(struct child *child)
{
	child_release(child);
	reap(child->pid);
	close(child->gate);
}

void child_kill(struct child *child)
{
	must(!kill(child->pid, SIGKILL));
	wait_status(child->pid);
	close(child->gate);
}

pthread_t thread_start(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	must(!pthread_attr_setstacksize(&attributes, THREAD_STACK));
	must(!pthread_attr_setguardsize(&attributes, 0));
	errno = pthread_create(&thread, &attributes, function, argument);
	must(!errno);
	pthread_attr_destroy(&attributes);
	return thread;
}

void thread_join(pthread_t thread)
{
	must(!pthread_join(thread, NULL));
}

static void *idle(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

void start_idle_threads(int count)
{
	while (count--)
		thread_start(idle, NULL);
}
