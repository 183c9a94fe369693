/* SPDX-License-Identifier: GPL-2.0 */
/* The tasks, processes and names behind a breakdown. */
#ifndef KINPERF_TOOL_BREAKDOWN_LEDGER_H
#define KINPERF_TOOL_BREAKDOWN_LEDGER_H

#include "breakdown.h"

struct ledger_process {
	uint32_t pid;
	bool is_member; /* false while it is only known as somebody's parent */
	/* It is at least this old, which tells it from a later user of its pid. */
	uint64_t started_by;
	uint64_t nr_tasks;
	uint64_t references; /* its tasks and its children */
	struct ledger_process *parent;
	char name[KINPERF_NAME_SIZE];
};

/* Counts as they are now, and as they were when the interval began. */
struct ledger_counts {
	uint64_t *now;
	uint64_t *before;
};

struct ledger_task {
	uint64_t id;
	/* The last census that listed it, or the one after which it was first seen. */
	uint64_t last_census;
	uint32_t tid;
	bool final; /* its exit record has been read */
	bool gone; /* it has exited, even if that record was lost */
	bool past; /* it was gone before this interval */
	char name[KINPERF_NAME_SIZE];
	struct ledger_process *process;
	struct ledger_task *next;
	struct ledger_counts counts;
	uint64_t storage[];
};

/* What is left of the forgotten tasks of one name. */
struct ledger_name {
	char name[KINPERF_NAME_SIZE];
	uint64_t nr_tasks;
	uint64_t nr_past_tasks;
	struct ledger_name *next;
	struct ledger_counts counts;
	uint64_t storage[];
};

struct ledger {
	size_t width; /* the events, and time enabled */
	uint64_t census; /* how many listings of the members there have been */
	uint64_t nr_tasks;
	struct ledger_task *tasks;
	struct ledger_name *names;
	struct ledger_counts lost;
	/* For tsearch() */
	void *tasks_by_id;
	void *processes_by_pid;
	void *names_by_name;
};

void ledger_init(struct ledger *ledger, size_t nr_events);
void ledger_clear(struct ledger *ledger);

/* Take what a record or a listing says about a member. */
void ledger_note(struct ledger *ledger, const struct kinperf_member *member, bool is_exit);
/* After a whole listing has been noted: find who is gone, and forget whom @keep allows. */
void ledger_sweep(struct ledger *ledger, enum breakdown_keep keep);
/* Call whatever part of the totals no task accounts for lost. */
void ledger_balance(struct ledger *ledger, const struct kinperf_total *totals,
		    uint64_t time_enabled);
void ledger_begin_interval(struct ledger *ledger);

const struct ledger *breakdown_ledger(const struct breakdown *breakdown);

#endif
