/* SPDX-License-Identifier: GPL-2.0 */
/* Sizes and times for people: three or four digits, and a unit that suits them. */
#ifndef KINPERF_TOOL_UTIL_UNITS_H
#define KINPERF_TOOL_UTIL_UNITS_H

struct scaled {
	char number[24];
	const char *unit;
};

/* B, KiB, MiB and so on. */
struct scaled scale_bytes(double bytes);
/* us, ms or s. */
struct scaled scale_time(double nanoseconds);
/* Such as "3.80 s", after @prefix. The caller frees it. */
char *scaled_text(const char *prefix, struct scaled amount);

#endif
