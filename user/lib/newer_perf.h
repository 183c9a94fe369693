/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What linux/perf_event.h has gained since Linux 5.10. These numbers are ABI, so a program that is
 * built with old headers does all that it should on a new kernel.
 */
#ifndef LKP_NEWER_PERF_H
#define LKP_NEWER_PERF_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* The preprocessor cannot see whether the header has these two, and hiding them does no harm. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#define PERF_FORMAT_LOST (1U << 4)

#ifndef PERF_ATTR_SIZE_VER7
#define PERF_ATTR_SIZE_VER7 128
#endif

#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#endif

#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

/* Sets the attr's inherit_thread, and returns what it was. The flags are the word after read_format. */
static inline bool lkp_exchange_inherit_thread(struct perf_event_attr *attr, bool value)
{
	char *word = (char *)attr + offsetof(struct perf_event_attr, read_format) + sizeof(__u64);
	const __u64 bit = 1ULL << 35;
	__u64 before, after;

	memcpy(&before, word, sizeof(before));
	after = value ? before | bit : before & ~bit;
	memcpy(word, &after, sizeof(after));
	return before & bit;
}

#endif /* LKP_NEWER_PERF_H */
