/* SPDX-License-Identifier: GPL-2.0 */
/* The tool's own threads. */
#ifndef KINPERF_TOOL_UTIL_THREAD_H
#define KINPERF_TOOL_UTIL_THREAD_H

#include <pthread.h>

/* Sparse objects to the 0 that glibc's has for a pointer. */
#ifdef __CHECKER__
#undef PTHREAD_MUTEX_INITIALIZER
#define PTHREAD_MUTEX_INITIALIZER \
	{                         \
	}
#endif

/* Run @body in a thread that has every signal blocked. Returns 0 or an errno. */
int thread_try_start(pthread_t *thread, void *(*body)(void *argument), void *argument);
/* Likewise, or die. */
pthread_t thread_start(void *(*body)(void *argument), void *argument);

#endif
