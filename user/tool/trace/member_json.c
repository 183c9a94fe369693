// SPDX-License-Identifier: GPL-2.0
#include "member_json.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "family/events.h"
#include "util/alloc.h"
#include "util/text.h"

void json_set_ids(struct json_object *object, const struct kinperf_member *member)
{
	json_set_number(object, "id", member->id);
	json_set_number(object, "pid", member->pid);
	json_set_number(object, "tid", member->tid);
	json_set_number(object, "ppid", member->ppid);
}

void json_set_moved_in(struct json_object *object)
{
	json_set_bool(object, "moved_in", true);
}

void json_set_counts(struct json_object *object, const struct kinperf_member *member,
		     const struct kinperf_family *family, const struct history *history)
{
	const struct kinperf_events *events = kinperf_family_events(family);
	struct json_object *counts = json_new(), *resources = NULL, *incomplete = NULL;

	for (size_t i = 0; i < member->nr_counts; i++) {
		const struct kinperf_event event = events_get(events, i);
		const uint64_t count = history_count(history, member, i);
		char *name = text_as_utf8(kinperf_events_name(events, i));

		if (event.type == KINPERF_TYPE_RESOURCE && !resources)
			resources = json_new();
		if (event.type != KINPERF_TYPE_RESOURCE)
			json_set_number(counts, name, count);
		else if (kinperf_event_unit(&event) == KINPERF_UNIT_NANOSECONDS)
			json_set_msec(resources, name, count);
		else
			json_set_number(resources, name, count);
		if (kinperf_gap_causes(family, i, -1)) {
			if (!incomplete)
				incomplete = json_new_array();
			json_append(incomplete, json_new_text(name));
		}
		free(name);
	}
	json_set(object, "counts", counts);
	if (resources)
		json_set(object, "resources", resources);
	if (incomplete)
		json_set(object, "incomplete", incomplete);
}

void json_set_exit(struct json_object *object, const struct kinperf_member_record *record,
		   const struct kinperf_family *family, const struct history *history)
{
	json_set_number(object, "lifetime_ns",
			kinperf_record_time(&record->header) - record->member.start_time);
	if (record->flags & KINPERF_MEMBER_LEFT)
		json_set_bool(object, "left", true);
	else if (record->flags & KINPERF_MEMBER_MOVED)
		json_set_bool(object, "moved_out", true);
	else if (WIFSIGNALED(record->exit_status))
		json_set_number(object, "signal", WTERMSIG(record->exit_status));
	else
		json_set_number(object, "status", WEXITSTATUS(record->exit_status));
	json_set_counts(object, &record->member, family, history);
}
