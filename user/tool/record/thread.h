/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KINPERF_TOOL_RECORD_THREAD_H
#define KINPERF_TOOL_RECORD_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "util/message.h"

/* It blocks every signal, which leaves them all to the run. May die. */
static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;
	int error;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	error = pthread_attr_setsigmask_np(&attributes, &all) ?:
			pthread_create(&thread, &attributes, function, argument);
	if (error)
		die("cannot create a thread: %s; check 'ulimit -u'", strerror(error));
	pthread_attr_destroy(&attributes);
	return thread;
}

#endif
