// SPDX-License-Identifier: GPL-2.0
/*
 * A slice is written when its task exits or moves out, so memory goes by the living. To a viewer
 * the family is one process and each track a thread; a task's own ids are among its slice's
 * arguments.
 */
#include "timeline.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/compare.h"
#include "util/text.h"
#include "member_json.h"
#include "trace_event.h"
#include "tracks.h"

#define MAX_TITLE 48

struct task {
	struct kinperf_member member; /* as last seen, without counts */
	struct track_place place;
	bool moved_in;
	bool written;
};

struct timeline {
	struct result_file *file;
	const struct run *run;
	struct history *history;
	uint64_t origin;
	uint64_t now; /* the time that a walk over the members stands for */
	void *tasks; /* a tsearch() tree of the living, by id */
	uint64_t nr_living;
	uint64_t nr_slices;
	uint64_t rss; /* as last written */
	struct tracks tracks;
	uint32_t named_tracks;
};

/* Whole microseconds, so that no viewer's rounding makes a slice stick out of its parent. */
static uint64_t stamp(const struct timeline *timeline, uint64_t time)
{
	return time > timeline->origin ? (time - timeline->origin) / NSEC_PER_USEC : 0;
}

struct timeline *timeline_open(const char *path, const char *title, const struct run *run,
			       struct history *history, uint64_t origin)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));
	char *short_title = text_start(title, MAX_TITLE);

	timeline->file = trace_event_open(path);
	timeline->run = run;
	timeline->history = history;
	timeline->origin = origin;
	trace_event_put_label(timeline->file, "process_name", 0, short_title);
	free(short_title);
	return timeline;
}

struct result_file *timeline_file(const struct timeline *timeline)
{
	return timeline->file;
}

static void put_nr_living(struct timeline *timeline, uint64_t timestamp)
{
	trace_event_put_counter(timeline->file, "members", "alive", timeline->nr_living, timestamp);
}

void timeline_put_memory(struct timeline *timeline, uint64_t rss, uint64_t time)
{
	if (rss != timeline->rss)
		trace_event_put_counter(timeline->file, "memory", "rss", rss,
					stamp(timeline, time));
	timeline->rss = rss;
}

static void put_slice(struct timeline *timeline, struct task *task, uint64_t end,
		      struct json_object *arguments)
{
	const struct track_place *place = &task->place;
	struct json_object *entry =
		trace_event_new("X", task->member.name, place->track, place->start);

	while (timeline->named_tracks < place->track) {
		char label[32];

		/* Released timelines call a track a lane, and their readers may look for that. */
		snprintf(label, sizeof(label), "lane %" PRIu32, ++timeline->named_tracks);
		trace_event_put_label(timeline->file, "thread_name", timeline->named_tracks, label);
	}
	if (task->moved_in)
		json_set_moved_in(arguments);
	json_set_command_line(arguments, history_command(timeline->history, &task->member));
	json_set_number(entry, "dur", end > place->start ? end - place->start : 0);
	trace_event_put(timeline->file, entry, arguments);
	task->written = true;
	timeline->nr_slices++;
}

static int compare_ids(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	return compare_numbers(a->member.id, b->member.id);
}

static struct task *find_task(const struct timeline *timeline, uint64_t id)
{
	const struct task key = { .member.id = id };
	struct task *const *found = tfind(&key, &timeline->tasks, compare_ids);

	return found ? *found : NULL;
}

/* An earlier module's struct is shorter, and a later one's longer. */
static void keep_member(struct task *task, const struct kinperf_member *member)
{
	memcpy(&task->member, member, MIN(member->size, sizeof(task->member)));
}

/* Bring a member's task up to date. If it is new, its slice starts at @start. */
static struct task *see_task(struct timeline *timeline, const struct kinperf_member *member,
			     uint64_t creator_id, uint64_t start)
{
	struct task *task = find_task(timeline, member->id), *creator;

	if (task) {
		keep_member(task, member);
		return task;
	}
	creator = find_task(timeline, creator_id);
	task = xcalloc(1, sizeof(*task));
	keep_member(task, member);
	must_have(tsearch(task, &timeline->tasks, compare_ids));
	tracks_enter(&timeline->tracks, &task->place, creator ? &creator->place : NULL,
		     stamp(timeline, start));
	timeline->nr_living++;
	return task;
}

