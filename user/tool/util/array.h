/* SPDX-License-Identifier: GPL-2.0 */
/* The number of elements in an array. */
#ifndef KINPERF_TOOL_UTIL_ARRAY_H
#define KINPERF_TOOL_UTIL_ARRAY_H

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#endif
