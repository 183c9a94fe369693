/* SPDX-License-Identifier: GPL-2.0 */
/* For the comparison functions of qsort() and tsearch(). */
#ifndef KINPERF_TOOL_UTIL_COMPARE_H
#define KINPERF_TOOL_UTIL_COMPARE_H

#include <stdint.h>

static inline int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static inline int compare_reals(long double a, long double b)
{
	return (a > b) - (a < b);
}

#endif
