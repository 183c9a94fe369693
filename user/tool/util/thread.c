// SPDX-License-Identifier: GPL-2.0
#include "thread.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "message.h"

int thread_try_start(pthread_t *thread, void *(*body)(void *argument), void *argument)
{
	sigset_t all, previous;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	error = pthread_create(thread, NULL, body, argument);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return error;
}

pthread_t thread_start(void *(*body)(void *argument), void *argument)
{
	pthread_t thread;
	const int error = thread_try_start(&thread, body, argument);

	if (error)
		die("cannot start a thread: %s; %s", strerror(error),
		    error == EINVAL ? "give unshare or nsenter the option to fork" :
				      "check 'ulimit -u' and the cgroup's pids.max");
	return thread;
}
