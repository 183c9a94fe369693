// SPDX-License-Identifier: GPL-2.0
#include "reading.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/message.h"

struct reading reading_new(const struct kinperf_family *family)
{
	return (struct reading){
		.totals = xcalloc(kinperf_nr_events(family), sizeof(struct kinperf_total)),
		.turn_times = xcalloc(kinperf_nr_events(family), sizeof(uint64_t)),
	};
}

void reading_free(struct reading *reading)
{
	free(reading->totals);
	free(reading->turn_times);
}

void reading_take(struct reading *reading, struct kinperf_family *family)
{
	const int result = kinperf_read_turns(family, KINPERF_READ_PARTIAL, reading->totals,
					      reading->turn_times, &reading->time_enabled);

	if (result < 0)
		die("cannot read the counts: %s; see 'dmesg' for the cause", strerror(-result));
}

void reading_take_cpu(struct reading *reading, struct kinperf_family *family, unsigned int cpu)
{
	/* After a failure it gives the partial totals, and their times say so. */
	kinperf_read_turns(family, (int)cpu, reading->totals, reading->turn_times,
			   &reading->time_enabled);
}

long double tally_estimate(struct tally tally)
{
	if (!tally.time_running)
		return tally.value;
	return tally.value +
	       roundl((long double)tally.value * tally.turn_time / tally.time_running);
}
