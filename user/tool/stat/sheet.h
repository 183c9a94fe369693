/* SPDX-License-Identifier: GPL-2.0 */
/* The figures of one interval, one run or the mean of runs, ready to print. */
#ifndef KINPERF_TOOL_STAT_SHEET_H
#define KINPERF_TOOL_STAT_SHEET_H

#include "family/reading.h"
#include "util/command_line.h"
#include "selection.h"

enum figure_state {
	FIGURE_ABSENT, /* this part has none, as a CPU has no duration_time */
	FIGURE_NOT_SUPPORTED,
	FIGURE_NOT_COUNTED,
	FIGURE_COUNTED,
};

/* A long double holds any 64-bit count exactly. */
struct mean {
	long double value;
	long double squares; /* the sum of the squared distances from it */
};

struct figure {
	enum figure_state state;
	struct mean count;
	bool is_estimate; /* the count has been scaled up for the turn time */
	uint64_t nr_unknown; /* runs that the mean leaves out, since they gave the event no turn */
	uint64_t time_running; /* these three are sums over the runs */
	uint64_t turn_time;
	uint64_t time_enabled;
};

/* The whole family, a CPU, what belongs to no CPU, or a row of a breakdown. */
struct part {
	char *label; /* unescaped; NULL for the whole family and for CPUs */
	bool hidden; /* a CPU that is offline and ran no member */
	uint64_t nr_runs; /* those that had it */
	struct figure *figures; /* one for each selected event */
	struct figure *inclusive; /* likewise for a row of a tree, with those below it; or NULL */

	/* As in struct breakdown_row. */
	struct command_line *command;
	bool lost;
	uint32_t depth;
	struct mean merged, wall, with_children, weight;
};

struct sheet {
	const struct selection *selection;
	struct part whole;
	struct part *parts; /* with -A, indexed by CPU */
	size_t nr_parts;
	size_t nr_omitted; /* rows that --top left out */
	uint64_t nr_runs;
	bool tasks_lost; /* so every count is a lower bound */
	bool has_members; /* some were still alive when it was taken */

	uint64_t timestamp; /* of an interval's end, from the start of counting */
	struct mean elapsed;
	bool has_usage;
	struct mean user_time, system_time;
	/* These four are the first run's. */
	bool usage_differs; /* those two are of other tasks or another time than the counts */
	uint64_t cpu_time; /* of the tasks and the time that were counted */
	int wait_status; /* the COMMAND's, or 0 */
	bool was_paused;
	struct mean adopted, born, moved_in, moved_out, peak_members;
};

/* Its figures are all absent. */
struct sheet *sheet_new(const struct selection *selection, size_t nr_parts);
/* Accepts NULL. */
void sheet_free(struct sheet *sheet);
void part_clear(struct part *part);

/* Whether any of its events waited for a turn. */
bool sheet_has_turns(const struct sheet *sheet);

/* The standard error, and that as a percentage of the mean. */
double mean_error(const struct mean *mean, uint64_t nr_runs);
double mean_relative_error(const struct mean *mean, uint64_t nr_runs);
/* The latter for the selected event at @index. */
double part_relative_error(const struct sheet *sheet, const struct part *part, size_t index);

/* Give it a count and its times. With @scale, the count is an estimate if it had a turn time. */
void figure_fill(struct figure *figure, struct tally tally, uint64_t time_enabled, bool scale);
/* The percentage of time that it covers. */
double figure_share(const struct figure *figure);
/* Whether it was counted, and all the time. */
bool figure_is_whole(const struct figure *figure);
/* Whether it is whole, or an estimate that lacks no other time. */
bool figure_stands_for_all(const struct figure *figure);
/* perf's words for a figure that has no count; NULL if it has one. */
const char *figure_excuse(enum figure_state state);

#endif
