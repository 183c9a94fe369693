// SPDX-License-Identifier: GPL-2.0
#include "thread.h"

#include <signal.h>

int thread_start(pthread_t *thread, void *(*body)(void *unused))
{
	sigset_t all, previous;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	error = pthread_create(thread, NULL, body, NULL);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return error ?: pthread_detach(*thread);
}
