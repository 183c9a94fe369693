// SPDX-License-Identifier: GPL-2.0
#include "watch.h"

#include <stdlib.h>
#include <string.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/message.h"

static size_t reading_size(const struct watch *watch)
{
	return sizeof(struct reading) +
	       kinperf_events_count(watch->events) * sizeof(uint64_t[EVENT_FIGURES]);
}

static void add_family(struct reading *reading, struct kinperf_family *family)
{
	const size_t nr_events = kinperf_nr_events(family);
	struct kinperf_total *totals = xcalloc(nr_events, sizeof(*totals));
	const struct kinperf_status status = family_status(family);
	const bool ended = status.flags & KINPERF_STATUS_ENDED;
	uint64_t time_enabled;

	family_read_totals(family, totals, &time_enabled);
	reading->figures[WATCH_UP] = status.members > 0;
	reading->figures[WATCH_MEMBERS] = status.members;
	reading->figures[WATCH_BIRTHS] += status.born;
	reading->figures[WATCH_ADOPTED] += status.adopted;
	reading->figures[WATCH_LOST_TASKS] += status.lost_tasks;
	reading->figures[WATCH_LEFT_TASKS] += status.left_tasks;
	reading->figures[WATCH_TIME_ENABLED] += time_enabled;
	for (size_t i = 0; i < nr_events; i++) {
		reading->events[i][EVENT_VALUE] += totals[i].value;
		reading->events[i][EVENT_GAP] += time_enabled - totals[i].time_running;
		reading->events[i][EVENT_FAILED] =
			!ended && (kinperf_gap_causes(family, i, -1) & KINPERF_CAUSES_FAILED);
	}
	free(totals);
}

struct reading *watch_read(struct watch *watch)
{
	struct reading *reading = xcalloc(1, reading_size(watch));

	pthread_mutex_lock(&watch->lock);
	memcpy(reading, watch->carried, reading_size(watch));
	if (watch->family)
		add_family(reading, watch->family);
	pthread_mutex_unlock(&watch->lock);
	return reading;
}

/* The new one is made first, so that counters which only this family holds stay allocated. */
static void renew_family(struct watch *watch, struct scan_problems *problems)
{
	struct kinperf_family *fresh = kinperf_create(watch->events, NULL, &problems->last);
	struct kinperf_family *ended = watch->family;

	problems->count += !fresh;
	pthread_mutex_lock(&watch->lock);
	if (ended)
		add_family(watch->carried, ended);
	watch->family = fresh;
	pthread_mutex_unlock(&watch->lock);
	kinperf_close(ended);
}

/* Only changes, or a target that stays broken would fill the log. */
static void report(struct watch *watch, const struct scan_problems *problems, bool up)
{
	if (problems->count && strcmp(problems->last.message, watch->reported_error.message) != 0)
		print_warning("target '%s': %s", watch->name, problems->last.message);
	watch->reported_error = problems->last;
	if (!watch->reported || up != watch->reported_up)
		print_note("target '%s' is %s", watch->name, up ? "up" : "down");
	watch->reported = true;
	watch->reported_up = up;
}

bool watch_scan(struct watch *watch)
{
	struct scan_problems problems = {};
	bool up;

	if (!watch->family || family_status(watch->family).flags & KINPERF_STATUS_ENDED)
		renew_family(watch, &problems);
	if (watch->family)
		source_attach(&watch->source, watch->family, &problems);

	pthread_mutex_lock(&watch->lock);
	watch->carried->figures[WATCH_ADOPTION_ERRORS] += problems.count;
	pthread_mutex_unlock(&watch->lock);
	up = watch->family && family_status(watch->family).members;
	report(watch, &problems, up);
	return up;
}

void watch_start(struct watch *watch, struct kinperf_events *events)
{
	struct kinperf_options options = {};

	watch->events = events;
	watch->carried = xcalloc(1, reading_size(watch));
	watch->family = family_create(events, &options);
	pthread_mutex_init(&watch->lock, NULL);
}

void watch_free(struct watch *watch)
{
	pthread_mutex_destroy(&watch->lock);
	kinperf_close(watch->family);
	source_free(&watch->source);
	free(watch->carried);
	free(watch->name);
}
