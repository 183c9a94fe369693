// SPDX-License-Identifier: GPL-2.0
/* Ends a ledger's intervals, and forgets what no table will ask for. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "ledger.h"

static int compare_names(const void *left, const void *right)
{
	const struct ledger_name *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static struct ledger_name *get_name(struct ledger *ledger, const char name[KINPERF_NAME_SIZE])
{
	struct ledger_name key = { .past = true }, **found, *entry;

	memcpy(key.name, name, sizeof(key.name));
	found = tfind(&key, &ledger->names_by_name, compare_names);
	if (found)
		return *found;
	entry = xcalloc(1, sizeof(*entry) + 2 * ledger->width * sizeof(uint64_t));
	*entry = key;
	entry->counts = ledger_counts_in(ledger, entry->storage);
	must_have(tsearch(entry, &ledger->names_by_name, compare_names));
	entry->next = ledger->names;
	ledger->names = entry;
	return entry;
}

static void forget_stint(struct ledger *ledger, struct ledger_stint *stint)
{
	struct ledger_name *entry = get_name(ledger, stint->name);

	entry->nr_tasks += !stint->is_launch;
	entry->nr_past_tasks += !stint->is_launch && stint->past;
	entry->past &= stint->past;
	for (size_t i = 0; i < ledger->width; i++) {
		entry->counts.now[i] += stint->counts.now[i];
		entry->counts.before[i] += stint->counts.before[i];
	}
	program_remove_stint(&ledger->programs, stint->program);
	ledger->nr_stints--;
	free(stint);
}

static bool is_wanted(const struct ledger_stint *stint, enum breakdown_keep keep)
{
	return keep == BREAKDOWN_KEEP_ALL || (keep == BREAKDOWN_KEEP_INTERVAL && !stint->past);
}

static void sweep_earlier_stints(struct ledger *ledger, enum breakdown_keep keep)
{
	for (struct ledger_stint **link = &ledger->earlier_stints; *link;) {
		struct ledger_stint *stint = *link;

		if (is_wanted(stint, keep)) {
			link = &stint->next;
			continue;
		}
		*link = stint->next;
		forget_stint(ledger, stint);
	}
}

/*
 * A member can still be listed just after its exit record. So it is kept until a listing lacks it,
 * or that listing would bring it back and count it twice.
 */
static void sweep_tasks(struct ledger *ledger, enum breakdown_keep keep)
{
	for (struct ledger_task **link = &ledger->tasks; *link;) {
		struct ledger_task *task = *link;
		const bool unlisted = task->last_census != ledger->census;

		if (unlisted)
			ledger_end_stint(task->stint);
		if (!unlisted || is_wanted(task->stint, keep)) {
			link = &task->next;
			continue;
		}
		*link = task->next;
		forget_stint(ledger, task->stint);
		ledger_free_task(ledger, task);
	}
}

void ledger_sweep(struct ledger *ledger, enum breakdown_keep keep)
{
	sweep_earlier_stints(ledger, keep);
	sweep_tasks(ledger, keep);
	for (const struct ledger_task *task = ledger->tasks; task; task = task->next)
		program_skip_forgotten_parents(&ledger->programs, task->stint->program);
	for (const struct ledger_stint *stint = ledger->earlier_stints; stint; stint = stint->next)
		program_skip_forgotten_parents(&ledger->programs, stint->program);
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
		const uint64_t known = ledger->booked[i] + ledger->lost.now[i];

		if (total > known)
			ledger->lost.now[i] += total - known;
	}
}

static void mark_start(const struct ledger *ledger, const struct ledger_counts *counts)
{
	memcpy(counts->before, counts->now, ledger->width * sizeof(uint64_t));
}

static void mark_stint(const struct ledger *ledger, struct ledger_stint *stint)
{
	mark_start(ledger, &stint->counts);
	stint->past = stint->over;
}

void ledger_begin_interval(struct ledger *ledger)
{
	for (const struct ledger_task *task = ledger->tasks; task; task = task->next) {
		mark_start(ledger, &task->counts);
		mark_stint(ledger, task->stint);
	}
	for (struct ledger_stint *stint = ledger->earlier_stints; stint; stint = stint->next)
		mark_stint(ledger, stint);
	for (struct ledger_name *entry = ledger->names; entry; entry = entry->next) {
		mark_start(ledger, &entry->counts);
		entry->nr_past_tasks = entry->nr_tasks;
		entry->past = true;
	}
	mark_start(ledger, &ledger->lost);
}

void ledger_clear(struct ledger *ledger)
{
	/* As after a listing that has nobody in it. */
	ledger->census++;
	ledger_sweep(ledger, BREAKDOWN_KEEP_NAMES);
	tdestroy(ledger->names_by_name, free);
	free(ledger->lost.now);
	free(ledger->booked);
}
