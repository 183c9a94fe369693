/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tree of programs. A program is a process from its birth or an exec until its next exec or its
 * end. Its parent is the program that forked it, or the one that it replaced.
 */
#ifndef KINPERF_TOOL_BREAKDOWN_PROGRAM_H
#define KINPERF_TOOL_BREAKDOWN_PROGRAM_H

#include "idle.h"
#include "invocation.h"
#include "wall.h"

/* What the programs of one process share. */
struct process {
	uint64_t references; /* its programs and its living children */
	uint64_t nr_open_stints;
	struct process *parent; /* NULL once it has ended */
	uint64_t nr_children; /* that live */
	uint64_t time_with_children; /* not yet taken, and up to @children_seen_at */
	uint64_t children_seen_at;
	uint64_t earlier_peak; /* of the programs that its execs have ended */
	struct life life;
	const struct program *last; /* NULL once that is forgotten */
	char name[KINPERF_NAME_SIZE]; /* its last */
};

struct program {
	uint32_t pid;
	bool is_member; /* false while it is only known as somebody's parent */
	bool is_copy; /* its parent forked it, so it runs the same code */
	bool is_forked; /* it began as a copy, even if its parent is not known any more */
	bool replaced; /* by an exec */
	/* The process is at least this old, which tells it from a later user of its pid. */
	uint64_t started_by;
	uint64_t nr_stints;
	uint64_t nr_open_stints;
	uint64_t references; /* its stints and its children */
	uint64_t start; /* its birth or exec */
	struct levels levels;
	uint64_t rss_census; /* the census that gave its rss */
	struct process_times recent_times; /* since the last census */
	struct invocation invocation;
	struct program *parent;
	struct process *process;
	char name[KINPERF_NAME_SIZE];
};

struct programs {
	void *by_pid; /* for tsearch(): the latest of each pid */
};

/* A copy that went on to exec was only its parent's way of starting another program. */
static inline bool program_is_launcher(const struct program *program)
{
	return program->is_copy && program->replaced;
}

/* The program that a member runs, which is added if it is new. It is freed with its last stint. */
struct program *program_of(struct programs *programs, const struct kinperf_member *member);
/* The program that follows @old in its process. */
struct program *program_replace(struct programs *programs, struct program *old);
void program_rename(struct program *program, const char name[KINPERF_NAME_SIZE]);

void program_add_stint(struct program *program);
void program_remove_stint(struct programs *programs, struct program *program);

/* A task begins or ceases to run it. A process lives while any does. */
void program_open_stint(struct program *program, uint64_t time);
void program_close_stint(struct program *program, uint64_t time);
/* For how long it has had a living child, from the last call until @time. */
uint64_t process_take_time_with_children(struct process *process, uint64_t time);

/* Make it a root of the tree. */
void program_leave_parent(struct programs *programs, struct program *program);
/* Otherwise a process that keeps forking and exiting would hold all its ancestors in memory. */
void program_skip_forgotten_parents(struct programs *programs, struct program *program);

#endif
