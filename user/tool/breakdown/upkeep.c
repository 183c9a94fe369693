// SPDX-License-Identifier: GPL-2.0
/* Sets a ledger up, ends its intervals, and forgets what no table will ask for. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "family/events.h"
#include "family/family.h"
#include "util/alloc.h"
#include "ledger.h"

static enum column_kind kind_of(const struct kinperf_event event)
{
	if (event.type != KINPERF_TYPE_RESOURCE)
		return COLUMN_SUM;
	switch (event.config) {
	case KINPERF_RESOURCE_RUNQUEUE_TIME:
		return COLUMN_RUNQUEUE;
	case KINPERF_RESOURCE_IOWAIT_TIME:
		return COLUMN_IOWAIT;
	case KINPERF_RESOURCE_SLEEP_TIME:
		return COLUMN_SLEEP;
	case KINPERF_RESOURCE_OFFCPU_TIME:
		return COLUMN_OFFCPU;
	case KINPERF_RESOURCE_RSS:
		return COLUMN_RSS;
	case KINPERF_RESOURCE_PEAK_RSS:
		return COLUMN_PEAK;
	default:
		return COLUMN_SUM;
	}
}

void ledger_init(struct ledger *ledger, const struct kinperf_family *family)
{
	const size_t nr_events = kinperf_nr_events(family);
	const bool has_turns = family_shares_pmu(family);
	const size_t width = has_turns ? column_of_turn_time(nr_events, nr_events) :
					 nr_events + NR_EXTRA_COLUMNS;

	*ledger = (struct ledger){
		.family = family,
		.nr_events = nr_events,
		.width = width,
		.has_turns = has_turns,
		.kinds = xcalloc(width, sizeof(*ledger->kinds)),
		.has_commands = invocations_are_recorded(family),
		.losses.family = family,
		.family_levels = xcalloc(width, sizeof(uint64_t)),
		.booked = xcalloc(width, sizeof(uint64_t)),
	};
	ledger->lost = ledger_counts_in(ledger, xcalloc(2 * width, sizeof(uint64_t)));
	for (size_t i = 0; i < ledger->nr_events; i++)
		ledger->kinds[i] = kind_of(events_get(kinperf_family_events(family), i));
}

static int compare_names(const void *left, const void *right)
{
	const struct ledger_name *a = left, *b = right;

	if (a->command || b->command)
		return command_line_compare(a->command, b->command);
	return strcmp(a->name, b->name);
}

/* One pass over what may be forgotten. */
struct sweep {
	struct ledger *ledger;
	enum breakdown_keep keep;
	struct wall_batch lives;
};

static struct ledger_name key_of(const struct sweep *sweep, const struct ledger_stint *stint)
{
	const bool by_command = sweep->keep == BREAKDOWN_KEEP_COMMANDS;
	struct ledger_name key = {
		.command = by_command ? stint->program->invocation.line : NULL,
		.past = true,
	};

	memcpy(key.name, by_command ? stint->program->name : stint->name, sizeof(key.name));
	return key;
}

static struct ledger_name *find_name(const struct sweep *sweep, const struct ledger_stint *stint)
{
	const struct ledger_name key = key_of(sweep, stint);
	struct ledger_name **found = tfind(&key, &sweep->ledger->names_by_name, compare_names);

	return found ? *found : NULL;
}

static struct ledger_name *add_name(const struct sweep *sweep, const struct ledger_stint *stint)
{
	struct ledger *ledger = sweep->ledger;
	struct ledger_name *entry =
		xcalloc(1, sizeof(*entry) + 2 * ledger->width * sizeof(uint64_t));

	*entry = key_of(sweep, stint);
	command_line_get(entry->command);
	entry->counts = ledger_counts_in(ledger, entry->storage);
	must_have(tsearch(entry, &ledger->names_by_name, compare_names));
	entry->next = ledger->names;
	ledger->names = entry;
	return entry;
}

static void add_life(struct sweep *sweep, struct ledger_name *entry, struct life life)
{
	wall_batch_add(&sweep->lives, &entry->wall, life, sweep->ledger->run);
	wall_batch_add(&sweep->lives, &entry->recent_wall, life, ledger_interval(sweep->ledger));
}

static void free_name(void *entry)
{
	command_line_put(((struct ledger_name *)entry)->command);
	free(entry);
}

static void forget_stint(struct sweep *sweep, struct ledger_stint *stint)
{
	const struct program *program = stint->program;
	struct ledger_name *entry = find_name(sweep, stint) ?: add_name(sweep, stint);
	struct ledger *ledger = sweep->ledger;

	add_life(sweep, entry, stint->life);
	entry->peak = MAX(entry->peak, program->levels.peak);
	if (!stint->past)
		entry->recent_peak = MAX(entry->recent_peak, program->levels.peak);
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

static void sweep_earlier_stints(struct sweep *sweep)
{
	for (struct ledger_stint **link = &sweep->ledger->earlier_stints; *link;) {
		struct ledger_stint *stint = *link;

		if (is_wanted(stint, sweep->keep)) {
			link = &stint->next;
			continue;
		}
		*link = stint->next;
		forget_stint(sweep, stint);
	}
}

/*
 * A member can still be listed just after its exit record. So it is kept until a listing lacks it,
 * or that listing would bring it back and count it twice.
 */
static void sweep_tasks(struct sweep *sweep)
{
	struct ledger *ledger = sweep->ledger;

	for (struct ledger_task **link = &ledger->tasks; *link;) {
		struct ledger_task *task = *link;
		const bool unlisted = task->last_census != ledger->census;

		if (unlisted)
			ledger_end_stint(ledger, task->stint);
		if (!unlisted || is_wanted(task->stint, sweep->keep)) {
			link = &task->next;
			continue;
		}
		*link = task->next;
		forget_stint(sweep, task->stint);
		ledger_free_task(ledger, task);
	}
}

static void keep_stint(struct sweep *sweep, const struct ledger_stint *stint)
{
	struct ledger_name *entry = find_name(sweep, stint);

	/* Now, while the forgotten lives that it may overlap are still known. */
	if (entry)
		add_life(sweep, entry, stint->life);
	program_skip_forgotten_parents(&sweep->ledger->programs, stint->program);
}

void ledger_sweep(struct ledger *ledger, enum breakdown_keep keep)
{
	struct sweep sweep = { .ledger = ledger, .keep = keep };

	sweep_earlier_stints(&sweep);
	sweep_tasks(&sweep);
	for (const struct ledger_task *task = ledger->tasks; task; task = task->next)
		keep_stint(&sweep, task->stint);
	for (const struct ledger_stint *stint = ledger->earlier_stints; stint; stint = stint->next)
		keep_stint(&sweep, stint);
	wall_batch_finish(&sweep.lives);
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

struct life ledger_interval(const struct ledger *ledger)
{
	return (struct life){ MAX(ledger->interval_start, ledger->run.start), ledger->run.end };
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
		entry->recent_peak = entry->recent_wall.ns = 0;
		entry->past = true;
	}
	mark_start(ledger, &ledger->lost);
	ledger->interval_start = ledger->run.end;
}

void ledger_clear(struct ledger *ledger)
{
	/* As after a listing that has nobody in it. */
	ledger->census++;
	ledger_sweep(ledger, BREAKDOWN_KEEP_NAMES);
	tdestroy(ledger->names_by_name, free_name);
	free(ledger->kinds);
	free(ledger->family_levels);
	free(ledger->lost.now);
	free(ledger->booked);
}
