/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tree of programs. A program is a process from its birth or an exec until its next exec or its
 * end. Its parent is the program that forked it, or the one that it replaced.
 */
#ifndef KINPERF_TOOL_BREAKDOWN_PROGRAM_H
#define KINPERF_TOOL_BREAKDOWN_PROGRAM_H

#include <libkinperf.h>

/* What the programs of one process share. */
struct process {
	uint64_t nr_programs;
	char name[KINPERF_NAME_SIZE]; /* its last */
};

struct program {
	uint32_t pid;
	bool is_member; /* false while it is only known as somebody's parent */
	bool is_copy; /* its parent forked it, so it runs the same code */
	bool replaced; /* by an exec */
	/* The process is at least this old, which tells it from a later user of its pid. */
	uint64_t started_by;
	uint64_t nr_stints;
	uint64_t nr_open_stints;
	uint64_t references; /* its stints and its children */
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

/* Make it a root of the tree. */
void program_leave_parent(struct programs *programs, struct program *program);
/* Otherwise a process that keeps forking and exiting would hold all its ancestors in memory. */
void program_skip_forgotten_parents(struct programs *programs, struct program *program);

#endif
