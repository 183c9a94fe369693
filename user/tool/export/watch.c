// SPDX-License-Identifier: GPL-2.0
#include "watch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "family/events.h"
#include "family/family.h"
#include "family/reading.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

/* What a target does before it is found goes uncounted, so one that is down is sought more often. */
#define UP_SCAN_NS (750 * NSEC_PER_MSEC)
#define DOWN_SCAN_NS (250 * NSEC_PER_MSEC)

static size_t reading_size(const struct watch *watch)
{
	return sizeof(struct watch_reading) +
	       kinperf_events_count(watch->events) * sizeof(uint64_t[EVENT_FIGURES]);
}

/* Counts add up over the target's families. A level is the latest one's, and a peak the highest. */
static uint64_t continued(const struct kinperf_event *event, uint64_t earlier, uint64_t value)
{
	if (!kinperf_event_is_level(event))
		return earlier + value;
	return event->config == KINPERF_RESOURCE_PEAK_RSS ? MAX(earlier, value) : value;
}

static void add_family(struct watch_reading *reading, const struct watch *watch)
{
	struct kinperf_family *family = watch->family;
	const size_t nr_events = kinperf_nr_events(family);
	const struct kinperf_status status = family_status(family);
	const bool ended = status.flags & KINPERF_STATUS_ENDED;
	const bool denied = status.flags & KINPERF_STATUS_DENIED;
	struct reading now = reading_new(family);

	reading_take(&now, family);
	reading->figures[WATCH_UP] = status.members > 0;
	reading->figures[WATCH_MEMBERS] = status.members;
	reading->figures[WATCH_BIRTHS] += status.born;
	reading->figures[WATCH_ADOPTED] += status.adopted;
	reading->figures[WATCH_LOST_TASKS] += status.lost_tasks;
	reading->figures[WATCH_LEFT_TASKS] += status.left_tasks;
	reading->figures[WATCH_MOVED_IN] += status.moved_in;
	reading->figures[WATCH_MOVED_OUT] += status.moved_out;
	reading->figures[WATCH_DENIED] = denied;
	reading->figures[WATCH_ADOPTION_ERRORS] += status.denied_tasks ?: denied;
	reading->figures[WATCH_TIME_ENABLED] += now.time_enabled;
	for (size_t i = 0; i < nr_events; i++) {
		const struct kinperf_event event = events_get(watch->events, i);

		reading->events[i][EVENT_VALUE] =
			continued(&event, reading->events[i][EVENT_VALUE], now.totals[i].value);
		reading->events[i][EVENT_GAP] += now.time_enabled - now.totals[i].time_running;
		reading->events[i][EVENT_FAILED] =
			!ended && (kinperf_gap_causes(family, i, -1) & KINPERF_CAUSES_FAILED);
	}
	reading_free(&now);
}

/* Nothing wakes the main thread when a cgroup gains such a task, so a scrape may be first to know. */
static void report_denied(struct watch *watch)
{
	if (!atomic_exchange(&watch->reported_denied, true))
		print_warning("target '%s': %s", watch->name,
			      family_status(watch->family).flags & KINPERF_STATUS_PRIVILEGED ?
				      "its kernel threads are left out" :
				      DENIED_ADVICE);
}

struct watch_reading *watch_read(struct watch *watch)
{
	struct watch_reading *reading = xcalloc(1, reading_size(watch));

	pthread_mutex_lock(&watch->lock);
	memcpy(reading, watch->carried, reading_size(watch));
	if (watch->family)
		add_family(reading, watch);
	pthread_mutex_unlock(&watch->lock);
	if (reading->figures[WATCH_DENIED])
		report_denied(watch);
	return reading;
}

/* The new one is made first, so that counters which only this family holds stay allocated. */
static void renew_family(struct watch *watch, struct finding *finding)
{
	struct kinperf_family *fresh = kinperf_create(watch->events, NULL, &finding->last_error);
	struct kinperf_family *ended = watch->family;

	finding->errors += !fresh;
	pthread_mutex_lock(&watch->lock);
	if (ended)
		add_family(watch->carried, watch);
	watch->family = fresh;
	pthread_mutex_unlock(&watch->lock);
	kinperf_close(ended);
}

/* Only changes, or a target that stays broken would fill the log. */
static void report_problems(struct watch *watch, const struct finding *finding)
{
	const char *message = finding->last_error.message;

	if (finding->errors && strcmp(message, watch->reported_error.message) != 0)
		print_warning("target '%s': %s", watch->name, message);
	watch->reported_error = finding->last_error;
	if (finding->is_late)
		print_warning("target '%s': its cgroup " FOLLOWER_LATE, watch->name,
			      (double)finding->missed_ns / NSEC_PER_MSEC);
}

/* A cgroup can fill and empty a hundred times a second. Returns false if a change must wait. */
static bool report_state(struct watch *watch, const char *state)
{
	if (watch->reported_state && !strcmp(state, watch->reported_state))
		return true;
	if (watch->reported_state && now_ns() < watch->reported_at + DOWN_SCAN_NS)
		return false;
	print_note("target '%s' is %s", watch->name, state);
	free(watch->reported_state);
	watch->reported_state = xstrdup(state);
	watch->reported_at = now_ns();
	return true;
}

void watch_scan(struct watch *watch)
{
	struct finding finding = {};
	bool up = false;

	if (!watch->family || family_status(watch->family).flags & KINPERF_STATUS_ENDED)
		renew_family(watch, &finding);
	if (watch->family) {
		up = locator_attach(&watch->locator, watch->family, &finding);

		const struct kinperf_status status = family_status(watch->family);

		if (status.flags & KINPERF_STATUS_DENIED)
			report_denied(watch);
		if (up && !status.members && status.flags & KINPERF_STATUS_DENIED) {
			finding_explain(&finding, "it has only tasks that export may not measure");
			up = false;
		}
	}
	pthread_mutex_lock(&watch->lock);
	watch->carried->figures[WATCH_ADOPTION_ERRORS] += finding.errors;
	watch->carried->figures[WATCH_MISSED_TIME] += finding.missed_ns;
	pthread_mutex_unlock(&watch->lock);
	report_problems(watch, &finding);

	char *state = up ? xstrdup("up") :
			   xasprintf("down: %s",
				     finding.errors ? "it could not be attached" : finding.absence);
	const bool is_settled = report_state(watch, state) && !finding.errors;

	free(state);
	/* A cgroup's changes are announced. */
	if (is_settled && watch->locator.kind == LOCATOR_CGROUP)
		watch->scan_at = NEVER;
	else
		watch->scan_at = now_ns() + (up ? UP_SCAN_NS : DOWN_SCAN_NS);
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
	locator_free(&watch->locator);
	free(watch->reported_state);
	free(watch->carried);
	free(watch->name);
}
