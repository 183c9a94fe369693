// SPDX-License-Identifier: GPL-2.0
/* Books members' counts to their tasks and stints, and what is left of the totals as lost. */
#include <string.h>

#include "ledger.h"

/* Returns by how much it has grown since the module last gave it. */
static uint64_t book(struct ledger *ledger, struct ledger_task *task, size_t column, uint64_t count)
{
	const uint64_t growth = count > task->reported[column] ? count - task->reported[column] : 0;

	task->reported[column] += growth;
	task->counts.now[column] += growth;
	task->stint->counts.now[column] += growth;
	ledger->booked[column] += growth;
	return growth;
}

static void book_event(struct ledger *ledger, struct ledger_task *task,
		       const struct kinperf_member *member, size_t event,
		       struct process_times *grown)
{
	const enum column_kind kind = ledger->kinds[event];
	struct kinperf_total total;
	uint64_t turn_time;

	if (!column_is_level(kind))
		process_times_set_wait(grown, kind,
				       book(ledger, task, event,
					    kinperf_member_counts(member)[event]));
	if (kinperf_member_turns(ledger->family, member, event, &total, &turn_time))
		return;
	book(ledger, task, column_of_time_running(ledger->nr_events, event), total.time_running);
	book(ledger, task, column_of_turn_time(ledger->nr_events, event), turn_time);
}

void ledger_book_counts(struct ledger *ledger, struct ledger_task *task,
			const struct kinperf_member *member)
{
	const size_t time = ledger->nr_events;
	struct process_times grown = {};

	if (!member->nr_counts)
		return;
	ledger_book_peak(ledger, task->stint->program, member);
	if (member->tid == member->pid)
		ledger_book_process_times(ledger, task);
	/* It has left and come back, and both records were lost. */
	if (member->time_enabled < task->reported[time])
		memset(task->reported, 0, ledger->width * sizeof(uint64_t));
	grown.running = book(ledger, task, time, member->time_enabled);
	for (size_t i = 0; i < ledger->nr_events; i++)
		book_event(ledger, task, member, i, &grown);
	process_times_add(&task->stint->program->recent_times, &grown);
}

/*
 * The totals are older than the tasks' counts, so the difference is never more than what was
 * really lost, and is exactly that once nothing moves.
 */
static void balance(struct ledger *ledger, size_t column, uint64_t total)
{
	const uint64_t known = ledger->booked[column] + ledger->lost.now[column];

	if (column_is_level(ledger->kinds[column]))
		ledger->family_levels[column] = total;
	else if (total > known)
		ledger->lost.now[column] += total - known;
}

void ledger_balance(struct ledger *ledger, const struct reading *reading)
{
	const size_t nr_events = ledger->nr_events;

	balance(ledger, nr_events + EXTRA_TIME_ENABLED, reading->time_enabled);
	for (size_t i = 0; i < nr_events; i++) {
		balance(ledger, i, reading->totals[i].value);
		if (!ledger->has_turns)
			continue;
		balance(ledger, column_of_time_running(nr_events, i),
			reading->totals[i].time_running);
		balance(ledger, column_of_turn_time(nr_events, i), reading->turn_times[i]);
	}
}
