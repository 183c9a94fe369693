// SPDX-License-Identifier: GPL-2.0
#include "draw.h"

#include <curses.h>
#include <inttypes.h>
#include <langinfo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "family/events.h"
#include "util/array.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"
#include "cells.h"

#define ID_WIDTH 7
#define LIVING_WIDTH 6
#define NUMBER_WIDTH 8
#define WAIT_WIDTH 7
#define MAX_EVENT_WIDTH 24
#define MIN_NAME_WIDTH 22
#define UNCOUNTED (KINPERF_STATUS_GAP | KINPERF_STATUS_FAILED | KINPERF_STATUS_DENIED)

/* The events that have a column. */
struct columns {
	size_t first;
	size_t end;
};

static const char *const view_names[TOP_VIEWS] = {
	[BREAKDOWN_TREE] = "TREE (with children)",
	[BREAKDOWN_PROCESS] = "PROCESS",
	[BREAKDOWN_THREAD] = "THREAD",
	[BREAKDOWN_COMM] = "NAME",
};

static const char *const help_lines[] = {
	"t p r n      group by tree, process, thread or name; Tab takes the next",
	"< > s        sort by the previous or next column; also Left and Right",
	"Up Down      scroll; also PgUp, PgDn, Home and End",
	"Space        pause the screen; counting goes on",
	"q            quit, and end a COMMAND that top started",
	"",
	"Rates are for the last interval. 100% is one CPU, or one task that waited",
	"all along: for a CPU (runqueue), for I/O (iowait) or otherwise (sleep).",
	"rss is the memory that is resident now. A shared page is in each process.",
	"EXITED is the share of each total that came from tasks which are now gone.",
	"LIVE is a row's living tasks. A dim row's have just exited, moved out or",
	"gone on to another program. In the tree, that one is shown below it.",
	"In the tree, 'cc1 x8' is eight siblings of one name.",
	"",
	"Press a key to go back.",
};

/* Inserted text is cut at the right edge, where added text would wrap. */
static void __attribute__((format(printf, 3, 4))) put(int y, int x, const char *format, ...)
{
	va_list arguments;
	char text[1024];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	mvinsstr(y, x, text);
}

/* In the unit that the event's PMU gives it. */
static double in_unit(const struct top_display *display, size_t event, uint64_t count)
{
	return (double)count * kinperf_events_scale(display->events, event, NULL);
}

static int name_width(const struct top_display *display, size_t event)
{
	const size_t length = strlen(kinperf_events_name(display->events, event));

	return (int)MIN(MAX(length, NUMBER_WIDTH), MAX_EVENT_WIDTH);
}

/* A wait's heading leaves out its "-time", so that all three fit in 80 columns. */
static int heading_length(const struct top_display *display, size_t index)
{
	const struct kinperf_event event = events_get(display->events, index);
	const char *name = kinperf_events_name(display->events, index);
	const char *suffix = kinperf_event_is_wait(&event) ? strcasestr(name, "-time") : NULL;

	return (int)MIN(suffix ? (size_t)(suffix - name) : strlen(name), MAX_EVENT_WIDTH);
}

static int column_width(const struct top_display *display, size_t index)
{
	const struct kinperf_event event = events_get(display->events, index);

	return MAX(heading_length(display, index),
		   kinperf_event_is_wait(&event) ? WAIT_WIDTH : NUMBER_WIDTH);
}

/* A longer name is cut to @width. */
static void put_event_name(const struct top_display *display, size_t event, int y, int x, int width)
{
	char *name = text_for_terminal(kinperf_events_name(display->events, event));

	put(y, x, "%s", name);
	if (move(y, x + width) == OK)
		clrtoeol();
	free(name);
}

