// SPDX-License-Identifier: GPL-2.0
#include "idle.h"

#include <search.h>
#include <string.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/compare.h"
#include "ledger.h"

void process_times_set_wait(struct process_times *times, enum column_kind kind, uint64_t time)
{
	if (kind == COLUMN_RUNQUEUE)
		times->runqueue = time;
	else if (kind == COLUMN_IOWAIT)
		times->iowait = time;
	else if (kind == COLUMN_SLEEP)
		times->sleep = time;
	else if (kind == COLUMN_OFFCPU)
		times->offcpu = time;
}

void process_times_add(struct process_times *sum, const struct process_times *times)
{
	sum->alive += times->alive;
	sum->with_children += times->with_children;
	sum->running += times->running;
	sum->runqueue += times->runqueue;
	sum->iowait += times->iowait;
	sum->sleep += times->sleep;
	sum->offcpu += times->offcpu;
}

uint64_t process_times_idle(const struct process_times *times, enum column_kind kind)
{
	const bool is_sleep = kind == COLUMN_SLEEP;
	const uint64_t busy = times->running + (is_sleep ? times->runqueue + times->iowait : 0);
	const uint64_t idle =
		MIN(is_sleep ? times->sleep : times->offcpu, time_less(times->alive, busy));

	return time_less(idle, times->with_children);
}

static int compare_namesakes(const void *left, const void *right)
{
	const struct ledger_stint *a = left, *b = right;

	return compare_numbers((uintptr_t)a->program, (uintptr_t)b->program) ?:
		       strcmp(a->name, b->name);
}

/* @served has a stint for each program and name that has had its time. */
static void serve(const struct ledger *ledger, struct ledger_stint *stint, void **served)
{
	const struct process_times *times = &stint->program->recent_times;
	uint64_t *extras = stint->counts.now + ledger->nr_events;

	if (stint->over && stint->has_idle_time)
		return;
	stint->has_idle_time = stint->over;
	if (*(struct ledger_stint **)must_have(tsearch(stint, served, compare_namesakes)) != stint)
		return;
	extras[EXTRA_IDLE_SLEEP] += process_times_idle(times, COLUMN_SLEEP);
	extras[EXTRA_IDLE_OFFCPU] += process_times_idle(times, COLUMN_OFFCPU);
}

static void clear_recent_times(void *stint)
{
	((struct ledger_stint *)stint)->program->recent_times = (struct process_times){};
}

void ledger_book_idle_times(const struct ledger *ledger)
{
	void *served = NULL;

	for (const struct ledger_task *task = ledger->tasks; task; task = task->next)
		serve(ledger, task->stint, &served);
	for (struct ledger_stint *stint = ledger->earlier_stints; stint; stint = stint->next)
		serve(ledger, stint, &served);
	tdestroy(served, clear_recent_times);
}
