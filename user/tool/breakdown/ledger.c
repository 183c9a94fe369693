// SPDX-License-Identifier: GPL-2.0
/* Each member's counts, by member id, and the processes that members belong to. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "ledger.h"

static int compare_ids(const void *left, const void *right)
{
	const struct ledger_task *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static int compare_pids(const void *left, const void *right)
{
	const struct ledger_process *a = left, *b = right;

	return (a->pid > b->pid) - (a->pid < b->pid);
}

static int compare_names(const void *left, const void *right)
{
	const struct ledger_name *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static size_t storage_size(const struct ledger *ledger)
{
	return 2 * ledger->width * sizeof(uint64_t);
}

static struct ledger_counts counts_in(const struct ledger *ledger, uint64_t *storage)
{
	return (struct ledger_counts){ .now = storage, .before = storage + ledger->width };
}

static struct ledger_process *find_process(const struct ledger *ledger, uint32_t pid)
{
	const struct ledger_process key = { .pid = pid };
	struct ledger_process **found = tfind(&key, &ledger->processes_by_pid, compare_pids);

	return found ? *found : NULL;
}

/* It takes the pid over from any earlier process. */
static struct ledger_process *add_process(struct ledger *ledger, uint32_t pid, uint64_t started_by)
{
	struct ledger_process *process = xcalloc(1, sizeof(*process)), **slot;

	process->pid = pid;
	process->started_by = started_by;
	slot = must_have(tsearch(process, &ledger->processes_by_pid, compare_pids));
	*slot = process;
	return process;
}

static void release_process(struct ledger *ledger, struct ledger_process *process)
{
	while (process && !--process->references) {
		struct ledger_process *parent = process->parent;

		if (find_process(ledger, process->pid) == process)
			tdelete(process, &ledger->processes_by_pid, compare_pids);
		free(process);
		process = parent;
	}
}

static bool descends_from(const struct ledger_process *process, const struct ledger_process *elder)
{
	while (process && process != elder)
		process = process->parent;
	return process;
}

/* An adopted parent has no birth record, so its child may be the first that is heard of it. */
static void link_to_parent(struct ledger *ledger, struct ledger_process *process, uint32_t ppid)
{
	struct ledger_process *parent = find_process(ledger, ppid);
	const bool has_children = process->references > 1;

	if (!ppid || parent == process || (has_children && descends_from(parent, process)))
		return;
	if (!parent)
		parent = add_process(ledger, ppid, process->started_by);
	parent->references++;
	process->parent = parent;
}

static void enter_process(struct ledger *ledger, struct ledger_task *task,
			  const struct kinperf_member *member)
{
	struct ledger_process *process = find_process(ledger, member->pid);

	/* A leader is older than its threads and children, so a younger one has a reused pid. */
	if (!process || (member->tid == member->pid && member->start_time > process->started_by))
		process = add_process(ledger, member->pid, member->start_time);
	if (member->start_time < process->started_by)
		process->started_by = member->start_time;
	process->references++;
	process->nr_tasks++;
	task->process = process;
	if (process->is_member)
		return;
	process->is_member = true;
	memcpy(process->name, member->name, sizeof(process->name));
	link_to_parent(ledger, process, member->ppid);
}

static struct ledger_task *get_task(struct ledger *ledger, const struct kinperf_member *member)
{
	const struct ledger_task key = { .id = member->id };
	struct ledger_task **found = tfind(&key, &ledger->tasks_by_id, compare_ids), *task;

	if (found)
		return *found;
	task = xcalloc(1, sizeof(*task) + storage_size(ledger));
	task->id = member->id;
	task->counts = counts_in(ledger, task->storage);
	enter_process(ledger, task, member);
	must_have(tsearch(task, &ledger->tasks_by_id, compare_ids));
	task->next = ledger->tasks;
	ledger->tasks = task;
	ledger->nr_tasks++;
	return task;
}

void ledger_note(struct ledger *ledger, const struct kinperf_member *member, bool is_exit)
{
	struct ledger_task *task = get_task(ledger, member);
	const size_t nr_events = ledger->width - 1;

	task->last_census = ledger->census;
	if (task->final)
		return;
	task->final = is_exit;
	task->gone = is_exit;
	task->past = false;
	task->tid = member->tid;
	memcpy(task->name, member->name, sizeof(task->name));
	if (member->tid == member->pid)
		memcpy(task->process->name, member->name, sizeof(task->name));
	if (member->nr_counts == nr_events) {
		memcpy(task->counts.now, kinperf_member_counts(member),
		       nr_events * sizeof(uint64_t));
		task->counts.now[nr_events] = member->time_enabled;
	}
}

