/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inline, because the merge asks for the time of every record. */
#ifndef LKP_RECORD_H
#define LKP_RECORD_H

#include "libkinperf.h"

/* Of any record but a sample. */
static inline const struct kinperf_record_trailer *lkp_record_trailer(
	const struct perf_event_header *record)
{
	return (const struct kinperf_record_trailer *)((const char *)record + record->size) - 1;
}

static inline uint64_t lkp_record_time(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return ((const struct kinperf_sample *)record)->time;
	return lkp_record_trailer(record)->time;
}

#endif
