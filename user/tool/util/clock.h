/* SPDX-License-Identifier: GPL-2.0 */
/* Time, in nanoseconds. */
#ifndef KINPERF_TOOL_UTIL_CLOCK_H
#define KINPERF_TOOL_UTIL_CLOCK_H

#include <poll.h>
#include <stdint.h>
#include <time.h>

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

#define NEVER UINT64_MAX

/* Call it once, before now_ns(). */
void clock_init(void);
/* The clock of records: the host's CLOCK_MONOTONIC, also inside a time namespace. */
uint64_t now_ns(void);
/* As ppoll(), until now_ns() reaches @deadline. It may return early. Dies on an error. */
void poll_until(struct pollfd *sources, size_t count, uint64_t deadline);

/* NEVER if @period is 0. */
static inline uint64_t deadline_after(uint64_t start, uint64_t period)
{
	return period ? start + period : NEVER;
}

static inline struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NSEC_PER_SEC), (long)(ns % NSEC_PER_SEC) };
}

#endif