static struct ledger_name *get_name(struct ledger *ledger, const char name[KINPERF_NAME_SIZE])
{
	struct ledger_name key = {}, **found, *entry;

	memcpy(key.name, name, sizeof(key.name));
	found = tfind(&key, &ledger->names_by_name, compare_names);
	if (found)
		return *found;
	entry = xcalloc(1, sizeof(*entry) + storage_size(ledger));
	memcpy(entry->name, name, sizeof(entry->name));
	entry->counts = counts_in(ledger, entry->storage);
	must_have(tsearch(entry, &ledger->names_by_name, compare_names));
	entry->next = ledger->names;
	ledger->names = entry;
	return entry;
}

static void remove_task(struct ledger *ledger, struct ledger_task **link)
{
	struct ledger_task *task = *link;

	*link = task->next;
	tdelete(task, &ledger->tasks_by_id, compare_ids);
	ledger->nr_tasks--;
	task->process->nr_tasks--;
	release_process(ledger, task->process);
	free(task);
}

static void forget_task(struct ledger *ledger, struct ledger_task **link)
{
	const struct ledger_task *task = *link;
	struct ledger_name *entry = get_name(ledger, task->name);

	entry->nr_tasks++;
	entry->nr_past_tasks += task->past;
	for (size_t i = 0; i < ledger->width; i++) {
		entry->counts.now[i] += task->counts.now[i];
		entry->counts.before[i] += task->counts.before[i];
	}
	remove_task(ledger, link);
}

/* Otherwise a process that keeps forking and exiting would hold all its ancestors in memory. */
static void skip_forgotten_parents(struct ledger *ledger, struct ledger_process *process)
{
	while (process->parent && process->parent->is_member && !process->parent->nr_tasks) {
		struct ledger_process *forgotten = process->parent;

		process->parent = forgotten->parent;
		if (process->parent)
			process->parent->references++;
		release_process(ledger, forgotten);
	}
}

/*
 * A member can still be listed just after its exit record. So it is kept until a listing lacks it,
 * or that listing would bring it back and count it twice.
 */
void ledger_sweep(struct ledger *ledger, enum breakdown_keep keep)
{
	for (struct ledger_task **link = &ledger->tasks; *link;) {
		struct ledger_task *task = *link;
		const bool unlisted = task->last_census != ledger->census;
		const bool wanted = keep == BREAKDOWN_KEEP_ALL ||
				    (keep == BREAKDOWN_KEEP_INTERVAL && !task->past);

		task->gone |= unlisted;
		if (!unlisted || wanted)
			link = &task->next;
		else
			forget_task(ledger, link);
	}
	for (const struct ledger_task *task = ledger->tasks; task; task = task->next)
		skip_forgotten_parents(ledger, task->process);
}

/*
 * The totals are older than the tasks' counts, so the difference is never more than what was
 * really lost, and is exactly that once nothing moves.
 */
void ledger_balance(struct ledger *ledger, const struct kinperf_total *totals,
		    uint64_t time_enabled)
{
	for (size_t i = 0; i < ledger->width; i++) {
		const uint64_t total = i == ledger->width - 1 ? time_enabled : totals[i].value;
		uint64_t known = ledger->lost.now[i];

		for (const struct ledger_task *task = ledger->tasks; task; task = task->next)
			known += task->counts.now[i];
		for (const struct ledger_name *entry = ledger->names; entry; entry = entry->next)
			known += entry->counts.now[i];
		if (total > known)
			ledger->lost.now[i] += total - known;
	}
}

void ledger_begin_interval(struct ledger *ledger)
{
	const size_t size = ledger->width * sizeof(uint64_t);

	for (struct ledger_task *task = ledger->tasks; task; task = task->next) {
		memcpy(task->counts.before, task->counts.now, size);
		task->past = task->gone;
	}
	for (struct ledger_name *entry = ledger->names; entry; entry = entry->next) {
		memcpy(entry->counts.before, entry->counts.now, size);
		entry->nr_past_tasks = entry->nr_tasks;
	}
	memcpy(ledger->lost.before, ledger->lost.now, size);
}

void ledger_init(struct ledger *ledger, size_t nr_events)
{
	*ledger = (struct ledger){ .width = nr_events + 1 };
	ledger->lost = counts_in(ledger, xcalloc(1, storage_size(ledger)));
}

void ledger_clear(struct ledger *ledger)
{
	while (ledger->tasks)
		remove_task(ledger, &ledger->tasks);
	tdestroy(ledger->names_by_name, free);
	free(ledger->lost.now);
}
