/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known of the command line that a process runs. It comes from the record of an exec, from
 * the parent at a fork, or from /proc. Where it may be another's, the process has none.
 */
#ifndef KINPERF_TOOL_BREAKDOWN_INVOCATION_H
#define KINPERF_TOOL_BREAKDOWN_INVOCATION_H

#include <libkinperf.h>

#include "util/command_line.h"

#define NO_ARGV_HELP "show names alone, since arguments can hold secrets"

enum invocation_source {
	INVOCATION_UNKNOWN,
	INVOCATION_EXEC,
	INVOCATION_PARENT,
	INVOCATION_PROC,
};

/* Start with zeros. */
struct invocation {
	struct command_line *line; /* or NULL */
	enum invocation_source source;
	bool asked_proc;
	uint64_t as_of; /* when @line was certainly right */
	char name[KINPERF_NAME_SIZE]; /* the process's at that time */
};

/* Notices lost records, any of which may have been an exec's. Start with zeros and the family. */
struct loss_watch {
	const struct kinperf_family *family;
	uint64_t nr_lost;
	uint64_t noticed_at;
};

/* Ask for argument records and, if @options has no rings, for roomy ones. False for an old module. */
bool invocations_configure(struct kinperf_options *options);
bool invocations_are_recorded(const struct kinperf_family *family);

/* For a process that was born at @time. */
void invocation_inherit(struct invocation *child, const struct invocation *parent, uint64_t time);
/* Call it for the program that an exec ends at @time: /proc may have shown the next one already. */
void invocation_end(struct invocation *invocation, uint64_t time);
/* For an exec's record. There is no line until its arguments come. */
void invocation_begin(struct invocation *invocation, const char name[KINPERF_NAME_SIZE],
		      uint64_t time);
void invocation_take_arguments(struct invocation *invocation,
			       const struct kinperf_arguments_record *record);
/* Drop the line if the process, now called @name, may have made an exec whose record was lost. */
void invocation_check(struct invocation *invocation, const char name[KINPERF_NAME_SIZE],
		      struct loss_watch *losses);
/* Ask /proc about a living @member, once, unless an exec has given or will give its line. */
void invocation_look_up(struct invocation *invocation, const struct kinperf_member *member);
void invocation_clear(struct invocation *invocation);

#endif
