// SPDX-License-Identifier: GPL-2.0
#include "history.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "breakdown/invocation.h"
#include "family/events.h"
#include "family/family.h"
#include "util/alloc.h"
#include "util/compare.h"

struct task {
	uint64_t id;
	struct invocation invocation;
	bool is_forked; /* and has made no exec since */
	uint64_t earlier_peak;
	struct kinperf_member_record *held; /* a copy of its exec's record, or NULL */

	TAILQ_ENTRY(task) among_held;
};

struct history {
	struct kinperf_family *family;
	history_record_fn *pass_on;
	void *context;
	bool has_commands;
	struct loss_watch losses;
	uint64_t last_time; /* of the records that were passed on */
	void *tasks; /* a tsearch() tree, by id */

	TAILQ_HEAD(, task) held;
};

struct history *history_new(struct kinperf_family *family, history_record_fn *pass_on,
			    void *context)
{
	struct history *history = xcalloc(1, sizeof(*history));

	*history = (struct history){
		.family = family,
		.pass_on = pass_on,
		.context = context,
		.has_commands = invocations_are_recorded(family),
		.losses.family = family,
	};
	TAILQ_INIT(&history->held);
	return history;
}

static void free_task(void *node)
{
	struct task *task = node;

	invocation_clear(&task->invocation);
	free(task->held);
	free(task);
}

void history_free(struct history *history)
{
	tdestroy(history->tasks, free_task);
	free(history);
}

static int compare_ids(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	return compare_numbers(a->id, b->id);
}

static struct task *find_task(const struct history *history, uint64_t id)
{
	const struct task key = { .id = id };
	struct task *const *found = tfind(&key, &history->tasks, compare_ids);

	return found ? *found : NULL;
}

static struct task *get_task(struct history *history, uint64_t id)
{
	struct task *task = find_task(history, id);

	if (task)
		return task;
	task = xcalloc(1, sizeof(*task));
	task->id = id;
	must_have(tsearch(task, &history->tasks, compare_ids));
	return task;
}

static int look_up(const struct kinperf_member *member, void *context)
{
	struct history *history = context;

	if (history->has_commands && member->tid == member->pid)
		invocation_look_up(&get_task(history, member->id)->invocation, member);
	return 0;
}

void history_add_members(struct history *history)
{
	family_visit_members(history->family, look_up, history);
}

static bool is_peak(const struct history *history, size_t index)
{
	const struct kinperf_event event =
		events_get(kinperf_family_events(history->family), index);

	return event.type == KINPERF_TYPE_RESOURCE && event.config == KINPERF_RESOURCE_PEAK_RSS;
}

static void release(struct history *history, struct task *task)
{
	struct kinperf_member_record *record = task->held;
	struct kinperf_record_trailer *trailer;

	if (!record)
		return;
	/* Other records may have overtaken it while the exec was under way. */
	trailer = (struct kinperf_record_trailer *)kinperf_record_trailer(&record->header);
	history->last_time = MAX(history->last_time, trailer->time);
	trailer->time = history->last_time;
	TAILQ_REMOVE(&history->held, task, among_held);
	task->held = NULL;
	history->pass_on(record, history->context);
	free(record);
}

void history_release(struct history *history)
{
	while (!TAILQ_EMPTY(&history->held))
		release(history, TAILQ_FIRST(&history->held));
}

static void note_birth(struct history *history, struct task *task,
		       const struct kinperf_member_record *record)
{
	const struct kinperf_member *member = &record->member;
	const struct task *creator = find_task(history, record->creator_id);

	if (creator)
		invocation_inherit(&task->invocation, &creator->invocation,
				   kinperf_record_time(&record->header));
	else if (!record->creator_id)
		look_up(member, history);
	if (member->tid == member->pid)
		task->is_forked = !(record->flags & KINPERF_MEMBER_MOVED);
	else
		task->is_forked = creator && creator->is_forked;
}

static void note_exec(struct history *history, struct task *task,
		      const struct kinperf_member_record *record)
{
	const struct kinperf_member *member = &record->member;

	/* The size of a parent's copy says nothing of the child, even of the tool's own child. */
	for (size_t i = 0; i < member->nr_counts; i++)
		if (is_peak(history, i) && !task->is_forked && member->time_enabled)
			task->earlier_peak = history_count(history, member, i);
	task->is_forked = false;
	invocation_begin(&task->invocation, member->name, kinperf_record_time(&record->header));
}

void history_take_member(struct history *history, const struct kinperf_member_record *record)
{
	struct task *task = get_task(history, record->member.id);
	const struct perf_event_header *header = &record->header;

	release(history, task);
	if (header->type == KINPERF_RECORD_MEMBER_BIRTH)
		note_birth(history, task, record);
	if (header->type == KINPERF_RECORD_MEMBER_EXEC)
		note_exec(history, task, record);
	if (header->type == KINPERF_RECORD_MEMBER_EXEC && history->has_commands) {
		task->held = memcpy(xcalloc(1, header->size), record, header->size);
		TAILQ_INSERT_TAIL(&history->held, task, among_held);
		return;
	}
	history->last_time = kinperf_record_time(header);
	history->pass_on(record, history->context);
	if (header->type == KINPERF_RECORD_MEMBER_EXIT) {
		tdelete(task, &history->tasks, compare_ids);
		free_task(task);
	}
}

void history_take_arguments(struct history *history, const struct kinperf_arguments_record *record)
{
	struct task *task = get_task(history, record->member_id);

	invocation_take_arguments(&task->invocation, record);
	release(history, task);
}

const struct command_line *history_command(struct history *history,
					   const struct kinperf_member *member)
{
	struct task *task = find_task(history, member->id);

	if (!task || member->tid != member->pid)
		return NULL;
	invocation_check(&task->invocation, member->name, &history->losses);
	return task->invocation.line;
}

bool history_is_renamed(const struct history *history, const struct kinperf_member *member)
{
	const struct task *task = find_task(history, member->id);

	return task && strcmp(task->invocation.name, member->name) != 0;
}

uint64_t history_count(const struct history *history, const struct kinperf_member *member,
		       size_t event)
{
	const uint64_t count = kinperf_member_counts(member)[event];
	const struct task *task = is_peak(history, event) ? find_task(history, member->id) : NULL;

	return task ? MAX(count, task->earlier_peak) : count;
}
