/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of export. The main thread finds targets and adopts them; the server's thread only
 * reads their totals, so a scrape never waits for a search or walks the members.
 */
#ifndef KINPERF_TOOL_EXPORT_H
#define KINPERF_TOOL_EXPORT_H

#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include <libkinperf.h>

/* export_source.c: where a target's processes are found */

enum source_kind {
	SOURCE_PID,
	SOURCE_PIDFILE,
	SOURCE_COMM,
	SOURCE_CGROUP,
};

/* Pids are reused, but not with the same start time. */
struct process_identity {
	pid_t pid;
	unsigned long long start_ticks;
};

struct source {
	enum source_kind kind;
	char *text; /* a path or a task's name */
	struct process_identity process; /* the one that a pid or a pidfile was found to name */
	struct timespec written; /* when that pidfile was */
	void *adopted; /* for tsearch(): the processes that need no second attach */
};

struct adoption {
	uint64_t errors;
	struct kinperf_error error; /* the last of them */
};

/* From KIND:VALUE, or die. */
void source_parse(struct source *source, const char *text);
/* Attach whatever is there now and is not yet a member. Nothing being there is no error. */
void source_adopt(struct source *source, struct kinperf_family *family, struct adoption *adoption);
void source_free(struct source *source);

/* export_watch.c: one target, through all its restarts */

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
/* Adopt what is new, and say on stderr what has changed. Returns whether the target is up. */
bool watch_scan(struct watch *watch);
/* The caller frees it. */
struct reading *watch_read(struct watch *watch);
void watch_free(struct watch *watch);

struct exporter {
	struct kinperf_events *events;
	struct kinperf_events *unsupported;
	struct watch *watches;
	size_t nr_watches;
};

/* export_metrics.c: Prometheus's text format */

void export_print_metrics(FILE *file, const struct exporter *exporter);

/* export_http.c */

struct MHD_Daemon;

/* A listening socket for [ADDR:]PORT, or die. */
int export_listen(const char *address);
/* Serve on a thread of its own, and say where. Takes over @listener. */
struct MHD_Daemon *export_serve(int listener, struct exporter *exporter);
void export_stop(struct MHD_Daemon *server);

#endif
