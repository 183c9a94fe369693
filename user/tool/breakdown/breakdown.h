/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who in a family spent what, by name, process, thread or place in the tree.
 *
 *	breakdown_configure()		before kinperf_create()
 *	breakdown_new()
 *	breakdown_feed()		whenever the family's fd is readable
 *	breakdown_update()		at the end of each interval, and of the run
 *	breakdown_table_new()		the rows as of that update
 *
 * A breakdown is the one reader of its family's rings.
 */
#ifndef KINPERF_TOOL_BREAKDOWN_H
#define KINPERF_TOOL_BREAKDOWN_H

#include "run/run.h"

#define BREAKDOWN_LOST_NAME "(lost)"

/* The tree and names go by program, so an exec begins a new row. The others have whole lives. */
enum breakdown_view {
	BREAKDOWN_TREE,
	BREAKDOWN_PROCESS,
	BREAKDOWN_THREAD,
	BREAKDOWN_COMM,
};

enum breakdown_span {
	BREAKDOWN_RUN, /* from the start; a task that renames itself takes its counts along */
	BREAKDOWN_INTERVAL, /* between the last two updates; tasks that were gone by then have no row */
};

/* How long a task that has exited takes memory. BREAKDOWN_COMM works with each, for both spans. */
enum breakdown_keep {
	BREAKDOWN_KEEP_NAMES, /* not at all: no other view */
	BREAKDOWN_KEEP_INTERVAL, /* until its interval is over: other views for intervals only */
	BREAKDOWN_KEEP_ALL, /* for good: every view for both spans */
};

/* Counts have an element for each of the family's events, and then one for time enabled. */
struct breakdown_row {
	char name[KINPERF_NAME_SIZE]; /* any bytes: escape them */
	uint32_t id; /* a thread's id or a process's pid; 0 for a name, merged siblings or lost */
	uint32_t depth; /* in the tree; otherwise 0 */
	uint64_t merged; /* processes in a row of the tree; otherwise tasks */
	uint64_t living; /* tasks that are still in the row */
	bool lost; /* the row for counts whose records were lost */
	const uint64_t *own;
	const uint64_t *inclusive; /* with its descendants in the tree; otherwise equal to own */
};

/*
 * The rows' own counts add up to @total exactly. The lost row is last, and only there if it is not
 * all zeros. A row of the tree comes before its descendants.
 */
struct breakdown_table {
	const struct breakdown_row *rows;
	size_t nr_rows;
	const uint64_t *total;
	const uint64_t *exited; /* the part of @total from tasks that are gone, lost ones too */
};

/* For breakdown_table_sort(), in place of an event's index. */
#define BREAKDOWN_BY_NAME SIZE_MAX

struct breakdown;

/*
 * Add what a breakdown needs to @options: own counts, member records and, if it has none, rings.
 * @by_program is for the tree and names, and warns if the module cannot give them.
 */
void breakdown_configure(struct kinperf_options *options, bool by_program);

/* Before members are attached. Do not use kinperf_reset() on the run's family. */
struct breakdown *breakdown_new(const struct run *run, enum breakdown_keep keep);
void breakdown_free(struct breakdown *breakdown);

/* Empty the rings. Also call it after an attach. */
void breakdown_feed(struct breakdown *breakdown);

/*
 * End an interval. Pass what kinperf_read() has just given. Members run on meanwhile, so a table's
 * total may be a little ahead of @totals. Disable the family before the last read, and the run's
 * table, and the sum of the intervals' tables, are equal to it.
 */
void breakdown_update(struct breakdown *breakdown, const struct kinperf_total *totals,
		      uint64_t time_enabled);

/* Warn of the records that have been lost since the last call, if any. */
void breakdown_warn_of_losses(struct breakdown *breakdown);

/* Call it before the next feed. The table is a copy, and is sorted by the first event. */
struct breakdown_table *breakdown_table_new(const struct breakdown *breakdown,
					    enum breakdown_view view, enum breakdown_span span);
/* Largest inclusive count first; in the tree, among siblings. */
void breakdown_table_sort(struct breakdown_table *table, size_t event);
void breakdown_table_free(struct breakdown_table *table);

#endif
