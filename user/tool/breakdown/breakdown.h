/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who in a family spent what, by name, command line, process, thread or place in the tree.
 *
 *	breakdown_ask_for_commands()	if rows are to have command lines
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

#include "family/reading.h"
#include "run/run.h"
#include "invocation.h"

#define BREAKDOWN_LOST_NAME "(lost)"

/*
 * Processes and threads have whole lives. The others go by program, so an exec begins a new row.
 * The tree merges siblings that have the same name and command line.
 */
enum breakdown_view {
	BREAKDOWN_TREE,
	BREAKDOWN_PROCESS,
	BREAKDOWN_THREAD,
	BREAKDOWN_COMM,
	BREAKDOWN_COMMAND, /* by command line, and by name for programs that have none */
};

enum breakdown_span {
	BREAKDOWN_RUN, /* from the start; a task that renames itself takes its counts along */
	BREAKDOWN_INTERVAL, /* between the last two updates; tasks that were gone by then have no row */
};

/* How long a task that has exited takes memory. */
enum breakdown_keep {
	BREAKDOWN_KEEP_NAMES, /* not at all: only BREAKDOWN_COMM */
	BREAKDOWN_KEEP_COMMANDS, /* likewise, but only BREAKDOWN_COMMAND; each line stays for good */
	BREAKDOWN_KEEP_INTERVAL, /* until its interval is over: of the run, only BREAKDOWN_COMM */
	BREAKDOWN_KEEP_ALL, /* for good: every view for both spans */
};

/*
 * Counts have an element for each of the family's events, and then one for time enabled. They
 * are never estimates; breakdown_tally() gives what it takes to make one.
 *
 * Levels are the same in either span. rss is that of the row's living processes at the update, each
 * counted once, and peak-rss the highest that any one of them has reached. A thread shows its
 * process's. So an inclusive rss is a sum, and an inclusive peak is the largest process's.
 */
struct breakdown_row {
	char name[KINPERF_NAME_SIZE]; /* any bytes: escape them */
	struct command_line *command; /* the table's reference; NULL if unknown, and by name */
	uint32_t id; /* a thread's id or a process's pid; 0 for a name, merged siblings or lost */
	uint32_t depth; /* in the tree; otherwise 0 */
	uint64_t merged; /* processes in a row of the tree; otherwise tasks */
	uint64_t living; /* tasks that are still in the row */
	/*
	 * For how much of the span any of its tasks lived. In the tree, a program's time runs from
	 * its exec to the end of its process, over any later execs.
	 */
	uint64_t wall_ns;
	/* The time in the span for which its processes had a living child, added up over them. */
	uint64_t with_children_ns;
	uint64_t weight; /* its own figure, as the last sort ranked it */
	bool lost; /* the row for counts whose records were lost */
	const uint64_t *own;
	const uint64_t *inclusive; /* with its descendants in the tree; otherwise equal to own */
};

/*
 * The rows' own counts and @omitted add up to @total exactly, apart from levels, whose totals are
 * those that the update was given. The lost row is last, and only there if it is not all zeros. A
 * row of the tree comes before its descendants.
 */
struct breakdown_table {
	const struct breakdown_row *rows;
	size_t nr_rows;
	bool has_turns; /* the family shares the PMU */
	bool ranks_estimates; /* for the caller to set before a sort */
	const uint64_t *total;
	/* The part of @total from tasks that are gone, lost ones too; 0 for levels. */
	const uint64_t *exited;
	size_t nr_omitted; /* rows that breakdown_table_keep_top() left out */
	const uint64_t *omitted; /* their own counts; of a level, the largest */
};

/* For breakdown_table_sort(), in place of an event's index. */
#define BREAKDOWN_BY_NAME SIZE_MAX
#define BREAKDOWN_BY_WALL (SIZE_MAX - 1)

struct breakdown;

/* False if the module is too old to give command lines. Rows then have names alone. */
bool breakdown_ask_for_commands(struct kinperf_options *options);
/*
 * Add what a breakdown needs to @options: own counts, member records and, if it has none, rings.
 * @by_program is for the views that go by program, and warns if the module cannot give them.
 */
void breakdown_configure(struct kinperf_options *options, bool by_program);
/*
 * After that, unless the user has chosen the rings' size. A member's record is longer with more
 * events, and in a family that shares the PMU.
 */
void breakdown_enlarge_rings(struct kinperf_options *options, size_t nr_events);

/* Before members are attached. Do not use kinperf_reset() on the run's family. */
struct breakdown *breakdown_new(const struct run *run, enum breakdown_keep keep);
void breakdown_free(struct breakdown *breakdown);

/* Empty the rings. Also call it after an attach. */
void breakdown_feed(struct breakdown *breakdown);

/*
 * End an interval. Pass a reading that has just been taken. Members run on meanwhile, so a table's
 * total may be a little ahead of it. Disable the family before the last read, and the run's
 * table, and the sum of the intervals' tables, are equal to it.
 */
void breakdown_update(struct breakdown *breakdown, const struct reading *reading);

/* Warn of the records that have been lost since the last call, if any. */
void breakdown_warn_of_losses(struct breakdown *breakdown);

/* Call it before the next feed. The table is a copy, and is sorted by the first event. */
struct breakdown_table *breakdown_table_new(const struct breakdown *breakdown,
					    enum breakdown_view view, enum breakdown_span span);
/*
 * Largest inclusive count first; in the tree, among siblings. sleep-time and offcpu-time rank
 * without the time in which a process had children or a busy thread. Otherwise make, shells and
 * pools of threads would always come first.
 */
void breakdown_table_sort(struct breakdown_table *table, size_t event);
/*
 * Sort, and keep the @count rows with the largest own counts, their ancestors and the lost row.
 * Another call chooses from all the rows again.
 */
void breakdown_table_keep_top(struct breakdown_table *table, size_t event, size_t count);
/* One event among the table's @counts, such as a row's own. Only for a table that has turns. */
struct tally breakdown_tally(const struct breakdown_table *table, const uint64_t *counts,
			     size_t event);
void breakdown_table_free(struct breakdown_table *table);

#endif
