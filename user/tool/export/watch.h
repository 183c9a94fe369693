/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One target of export. A family of tasks ends with its last member, so each restart takes a new
 * one, while a cgroup's lasts.
 *
 * The main thread finds targets and attaches them; the server's thread only reads their totals, so a
 * scrape never waits for a search or walks the members.
 */
#ifndef KINPERF_TOOL_EXPORT_WATCH_H
#define KINPERF_TOOL_EXPORT_WATCH_H

#include <pthread.h>
#include <stdatomic.h>

#include "locator.h"

enum watch_figure {
	WATCH_UP,
	WATCH_MEMBERS,
	WATCH_BIRTHS,
	WATCH_ADOPTED,
	WATCH_ADOPTION_ERRORS,
	WATCH_LOST_TASKS,
	WATCH_LEFT_TASKS,
	WATCH_MOVED_IN,
	WATCH_MOVED_OUT,
	WATCH_DENIED,
	WATCH_MISSED_TIME,
	WATCH_TIME_ENABLED,
	WATCH_FIGURES,
};

enum event_figure {
	EVENT_VALUE,
	EVENT_GAP,
	EVENT_FAILED,
	EVENT_FIGURES,
};

struct watch_reading {
	uint64_t figures[WATCH_FIGURES];
	uint64_t events[][EVENT_FIGURES];
};

struct watch {
	char *name; /* valid UTF-8 */
	struct kinperf_events *events;
	struct locator locator;
	uint64_t scan_at; /* when the next scan is due, by now_ns(), or NEVER */
	uint64_t reported_at;
	char *reported_state;
	struct kinperf_error reported_error;
	atomic_bool reported_denied;
	pthread_mutex_t lock; /* held to change the next two, and by the server to read them */
	struct kinperf_family *family; /* NULL if a new one could not be had */
	struct watch_reading *carried; /* from the families that have ended */
};

/* The caller has set @name and @locator. Dies if it can have no family. */
void watch_start(struct watch *watch, struct kinperf_events *events);
/* Attach what is new, say on stderr what has changed, and set @watch->scan_at. */
void watch_scan(struct watch *watch);
/* The caller frees it. */
struct watch_reading *watch_read(struct watch *watch);
void watch_free(struct watch *watch);

#endif