static struct json_object *ids_of(const struct kinperf_member *member)
{
	struct json_object *arguments = json_new();

	json_set_ids(arguments, member);
	return arguments;
}

static void put_exec(struct timeline *timeline, const struct task *task, uint64_t timestamp)
{
	struct json_object *arguments = ids_of(&task->member);

	json_set_text(arguments, "name", task->member.name);
	json_set_command_line(arguments, history_command(timeline->history, &task->member));
	trace_event_put(timeline->file, trace_event_new("i", "exec", task->place.track, timestamp),
			arguments);
}

static void end_task(struct timeline *timeline, struct task *task,
		     const struct kinperf_member_record *record, uint64_t end)
{
	struct json_object *arguments = ids_of(&record->member);

	json_set_exit(arguments, record, timeline->run->family, timeline->history);
	put_slice(timeline, task, end, arguments);
	tracks_leave(&timeline->tracks, &task->place, end);
	tdelete(task, &timeline->tasks, compare_ids);
	free(task);
	timeline->nr_living--;
}

void timeline_put_member(struct timeline *timeline, const struct kinperf_member_record *record)
{
	const struct kinperf_member *member = &record->member;
	const uint64_t time = kinperf_record_time(&record->header);
	const uint64_t timestamp = stamp(timeline, time);
	const bool birth = record->header.type == KINPERF_RECORD_MEMBER_BIRTH;
	struct task *task =
		see_task(timeline, member, record->creator_id, birth ? time : member->start_time);

	if (record->header.type == KINPERF_RECORD_MEMBER_EXIT)
		end_task(timeline, task, record, timestamp);
	else if (birth)
		task->moved_in = record->flags & KINPERF_MEMBER_MOVED;
	else
		put_exec(timeline, task, timestamp);
	put_nr_living(timeline, timestamp);
}

void timeline_put_lost(struct timeline *timeline, uint64_t count, uint64_t time)
{
	struct json_object *entry = trace_event_new("i", "lost", 0, stamp(timeline, time));
	struct json_object *arguments = json_new();

	json_set_text(entry, "s", "p"); /* drawn across every track */
	json_set_number(arguments, "records", count);
	trace_event_put(timeline->file, entry, arguments);
}

static void walk_members(struct timeline *timeline, kinperf_member_fn *visit, uint64_t time)
{
	timeline->now = time;
	family_visit_members(timeline->run->family, visit, timeline);
}

static int add_member(const struct kinperf_member *member, void *context)
{
	struct timeline *timeline = context;

	see_task(timeline, member, 0, MAX(member->start_time, timeline->now));
	return 0;
}

void timeline_add_members(struct timeline *timeline, uint64_t time)
{
	walk_members(timeline, add_member, time);
	put_nr_living(timeline, stamp(timeline, time));
}

static int end_living(const struct kinperf_member *member, void *context)
{
	struct timeline *timeline = context;
	struct json_object *arguments = ids_of(member);

	json_set_bool(arguments, "running", true);
	json_set_counts(arguments, member, timeline->run->family, timeline->history);
	put_slice(timeline, see_task(timeline, member, 0, member->start_time),
		  stamp(timeline, timeline->now), arguments);
	return 0;
}

/* Its exit was lost, or came after the last record was read. */
static void end_unseen(const void *node, VISIT visit, void *context)
{
	struct task *task = *(struct task *const *)node;
	struct timeline *timeline = context;
	struct json_object *arguments;

	if ((visit != postorder && visit != leaf) || task->written)
		return;
	arguments = ids_of(&task->member);
	json_set_bool(arguments, "end_unknown", true);
	put_slice(timeline, task, stamp(timeline, timeline->now), arguments);
}

uint64_t timeline_finish(struct timeline *timeline)
{
	walk_members(timeline, end_living, now_ns());
	twalk_r(timeline->tasks, end_unseen, timeline);
	return timeline->nr_slices;
}

bool timeline_close(struct timeline *timeline)
{
	const bool whole = result_file_close(timeline->file);

	tdestroy(timeline->tasks, free);
	tracks_free(&timeline->tracks);
	free(timeline);
	return whole;
}
