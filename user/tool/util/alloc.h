/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that is either had or fatal. */
#ifndef KINPERF_TOOL_UTIL_ALLOC_H
#define KINPERF_TOOL_UTIL_ALLOC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

_Noreturn void out_of_memory(void);
/* Returns @allocation, or dies if it is NULL. */
void *must_have(void *allocation);
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *array, size_t count, size_t size);
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length);
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *xvasprintf(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Writes to such a stream need no checks, since closing it dies if any has failed. */
FILE *xopen_memstream(char **bytes, size_t *size);
void xclose_memstream(FILE *stream);

#endif
