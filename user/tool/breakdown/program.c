// SPDX-License-Identifier: GPL-2.0
#include "program.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/compare.h"

static int compare_pids(const void *left, const void *right)
{
	const struct program *a = left, *b = right;

	return compare_numbers(a->pid, b->pid);
}

static struct program *find(const struct programs *programs, uint32_t pid)
{
	const struct program key = { .pid = pid };
	struct program **found = tfind(&key, &programs->by_pid, compare_pids);

	return found ? *found : NULL;
}

/* It takes the pid over from any earlier program. @process is NULL for a new one. */
static struct program *add(struct programs *programs, uint32_t pid, uint64_t started_by,
			   struct process *process)
{
	struct program *program = xcalloc(1, sizeof(*program)), **slot;

	program->pid = pid;
	program->started_by = started_by;
	program->process = process ?: xcalloc(1, sizeof(*process));
	program->process->references++;
	program->process->last = program;
	slot = must_have(tsearch(program, &programs->by_pid, compare_pids));
	*slot = program;
	return program;
}

static void release_process(struct process *process)
{
	if (!--process->references)
		free(process);
}

static void release(struct programs *programs, struct program *program)
{
	while (program && !--program->references) {
		struct program *parent = program->parent;

		if (find(programs, program->pid) == program)
			tdelete(program, &programs->by_pid, compare_pids);
		if (program->process->last == program)
			program->process->last = NULL;
		release_process(program->process);
		invocation_clear(&program->invocation);
		free(program);
		program = parent;
	}
}

static void set_parent(struct programs *programs, struct program *program, struct program *parent)
{
	struct program *former = program->parent;

	if (parent)
		parent->references++;
	program->parent = parent;
	program->is_copy = false;
	release(programs, former);
}

static bool descends_from(const struct program *program, const struct program *elder)
{
	while (program && program != elder)
		program = program->parent;
	return program;
}

/* An adopted parent has no birth record, so its child may be the first that is heard of it. */
static void link_to_parent(struct programs *programs, struct program *program, uint32_t ppid)
{
	struct program *parent = find(programs, ppid);
	const bool has_children = program->references;

	if (!ppid || parent == program || (has_children && descends_from(parent, program)))
		return;
	set_parent(programs, program, parent ?: add(programs, ppid, program->started_by, NULL));
}

struct program *program_of(struct programs *programs, const struct kinperf_member *member)
{
	struct program *program = find(programs, member->pid);

	/* A leader is older than its threads and children, so a younger one has a reused pid. */
	if (!program || (member->tid == member->pid && member->start_time > program->started_by))
		program = add(programs, member->pid, member->start_time, NULL);
	if (member->start_time < program->started_by)
		program->started_by = member->start_time;
	if (!program->is_member) {
		program->is_member = true;
		program_rename(program, member->name);
		link_to_parent(programs, program, member->ppid);
	}
	return program;
}

struct program *program_replace(struct programs *programs, struct program *old)
{
	struct program *program = add(programs, old->pid, old->started_by, old->process);

	old->replaced = true;
	program->is_member = true;
	set_parent(programs, program, old);
	return program;
}

void program_rename(struct program *program, const char name[KINPERF_NAME_SIZE])
{
	memcpy(program->name, name, KINPERF_NAME_SIZE);
	memcpy(program->process->name, name, KINPERF_NAME_SIZE);
}

void program_add_stint(struct program *program)
{
	program->nr_stints++;
	program->references++;
}

void program_remove_stint(struct programs *programs, struct program *program)
{
	program->nr_stints--;
	release(programs, program);
}

static void look_at_children(struct process *process, uint64_t time)
{
	if (time <= process->children_seen_at)
		return;
	if (process->nr_children)
		process->time_with_children += time - process->children_seen_at;
	process->children_seen_at = time;
}

uint64_t process_take_time_with_children(struct process *process, uint64_t time)
{
	look_at_children(process, time);

	const uint64_t taken = process->time_with_children;

	process->time_with_children = 0;
	return taken;
}

void program_open_stint(struct program *program, uint64_t time)
{
	struct process *process = program->process;

	program->nr_open_stints++;
	if (process->nr_open_stints++ || !program->parent || program->parent->process == process)
		return;
	process->parent = program->parent->process;
	look_at_children(process->parent, time);
	process->parent->nr_children++;
	process->parent->references++;
}

void program_close_stint(struct program *program, uint64_t time)
{
	struct process *process = program->process;

	program->nr_open_stints--;
	if (--process->nr_open_stints || !process->parent)
		return;
	look_at_children(process->parent, time);
	process->parent->nr_children--;
	release_process(process->parent);
	process->parent = NULL;
}

void program_leave_parent(struct programs *programs, struct program *program)
{
	set_parent(programs, program, NULL);
}

void program_skip_forgotten_parents(struct programs *programs, struct program *program)
{
	while (program->parent && program->parent->is_member && !program->parent->nr_stints)
		set_parent(programs, program, program->parent->parent);
}
