// SPDX-License-Identifier: GPL-2.0
/* Books what records and listings say of members to tasks and their stints. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/compare.h"
#include "ledger.h"

static int compare_ids(const void *left, const void *right)
{
	const struct ledger_task *a = left, *b = right;

	return compare_numbers(a->id, b->id);
}

static int compare_identities(const void *left, const void *right)
{
	const struct ledger_identity *a = &((const struct ledger_task *)left)->left_as;
	const struct ledger_identity *b = &((const struct ledger_task *)right)->left_as;

	return compare_numbers(a->tid, b->tid) ?: compare_numbers(a->start_time, b->start_time);
}

static struct ledger_identity identity_of(const struct kinperf_member *member)
{
	return (struct ledger_identity){ .start_time = member->start_time, .tid = member->tid };
}

static size_t counts_size(const struct ledger *ledger)
{
	return ledger->width * sizeof(uint64_t);
}

struct ledger_counts ledger_counts_in(const struct ledger *ledger, uint64_t *storage)
{
	return (struct ledger_counts){ .now = storage, .before = storage + ledger->width };
}

static void open_stint(const struct ledger *ledger, struct ledger_stint *stint)
{
	if (stint->over)
		program_open_stint(stint->program, ledger->now);
	stint->over = stint->past = false;
}

void ledger_end_stint(const struct ledger *ledger, struct ledger_stint *stint)
{
	if (!stint->over)
		program_close_stint(stint->program, ledger->now);
	stint->over = true;
}

static void begin_stint(struct ledger *ledger, struct ledger_task *task, struct program *program)
{
	struct ledger_stint *stint = xcalloc(1, sizeof(*stint) + 2 * counts_size(ledger));

	stint->counts = ledger_counts_in(ledger, stint->storage);
	stint->program = program;
	program_add_stint(program);
	program_open_stint(program, ledger->now);
	task->stint = stint;
	ledger->nr_stints++;
}

static void change_program(struct ledger *ledger, struct ledger_task *task, struct program *program)
{
	struct ledger_stint *old = task->stint;

	/* In this order, so that the process lives throughout. */
	begin_stint(ledger, task, program);
	program->start = task->stint->life.start = old->life.end = ledger->now;
	ledger_end_stint(ledger, old);
	old->next = ledger->earlier_stints;
	ledger->earlier_stints = old;
}

static struct ledger_task *find_by_id(const struct ledger *ledger, uint64_t id)
{
	const struct ledger_task key = { .id = id };
	struct ledger_task **found = tfind(&key, &ledger->tasks_by_id, compare_ids);

	return found ? *found : NULL;
}

static struct ledger_task *find_leaver(const struct ledger *ledger, struct ledger_identity identity)
{
	const struct ledger_task key = { .left_as = identity };
	struct ledger_task **found = tfind(&key, &ledger->tasks_that_left, compare_identities);

	return found ? *found : NULL;
}

static struct ledger_task *find_task(const struct ledger *ledger,
				     const struct kinperf_member *member)
{
	return find_by_id(ledger, member->id) ?: find_leaver(ledger, identity_of(member));
}

static struct ledger_task *add_task(struct ledger *ledger, const struct kinperf_member *member)
{
	struct ledger_task *task = xcalloc(1, sizeof(*task) + 3 * counts_size(ledger));

	task->id = member->id;
	task->alive_until = ledger->now;
	task->counts = ledger_counts_in(ledger, task->storage);
	task->reported = task->storage + 2 * ledger->width;
	begin_stint(ledger, task, program_of(&ledger->programs, member));
	memcpy(task->stint->name, member->name, KINPERF_NAME_SIZE);
	must_have(tsearch(task, &ledger->tasks_by_id, compare_ids));
	task->next = ledger->tasks;
	ledger->tasks = task;
	return task;
}

static void drop_identity(struct ledger *ledger, const struct ledger_task *task)
{
	if (find_leaver(ledger, task->left_as) == task)
		tdelete(task, &ledger->tasks_that_left, compare_identities);
}

static void go_away(struct ledger *ledger, struct ledger_task *task,
		    const struct kinperf_member *member)
{
	struct ledger_task **slot;

	drop_identity(ledger, task);
	task->left_as = identity_of(member);
	task->away = true;
	slot = must_have(tsearch(task, &ledger->tasks_that_left, compare_identities));
	*slot = task;
}

void ledger_free_task(struct ledger *ledger, struct ledger_task *task)
{
	drop_identity(ledger, task);
	tdelete(task, &ledger->tasks_by_id, compare_ids);
	free(task);
}

/* It keeps its rows, unless it has become another program while it was away. */
static void come_back(struct ledger *ledger, struct ledger_task *task,
		      const struct kinperf_member *member)
{
	struct program *program = task->stint->program;

	task->final = task->away = false;
	task->alive_until = ledger->now;
	memset(task->reported, 0, counts_size(ledger));
	tdelete(task, &ledger->tasks_by_id, compare_ids);
	task->id = member->id;
	must_have(tsearch(task, &ledger->tasks_by_id, compare_ids));
	if (member->tid == member->pid && strcmp(task->stint->name, member->name) != 0) {
		program->is_copy = false;
		change_program(ledger, task, program_replace(&ledger->programs, program));
	}
}

