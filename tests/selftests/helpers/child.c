// SPDX-License-Identifier: GPL-2.0
#include "child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREAD_STACK (256 * 1024)

static int own_gate = -1, own_news = -1;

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

void await_threads_asleep(pid_t pid)
{
	const struct dirent *thread;
	char path[32];
	DIR *threads;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	must(threads);
	while ((thread = readdir(threads))) {
		if (thread->d_name[0] != '.')
			await_asleep((pid_t)strtol(thread->d_name, NULL, 10));
	}
	closedir(threads);
}

__u64 switches_of(pid_t tid)
{
	return read_number("\nvoluntary_ctxt_switches:", "/proc/%d/status", tid) +
	       read_number("nonvoluntary_ctxt_switches:", "/proc/%d/status", tid);
}

bool child_fork(struct child *child)
{
	int gate[2], news[2];
	pid_t pid;

	/* Not a socket pair: reading from one wakes the other end for nothing. */
	must(!pipe2(gate, O_CLOEXEC) && !pipe2(news, O_CLOEXEC));
	pid = fork_tied();
	if (!pid) {
		close(gate[1]);
		close(news[0]);
		own_gate = gate[0];
		own_news = news[1];
		child_pause();
		return true;
	}
	close(gate[0]);
	close(news[1]);
	/* Only here, because a fixture is in memory that the child shares. */
	child->pid = pid;
	child->gate = gate[1];
	child->news = news[0];
	child_await_pause(child);
	return false;
}

void child_pause(void)
{
	char byte = 0;

	must(write(own_news, &byte, 1) == 1);
	if (TEMP_FAILURE_RETRY(read(own_gate, &byte, 1)) != 1)
		_exit(1);
}

void child_release(const struct child *child)
{
	must(write(child->gate, "", 1) == 1);
}

void child_await_pause(const struct child *child)
{
	char byte, text[256];

	must(TEMP_FAILURE_RETRY(read(child->news, &byte, 1)) == 1);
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
	close(child->news);
}

void child_kill(struct child *child)
{
	must(!kill(child->pid, SIGKILL));
	wait_status(child->pid);
	close(child->gate);
	close(child->news);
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
