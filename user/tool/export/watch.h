/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One target of export. A family ends with its last member, so each restart takes a new one.
 * The main thread finds targets and attaches them; the server's thread only reads their totals, so a
 * scrape never waits for a search or walks the members.
 */
#ifndef KINPERF_TOOL_EXPORT_WATCH_H
#define KINPERF_TOOL_EXPORT_WATCH_H

#include <pthread.h>

#include "source.h"

enum watch_figure {
	WATCH_UP,
	WATCH_MEMBERS,
	WATCH_BIRTHS,
	WATCH_ADOPTED,
	WATCH_ADOPTION_ERRORS,
	WATCH_LOST_TASKS,
	WATCH_LEFT_TASKS,
	WATCH_TIME_ENABLED,
	WATCH_FIGURES,
};

enum event_figure {
	EVENT_VALUE,
	EVENT_GAP,
	EVENT_FAILED,
	EVENT_FIGURES,
};

struct reading {
	uint64_t figures[WATCH_FIGURES];
	uint64_t events[][EVENT_FIGURES];
};

struct watch {
	char *name; /* valid UTF-8 */
	struct kinperf_events *events;
	struct source source;
	bool reported;
	bool reported_up;
	struct kinperf_error reported_error;
	pthread_mutex_t lock; /* held to change the next two, and by the server to read them */
	struct kinperf_family *family; /* NULL if a new one could not be had */
	struct reading *carried; /* from the families that have ended */
};

/* The caller has set @name and @source. Dies if it can have no family. */
void watch_start(struct watch *watch, struct kinperf_events *events);
/* Attach what is new, and say on stderr what has changed. Returns whether the target is up. */
bool watch_scan(struct watch *watch);
/* The caller frees it. */
struct reading *watch_read(struct watch *watch);
void watch_free(struct watch *watch);

#endif
