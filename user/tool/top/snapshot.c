// SPDX-License-Identifier: GPL-2.0
#include "snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "family/events.h"
#include "family/family.h"
#include "util/alloc.h"
#include "util/clock.h"

uint64_t top_tasks(const struct kinperf_status *status)
{
	return status->born + status->adopted + status->moved_in;
}

uint64_t top_exits(const struct kinperf_status *status)
{
	const uint64_t joined = top_tasks(status), living = status->members + status->moved_out;

	/* The fields are not read at one instant. */
	return joined > living ? joined - living : 0;
}

static double growth_rate(uint64_t now, uint64_t before, double seconds)
{
	return now > before ? (double)(now - before) / seconds : 0;
}

static void take_counts(struct top_snapshot *snapshot, struct kinperf_family *family,
			struct breakdown *breakdown)
{
	const size_t nr_events = kinperf_nr_events(family);
	struct reading reading = reading_new(family);
	struct breakdown_table *whole_run;

	reading_take(&reading, family);
	breakdown_update(breakdown, &reading);
	for (enum breakdown_view view = 0; view < TOP_VIEWS; view++)
		snapshot->tables[view] = breakdown_table_new(breakdown, view, BREAKDOWN_INTERVAL);

	whole_run = breakdown_table_new(breakdown, BREAKDOWN_COMM, BREAKDOWN_RUN);
	for (size_t i = 0; i < nr_events; i++) {
		snapshot->events[i].total = whole_run->total[i];
		snapshot->events[i].exited = whole_run->exited[i];
		snapshot->events[i].has_gap = reading.totals[i].time_running < reading.time_enabled;
	}
	breakdown_table_free(whole_run);
	reading_free(&reading);
}

static void take_rates(struct top_snapshot *snapshot, const struct top_snapshot *previous,
		       const struct kinperf_events *events, uint64_t peak_rss)
{
	const double seconds = (double)(snapshot->time_ns - previous->time_ns) / NSEC_PER_SEC;

	snapshot->seconds = seconds;
	snapshot->nr_intervals = previous->nr_intervals + 1;
	snapshot->births = growth_rate(snapshot->status.born, previous->status.born, seconds);
	snapshot->exits =
		growth_rate(top_exits(&snapshot->status), top_exits(&previous->status), seconds);
	for (size_t i = 0; i < kinperf_events_count(events); i++) {
		const struct kinperf_event kind = events_get(events, i);
		const struct top_event *before = &previous->events[i];
		struct top_event *event = &snapshot->events[i];

		event->history[0] = kinperf_event_is_level(&kind) ?
					    (double)peak_rss :
					    growth_rate(event->total, before->total, seconds);
		memcpy(event->history + 1, before->history, (TOP_HISTORY - 1) * sizeof(double));
	}
}

struct top_snapshot *top_snapshot_take(const struct run *run, const struct kinperf_events *events,
				       struct breakdown *breakdown,
				       const struct top_snapshot *previous)
{
	const size_t nr_events = kinperf_nr_events(run->family);
	struct top_snapshot *snapshot =
		xcalloc(1, sizeof(*snapshot) + nr_events * sizeof(struct top_event));
	uint64_t peak_rss = 0;

	snapshot->time_ns = now_ns() - run->start_ns;
	take_counts(snapshot, run->family, breakdown);
	/* After the counts, so that the peak is never below the level that is shown beside it. */
	snapshot->status = family_status(run->family);
	/* It fails only for a family without levels. */
	kinperf_take_peak(run->family, &peak_rss);
	snapshot->lost_records = kinperf_lost_records(run->family);
	if (previous)
		take_rates(snapshot, previous, events, peak_rss);
	return snapshot;
}

void top_snapshot_free(struct top_snapshot *snapshot)
{
	for (size_t view = 0; snapshot && view < TOP_VIEWS; view++)
		breakdown_table_free(snapshot->tables[view]);
	free(snapshot);
}
