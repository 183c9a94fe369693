/* SPDX-License-Identifier: GPL-2.0 */
/* The totals of a family or of one CPU at one instant, and estimates for events that take turns. */
#ifndef KINPERF_TOOL_FAMILY_READING_H
#define KINPERF_TOOL_FAMILY_READING_H

#include <libkinperf.h>

struct reading {
	struct kinperf_total *totals;
	uint64_t *turn_times;
	uint64_t time_enabled;
};

/* What is known of one event over some stretch of time. */
struct tally {
	uint64_t value;
	uint64_t time_running;
	uint64_t turn_time;
};

/* All zeros. */
struct reading reading_new(const struct kinperf_family *family);
void reading_free(struct reading *reading);

/* Dies if the family cannot be read. health_report() tells of any failure. */
void reading_take(struct reading *reading, struct kinperf_family *family);
/* As of the last reading_take(), or a little later. */
void reading_take_cpu(struct reading *reading, struct kinperf_family *family, unsigned int cpu);

/* The value, and what the event would have counted at that rate while it waited for its turn. */
long double tally_estimate(struct tally tally);

#endif
