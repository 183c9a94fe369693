/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that is either had or fatal, and time. */
#ifndef KINPERF_TOOL_UTIL_H
#define KINPERF_TOOL_UTIL_H

#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

/* Returns @allocation, or dies if it is NULL. */
void *must_have(void *allocation);
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *array, size_t count, size_t size);
char *xstrdup(const char *text);
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* CLOCK_MONOTONIC, the clock of records. */
uint64_t now_ns(void);

#endif
