/* SPDX-License-Identifier: GPL-2.0 */
/* The keys that describe a member, alike in -j lines and in a timeline. */
#ifndef KINPERF_TOOL_TRACE_MEMBER_JSON_H
#define KINPERF_TOOL_TRACE_MEMBER_JSON_H

#include <libkinperf.h>

#include "util/json_output.h"
#include "history.h"

/* id, pid, tid, ppid */
void json_set_ids(struct json_object *object, const struct kinperf_member *member);
/* moved_in */
void json_set_moved_in(struct json_object *object);
/* counts, by event; and if there are any, resources, and incomplete: events that have had a gap */
void json_set_counts(struct json_object *object, const struct kinperf_member *member,
		     const struct kinperf_family *family, const struct history *history);
/* lifetime_ns; one of status, signal, left and moved_out; counts */
void json_set_exit(struct json_object *object, const struct kinperf_member_record *record,
		   const struct kinperf_family *family, const struct history *history);

#endif
