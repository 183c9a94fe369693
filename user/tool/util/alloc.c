// SPDX-License-Identifier: GPL-2.0
#include "alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"

void out_of_memory(void)
{
	/* Not die(), which allocates. */
	fputs("kinperf: out of memory; free some, or raise 'ulimit -v'\n", stderr);
	exit(EXIT_OWN_FAILURE);
}

void *must_have(void *allocation)
{
	if (!allocation)
		out_of_memory();
	return allocation;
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

char *xstrndup(const char *text, size_t length)
{
	return must_have(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

FILE *xopen_memstream(char **bytes, size_t *size)
{
	return must_have(open_memstream(bytes, size));
}

void xclose_memstream(FILE *stream)
{
	if (ferror(stream) || fclose(stream))
		out_of_memory();
}
