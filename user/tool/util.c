// SPDX-License-Identifier: GPL-2.0
#include "util.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "message.h"

void *must_have(void *allocation)
{
	if (allocation)
		return allocation;
	/* Not die(), which allocates. */
	fputs("kinperf: out of memory; free some, or raise 'ulimit -v'\n", stderr);
	exit(EXIT_OWN_FAILURE);
}

void *xcalloc(size_t count, size_t size)
{
	return must_have(calloc(count ?: 1, size));
}

void *xreallocarray(void *array, size_t count, size_t size)
{
	return must_have(reallocarray(array, count ?: 1, size));
}

char *xstrdup(const char *text)
{
	return must_have(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return must_have(text);
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
