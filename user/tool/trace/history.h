/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a trace remembers of each living member, because its later records do not repeat it. Member
 * records pass through here, and that of an exec is held back until its arguments have come.
 */
#ifndef KINPERF_TOOL_TRACE_HISTORY_H
#define KINPERF_TOOL_TRACE_HISTORY_H

#include <libkinperf.h>

#include "util/command_line.h"

struct history;

/* Records come in the order of their times. */
typedef void history_record_fn(const struct kinperf_member_record *record, void *context);

struct history *history_new(struct kinperf_family *family, history_record_fn *pass_on,
			    void *context);
void history_free(struct history *history);

/* After an attach, which writes no records. */
void history_add_members(struct history *history);
void history_take_member(struct history *history, const struct kinperf_member_record *record);
void history_take_arguments(struct history *history, const struct kinperf_arguments_record *record);
/* Pass on the execs that are held back: after a loss, and at the end. */
void history_release(struct history *history);

/* These three are for a member that lives, or whose record is being passed on. */

/* NULL if it is not known, and for a thread other than the leader. */
const struct command_line *history_command(struct history *history,
					   const struct kinperf_member *member);
/* Whether it has changed its name since it got that command line. */
bool history_is_renamed(const struct history *history, const struct kinperf_member *member);
/* One of its own counts. A peak includes those of its earlier programs. */
uint64_t history_count(const struct history *history, const struct kinperf_member *member,
		       size_t event);

#endif
