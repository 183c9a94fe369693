/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Children that run only when told to, so that a test knows what falls inside its count:
 *
 *	if (child_fork(&child)) {
 *		touch_pages(100);
 *		child_pause();
 *		_exit(0);
 *	}
 *	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
 *	child_step(&child);
 *	child_finish(&child);
 */
#ifndef HELPERS_CHILD_H
#define HELPERS_CHILD_H

#include <pthread.h>

#include "machine.h"

struct child {
	pid_t pid;
	int gate, news; /* pipes, to it and from it */
};

/*
 * False in the parent, once the child is asleep at its gate. True in the child, once it is
 * released. The child is killed if its parent ends.
 */
bool child_fork(struct child *child);
/* In the child or a descendant: tells the test, and sleeps until the next release. */
void child_pause(void);

void child_release(const struct child *child);
void child_await_pause(const struct child *child);
/* Releases it, and returns when it is asleep in its next pause. */
void child_step(const struct child *child);
/* Releases it and reaps it. It must exit with 0. */
void child_finish(struct child *child);
void child_kill(struct child *child);

/* A fork() that must succeed, and whose child is killed if its parent ends. */
pid_t fork_tied(void);
/* The process must exit with 0. */
void reap(pid_t pid);
/* Returns once the task is off its CPU and not waiting for one. */
void await_asleep(pid_t tid);
/* The same for each thread of a process. A new one has then taken its first faults. */
void await_threads_asleep(pid_t pid);
/* The scheduler's own count of the task's switches. */
__u64 switches_of(pid_t tid);

/* With a small stack, so that there can be thousands. */
pthread_t thread_start(void *(*function)(void *), void *argument);
void thread_join(pthread_t thread);
/* Starts threads that sleep until their process ends. */
void start_idle_threads(int count);

#endif
