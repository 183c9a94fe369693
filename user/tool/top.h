/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of top: snapshots of a family, the terminal, and the drawing of one on the other. */
#ifndef KINPERF_TOOL_TOP_H
#define KINPERF_TOOL_TOP_H

#include "breakdown.h"
#include "run.h"

#define TOP_VIEWS (BREAKDOWN_COMM + 1)
#define TOP_HISTORY 120

/* The whole family's figures for one event. */
struct top_event {
	uint64_t total;
	uint64_t exited; /* the part of @total from tasks that are gone */
	bool has_gap;
	double history[TOP_HISTORY]; /* rates a second, newest first */
};

/* All that the screen can show of one interval, so that a paused screen can still change view. */
struct top_snapshot {
	uint64_t time_ns; /* since the run began */
	double seconds; /* the interval's length */
	size_t nr_intervals; /* 0 in the first snapshot, which has no rates */
	struct kinperf_status status;
	uint64_t lost_records;
	double births; /* a second */
	double exits;
	struct breakdown_table *tables[TOP_VIEWS];
	struct top_event events[];
};

/* @previous is NULL for the first. */
struct top_snapshot *top_snapshot_take(const struct run *run, struct breakdown *breakdown,
				       const struct top_snapshot *previous);
void top_snapshot_free(struct top_snapshot *snapshot);
/* Members that have come and gone. */
uint64_t top_exits(const struct kinperf_status *status);

/* What the user has chosen to see. */
struct top_display {
	struct kinperf_events *events;
	char *title; /* escaped */
	enum breakdown_view view;
	size_t sort; /* an event's index, or BREAKDOWN_BY_NAME */
	long first_row; /* top_draw() brings it into range */
	long page_rows; /* as of the last top_draw() */
	bool paused;
	bool help;
};

void top_draw(struct top_display *display, const struct top_snapshot *snapshot);

/*
 * Start curses, or die, and return the fd that keys come from. Until the terminal is given back,
 * what this process and its children would have written to it is held.
 */
int top_terminal_take(void);
/* Restore it and print what was held. Also runs at exit. */
void top_terminal_give_back(void);
void top_terminal_resize(void);
/* Drop held output that is too old to be printed. */
void top_terminal_trim(void);

#endif