static void see_alive(struct ledger *ledger, struct ledger_task *task,
		      const struct kinperf_member *member)
{
	struct program *program = task->stint->program;

	task->last_census = ledger->census;
	task->tid = member->tid;
	ledger_book_life(ledger, task, member->start_time);
	open_stint(ledger, task->stint);
	memcpy(task->stint->name, member->name, KINPERF_NAME_SIZE);
	if (member->tid == member->pid)
		program_rename(program, member->name);
	invocation_check(&program->invocation, program->name, &ledger->losses);
}

static void note_parentage(struct ledger *ledger, struct program *program, uint64_t creator_id)
{
	const struct ledger_task *creator = find_by_id(ledger, creator_id);

	if (creator) {
		program->is_copy = creator->stint->program == program->parent;
		invocation_inherit(&program->invocation, &creator->stint->program->invocation,
				   ledger->now);
	} else if (!creator_id && program->parent && !program->parent->nr_open_stints &&
		   program->parent->is_member) {
		/* It came from outside, and its parent only has the pid of a former member. */
		program_leave_parent(&ledger->programs, program);
	}
}

static struct ledger_task *task_of_record(struct ledger *ledger,
					  const struct kinperf_member_record *record)
{
	const struct kinperf_member *member = &record->member;
	const bool is_birth = record->header.type == KINPERF_RECORD_MEMBER_BIRTH;
	struct ledger_task *task = find_task(ledger, member);

	if (!task) {
		task = add_task(ledger, member);
		if (is_birth)
			ledger_book_life(ledger, task, ledger->now);
		if (is_birth && member->tid == member->pid) {
			task->stint->program->is_forked = !(record->flags & KINPERF_MEMBER_MOVED);
			note_parentage(ledger, task->stint->program, record->creator_id);
		}
	} else if (task->final || task->id != member->id ||
		   (is_birth && record->flags & KINPERF_MEMBER_MOVED)) {
		/* Any of these shows it, even if a record was lost. */
		come_back(ledger, task, member);
	}
	return task;
}

/* A row for the old program would say nothing if it is the same one, or was never counted. */
static bool deserves_row(const struct ledger *ledger, const struct ledger_stint *stint,
			 const char *next_name)
{
	const struct program *program = stint->program;

	if (program->is_copy)
		return true;
	return (ledger->has_commands || strcmp(program->name, next_name) != 0) &&
	       (stint->counts.now[ledger->nr_events] || program->references > 1);
}

static void note_exec(struct ledger *ledger, struct ledger_task *task,
		      const struct kinperf_member *member)
{
	struct program *old = task->stint->program;

	ledger_end_program(ledger, task->stint);
	if (member->nr_counts && deserves_row(ledger, task->stint, member->name)) {
		task->stint->is_launch = old->is_copy || !strcmp(old->name, member->name);
		change_program(ledger, task, program_replace(&ledger->programs, old));
	}
	invocation_begin(&task->stint->program->invocation, member->name, ledger->now);
}

void ledger_note_record(struct ledger *ledger, const struct kinperf_member_record *record)
{
	const struct kinperf_member *member = &record->member;
	const uint32_t type = record->header.type;
	struct ledger_task *task;

	ledger->now = kinperf_record_time(&record->header);
	task = task_of_record(ledger, record);
	ledger_book_counts(ledger, task, member);
	if (type == KINPERF_RECORD_MEMBER_EXEC)
		note_exec(ledger, task, member);
	see_alive(ledger, task, member);
	task->recorded = type == KINPERF_RECORD_MEMBER_BIRTH || member->nr_counts;
	if (type == KINPERF_RECORD_MEMBER_BIRTH && !record->creator_id)
		ledger_find_command(ledger, task->stint->program, member);
	if (type != KINPERF_RECORD_MEMBER_EXIT)
		return;
	task->final = true;
	ledger_end_stint(ledger, task->stint);
	if (record->flags & (KINPERF_MEMBER_MOVED | KINPERF_MEMBER_LEFT))
		go_away(ledger, task, member);
}

void ledger_note_arguments(struct ledger *ledger, const struct kinperf_arguments_record *record)
{
	const struct ledger_task *task = find_by_id(ledger, record->member_id);

	if (task)
		invocation_take_arguments(&task->stint->program->invocation, record);
}

void ledger_note_listed(struct ledger *ledger, const struct kinperf_member *member)
{
	struct ledger_task *task = find_task(ledger, member) ?: add_task(ledger, member);

	/* That record was read after the listing was made, so it may be the newer of the two. */
	if (task->recorded && task->last_census == ledger->census)
		return;
	task->last_census = ledger->census;
	/* A member can still be listed just after its last record, with the same counts. */
	if (task->id != member->id ||
	    (task->away && member->time_enabled != task->reported[ledger->nr_events]))
		come_back(ledger, task, member);
	task->recorded = false;
	if (task->final)
		return;
	ledger_book_counts(ledger, task, member);
	see_alive(ledger, task, member);
	ledger_book_rss(ledger, task->stint->program, member);
	ledger_find_command(ledger, task->stint->program, member);
}
