/* SPDX-License-Identifier: GPL-2.0 */
/* The size of the rings, and the records that bring bad news. */
#ifndef KINPERF_TOOL_FAMILY_RINGS_H
#define KINPERF_TOOL_FAMILY_RINGS_H

#include <libkinperf.h>

#include "util/options.h"

#define DEFAULT_RING_SIZE (512U << 10)
#define RING_OPTION_HELP "each CPU's ring, in pages or as a size such as 1M"

/* The bytes that -m asks for, rounded up to a power of two with a note. */
uint32_t ring_size_of(const struct given_option *option);

/* Unless -m gave their size, halve the rings until they take at most half of what may be locked. */
void rings_leave_room(struct kinperf_options *options);
/* Say so if the family's rings are smaller than was wanted. */
void rings_note_size(uint32_t wanted, uint32_t size);
/* "; " and which of the user's processes has the most ring memory, or "". Valid until the next call. */
const char *rings_describe_holder(void);
/* The step that gives larger rings, such as "raise -m". */
const char *rings_advice(void);

/* How many records a PERF_RECORD_LOST stands for. */
uint64_t lost_count(const struct perf_event_header *record);
/* Says nothing of 0. */
void warn_of_lost_records(uint64_t lost);
/* Say at once what a KINPERF_RECORD_FAILURE holds; health_report() adds how much it cost. */
void warn_of_failure(const struct kinperf_family *family, const struct perf_event_header *record);

#endif