static void draw_summary(const struct top_display *display, const struct top_snapshot *snapshot)
{
	const struct kinperf_status *status = &snapshot->status;
	const uint64_t seconds = snapshot->time_ns / NSEC_PER_SEC;
	const uint64_t tasks = top_tasks(status);

	put(0, 0, "kinperf top  %" PRIu64 ":%02d:%02d  %s%s%s", seconds / 3600,
	    (int)(seconds / 60 % 60), (int)(seconds % 60), display->paused ? "[paused]  " : "",
	    status->flags & KINPERF_STATUS_ENABLED ? "" : "[not counting]  ", display->title);
	mvchgat(0, 0, -1, A_BOLD, 0, NULL);
	put(1, 0, "%s member%s, %s births/s, %s exits/s; %s of %s task%s exited%s",
	    count_cell((double)status->members).text, plural(status->members),
	    count_cell(snapshot->births).text, count_cell(snapshot->exits).text,
	    share_cell(top_exits(status), tasks).text, count_cell((double)tasks).text,
	    tasks == 1 ? " has" : "s have",
	    status->moved_out ?
		    cell(", %s moved out", count_cell((double)status->moved_out).text).text :
		    "");

	if (status->flags & UNCOUNTED || status->left_tasks)
		put(2, 0,
		    "Counts are too low: some tasks or time went uncounted. Quit to see why.");
	else if (snapshot->lost_records)
		put(2, 0,
		    "Lost %" PRIu64 " record%s, so some counts are in " BREAKDOWN_LOST_NAME
		    ". Quit to see what helps.",
		    snapshot->lost_records, plural(snapshot->lost_records));
	mvchgat(2, 0, -1, A_BOLD, 0, NULL);
}

/* The oldest is on the left. Heights are relative to the highest that is shown. */
static void draw_history(int y, int x, const double *history, size_t nr_intervals)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const ascii[] = { "_", ".", ":", "-", "=", "+", "*", "#" };
	const char *const *levels = strcmp(nl_langinfo(CODESET), "UTF-8") ? ascii : blocks;
	const int length = MIN((int)MIN(nr_intervals, TOP_HISTORY), COLS - x);
	const size_t top_level = ARRAY_SIZE(blocks) - 1;
	double highest = 0;

	for (int i = 0; i < length; i++)
		highest = MAX(highest, history[i]);
	for (int i = 0; i < length; i++) {
		const double height = highest > 0 ? history[i] / highest : 0;

		put(y, x, "%s", levels[(size_t)ceil(height * (double)top_level)]);
	}
}

/* Its figures begin at @x. A level has no rate, and no part of it is from tasks that are gone. */
static void draw_event(const struct top_display *display, const struct top_snapshot *snapshot,
		       size_t index, int y, int x)
{
	const struct kinperf_event event = events_get(display->events, index);
	const struct top_event *figures = &snapshot->events[index];
	const double count =
		in_unit(display, index, snapshot->tables[BREAKDOWN_COMM]->total[index]);

	put_event_name(display, index, y, 0, name_width(display, index));
	put(y, x, "%c%9s", figures->has_gap ? '!' : ' ',
	    total_cell(&event, in_unit(display, index, figures->total)).text);
	x += (int)strlen("     TOTAL");
	if (!kinperf_event_is_level(&event))
		put(y, x, " %9s %6s", interval_cell(&event, count, snapshot->seconds).text,
		    share_cell(figures->exited, figures->total).text);
	else if (event.config == KINPERF_RESOURCE_RSS)
		put(y, x, "    peak %8s",
		    total_cell(&event, (double)snapshot->status.peak_rss).text);
	draw_history(y, x + (int)strlen("  A SECOND EXITED  "), figures->history,
		     snapshot->nr_intervals);
}

/* Returns the first line below them. They take a third of the screen at most. */
static int draw_events(const struct top_display *display, const struct top_snapshot *snapshot,
		       int y)
{
	const size_t nr_events = kinperf_events_count(display->events);
	const size_t shown = MIN(nr_events, (size_t)MAX(LINES / 3, 1));
	const size_t sort = display->sort == BREAKDOWN_BY_NAME ? 0 : display->sort;
	const size_t first = sort < shown ? 0 : sort - shown + 1;
	int x = 0;

	for (size_t i = first; i < first + shown; i++)
		x = MAX(x, name_width(display, i));
	put(y++, 0, "%-*s %9s %9s %6s  HISTORY", x, "EVENT", "TOTAL", "A SECOND", "EXITED");
	for (size_t i = first; i < first + shown; i++)
		draw_event(display, snapshot, i, y++, x);
	return y;
}

