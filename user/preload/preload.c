// SPDX-License-Identifier: LGPL-2.1-or-later
/* For LD_PRELOAD: a syscall() that sends perf_event_open to the backend, and passes the rest on. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/raw_syscall.h"
#include "backend/route.h"
#include "protocol.h"
#include "report.h"

/*
 * Other libraries' constructors run before this one's. Looking libc's syscall() up for them could
 * come back here through their allocator, so until then calls go straight to the kernel.
 */
static long (*_Atomic next_syscall)(long number, ...) = lkp_raw_syscall;
static pthread_once_t configuration = PTHREAD_ONCE_INIT;
static bool is_strict, is_reported;

static void configure(void)
{
	const char *strict = secure_getenv(PRELOAD_STRICT_VARIABLE) ?: "";

	is_strict = *strict && strcmp(strict, "0") != 0;
	is_reported = report_configure();
}

static __attribute__((constructor)) void start(void)
{
	next_syscall = dlsym(RTLD_NEXT, "syscall") ?: lkp_raw_syscall;
	pthread_once(&configuration, configure);
}

/* Not inlined, so that other calls need next to no stack. */
static __attribute__((noinline)) long redirect(const long arguments[6])
{
	const struct lkp_request request = { (struct perf_event_attr *)arguments[0],
					     (pid_t)arguments[1], (int)arguments[2],
					     (int)arguments[3], arguments[4] };

	/* Before libc's own constructor there is no environment yet. */
	if (environ)
		pthread_once(&configuration, configure);
	return lkp_route(&(struct lkp_policy){ next_syscall, is_strict,
					       is_reported ? report_outcome : NULL },
			 &request);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved. */
long syscall(long number, ...)
{
	long arguments[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		arguments[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open)
		return redirect(arguments);
	return next_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
			    arguments[4], arguments[5]);
}
