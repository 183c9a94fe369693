/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counts behind a breakdown. Each is booked twice: to a task, for its whole life, and to a
 * stint, which is the part of that life that the task spent in one program. Levels are booked to
 * the program instead, and are 0 among the counts.
 */
#ifndef KINPERF_TOOL_BREAKDOWN_LEDGER_H
#define KINPERF_TOOL_BREAKDOWN_LEDGER_H

#include "breakdown.h"
#include "program.h"

/* Counts as they are now, and as they were when the interval began. */
struct ledger_counts {
	uint64_t *now;
	uint64_t *before;
};

struct ledger_stint {
	bool over; /* the task has gone on to another program or is gone, even if no record said so */
	bool past; /* it was over before this interval */
	bool is_launch; /* from a fork to an exec, or between execs of one name: not a task of its own */
	bool has_idle_time; /* all of it, since it was over at a census */
	char name[KINPERF_NAME_SIZE];
	struct life life;
	struct program *program;
	struct ledger_stint *next; /* among those that an exec ended */
	struct ledger_counts counts;
	uint64_t storage[];
};

/* What tells a task from others when it comes back to a cgroup, perhaps with another id. */
struct ledger_identity {
	uint64_t start_time;
	uint32_t tid;
};

struct ledger_task {
	uint64_t id;
	struct ledger_identity left_as; /* when it last left the family alive, if it ever did */
	/* The last census that listed it, or the last one that began before a record of it. */
	uint64_t last_census;
	uint32_t tid;
	bool final; /* its exit record has been read */
	bool away; /* and said that it lives on outside the family, so it may come back */
	bool recorded; /* the last that was heard of it is a record, which gave its counts */
	struct life life;
	uint64_t alive_until; /* EXTRA_TIME_ALIVE has the time up to here */
	struct ledger_stint *stint; /* its last, which also says whether it is gone */
	struct ledger_task *next;
	struct ledger_counts counts;
	uint64_t *reported; /* as the module last gave them; it starts again at each return */
	uint64_t storage[];
};

/* What is left of the forgotten stints of one name, or of one command line. */
struct ledger_name {
	char name[KINPERF_NAME_SIZE];
	struct command_line *command; /* only with BREAKDOWN_KEEP_COMMANDS */
	uint64_t peak;
	uint64_t recent_peak; /* of those that are not past */
	struct wall wall; /* also of the stints that are not forgotten, up to the last sweep */
	struct wall recent_wall; /* the same within this interval */
	uint64_t nr_tasks;
	uint64_t nr_past_tasks;
	bool past; /* all of them are */
	struct ledger_name *next;
	struct ledger_counts counts;
	uint64_t storage[];
};

struct ledger {
	const struct kinperf_family *family;
	size_t nr_events; /* and so the index of time enabled */
	size_t width; /* the events, the extra columns and any times of turns */
	bool has_turns;
	enum column_kind *kinds;
	bool has_commands;
	struct loss_watch losses;
	uint64_t now; /* the time of the record or listing that is being noted */
	struct life run; /* until the last census */
	uint64_t interval_start;
	uint64_t *family_levels; /* as of the last update; 0 in the other columns */
	uint64_t census; /* how many listings of the members there have been */
	uint64_t nr_stints;
	struct ledger_task *tasks;
	struct ledger_stint *earlier_stints; /* those that an exec ended */
	struct ledger_name *names;
	struct programs programs;
	struct ledger_counts lost;
	uint64_t *booked; /* all that tasks have ever been given */
	/* For tsearch() */
	void *tasks_by_id;
	void *tasks_that_left;
	void *names_by_name;
};

/* ledger.c: what comes in */

/* Records are noted in order, and a census's listing after all those that are older than it. */
void ledger_note_record(struct ledger *ledger, const struct kinperf_member_record *record);
void ledger_note_arguments(struct ledger *ledger, const struct kinperf_arguments_record *record);
void ledger_note_listed(struct ledger *ledger, const struct kinperf_member *member);
void ledger_end_stint(const struct ledger *ledger, struct ledger_stint *stint);
/* Take it out of the searches, and free it without its stint. */
void ledger_free_task(struct ledger *ledger, struct ledger_task *task);
/* Two counts of @ledger->width in @storage. */
struct ledger_counts ledger_counts_in(const struct ledger *ledger, uint64_t *storage);

/* booking.c: counts */

/* Does nothing for a member that comes without them. */
void ledger_book_counts(struct ledger *ledger, struct ledger_task *task,
			const struct kinperf_member *member);
/* Call whatever part of the totals no task accounts for lost. */
void ledger_balance(struct ledger *ledger, const struct reading *reading);

/* traits.c: what belongs to a program */

void ledger_book_peak(const struct ledger *ledger, struct program *program,
		      const struct kinperf_member *member);
/* From a listing. */
void ledger_book_rss(const struct ledger *ledger, struct program *program,
		     const struct kinperf_member *member);
/* It lives now. @start counts only for what has none yet. */
void ledger_book_life(const struct ledger *ledger, struct ledger_task *task, uint64_t start);
/* To the leader of a process. */
void ledger_book_process_times(const struct ledger *ledger, struct ledger_task *task);
/* At the exec that the task of @stint makes. */
void ledger_end_program(struct ledger *ledger, const struct ledger_stint *stint);
/* Ask /proc about a living member, if it can know better than the records. */
void ledger_find_command(struct ledger *ledger, struct program *program,
			 const struct kinperf_member *member);

/* idle.c */

/* After a whole listing has been noted, since only then are all threads' times known. */
void ledger_book_idle_times(const struct ledger *ledger);

/* upkeep.c: the start and the end, intervals, and what is forgotten */

void ledger_init(struct ledger *ledger, const struct kinperf_family *family);
/* After a whole listing has been noted: find who is gone, and forget whom @keep allows. */
void ledger_sweep(struct ledger *ledger, enum breakdown_keep keep);
/* So far. */
struct life ledger_interval(const struct ledger *ledger);
void ledger_begin_interval(struct ledger *ledger);
void ledger_clear(struct ledger *ledger);

/* breakdown.c */

const struct ledger *breakdown_ledger(const struct breakdown *breakdown);

#endif