/* As many as fit, with the one that is sorted by among them. */
static struct columns choose_columns(const struct top_display *display)
{
	const size_t nr_events = kinperf_events_count(display->events);
	const size_t sort = display->sort == BREAKDOWN_BY_NAME ? 0 : display->sort;
	struct columns columns = { .first = sort, .end = sort + 1 };
	int room =
		COLS - ID_WIDTH - LIVING_WIDTH - MIN_NAME_WIDTH - column_width(display, sort) - 1;

	while (columns.first && room > column_width(display, columns.first - 1))
		room -= column_width(display, --columns.first) + 1;
	while (columns.end < nr_events && room > column_width(display, columns.end))
		room -= column_width(display, columns.end++) + 1;
	return columns;
}

static void draw_heading(const struct top_display *display, struct columns columns, int y)
{
	int x = ID_WIDTH + LIVING_WIDTH;

	put(y, 0, "%*s%*s", ID_WIDTH, display->view == BREAKDOWN_THREAD ? "TID" : "PID",
	    LIVING_WIDTH, "LIVE");
	for (size_t i = columns.first; i < columns.end; i++) {
		const int width = column_width(display, i);
		const int indent = width - heading_length(display, i);

		put(y, x + indent, "%c", display->sort == i ? '>' : ' ');
		put_event_name(display, i, y, x + indent + 1, width - indent);
		x += width + 1;
	}
	put(y, x, " %c%s", display->sort == BREAKDOWN_BY_NAME ? '>' : ' ',
	    view_names[display->view]);
	mvchgat(y, 0, -1, A_REVERSE, 0, NULL);
}

static void draw_row(const struct top_display *display, const struct top_snapshot *snapshot,
		     struct columns columns, const struct breakdown_row *row, int y)
{
	const bool merges = display->view == BREAKDOWN_TREE || display->view == BREAKDOWN_COMM;
	char *indented = text_indented(row->name, row->depth);
	char *name = text_for_terminal(indented);
	int x = ID_WIDTH + LIVING_WIDTH;

	put(y, 0, "%*s%*s", ID_WIDTH, row->id ? cell("%u", row->id).text : "-", LIVING_WIDTH,
	    count_cell((double)row->living).text);
	for (size_t i = columns.first; i < columns.end; i++) {
		const struct kinperf_event event = events_get(display->events, i);
		const int width = column_width(display, i) + 1;

		put(y, x, "%*s", width,
		    interval_cell(&event, in_unit(display, i, row->inclusive[i]), snapshot->seconds)
			    .text);
		x += width;
	}
	put(y, x, "  %s%s", name,
	    merges && row->merged > 1 ? cell(" x%" PRIu64, row->merged).text : "");
	if (!row->living)
		mvchgat(y, 0, -1, A_DIM, 0, NULL);
	free(name);
	free(indented);
}

static void draw_table(struct top_display *display, const struct top_snapshot *snapshot, int y)
{
	struct breakdown_table *table = snapshot->tables[display->view];
	const struct columns columns = choose_columns(display);
	const long nr_rows = (long)table->nr_rows;
	long end;

	breakdown_table_sort(table, display->sort);
	draw_heading(display, columns, y++);
	display->page_rows = MAX(LINES - 1 - y, 0);
	display->first_row = MAX(MIN(display->first_row, nr_rows - display->page_rows), 0);
	end = MIN(nr_rows, display->first_row + display->page_rows);
	for (long i = display->first_row; i < end; i++)
		draw_row(display, snapshot, columns, &table->rows[i], y++);
	if (y < LINES)
		put(LINES - 1, 0,
		    "%ld-%ld of %ld   ? help  t p r n view  < > sort  Space pause  q quit",
		    MIN(display->first_row + 1, end), end, nr_rows);
}

void top_draw(struct top_display *display, const struct top_snapshot *snapshot)
{
	const int below_summary = 3;

	erase();
	draw_summary(display, snapshot);
	if (display->help) {
		for (size_t i = 0; i < ARRAY_SIZE(help_lines); i++)
			put(below_summary + (int)i, 0, "%s", help_lines[i]);
	} else {
		draw_table(display, snapshot, draw_events(display, snapshot, below_summary) + 1);
	}
	refresh();
}
