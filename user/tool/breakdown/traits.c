// SPDX-License-Identifier: GPL-2.0
/* Books what is not a count, and so belongs to a program: its memory, life and command line. */
#include <sys/param.h>

#include "util/clock.h"
#include "ledger.h"

/* By this age, a forked worker has given itself its title. */
#define TITLE_DELAY (100 * NSEC_PER_MSEC)

static struct levels levels_of(const struct ledger *ledger, const struct kinperf_member *member)
{
	struct levels levels = {};

	for (size_t i = 0; i < MIN(member->nr_counts, ledger->nr_events); i++) {
		if (ledger->kinds[i] == COLUMN_RSS)
			levels.rss = kinperf_member_counts(member)[i];
		else if (ledger->kinds[i] == COLUMN_PEAK)
			levels.peak = kinperf_member_counts(member)[i];
	}
	return levels;
}

void ledger_book_peak(const struct ledger *ledger, struct program *program,
		      const struct kinperf_member *member)
{
	program->levels.peak = MAX(program->levels.peak, levels_of(ledger, member).peak);
}

void ledger_book_rss(const struct ledger *ledger, struct program *program,
		     const struct kinperf_member *member)
{
	if (program->rss_census != ledger->census)
		program->levels.rss = 0;
	program->rss_census = ledger->census;
	/* A thread that is exiting gives 0. */
	program->levels.rss = MAX(program->levels.rss, levels_of(ledger, member).rss);
}

void ledger_end_program(struct ledger *ledger, const struct ledger_stint *stint)
{
	struct program *program = stint->program;
	struct process *process = program->process;

	/* The size of a parent's copy says nothing of the child, even of the tool's own child. */
	if (program->is_forked || !stint->counts.now[ledger->nr_events])
		program->levels.peak = 0;
	process->earlier_peak = MAX(process->earlier_peak, program->levels.peak);
	program->levels.rss = 0;
	program->is_forked = false;
	invocation_check(&program->invocation, program->name, &ledger->losses);
	invocation_end(&program->invocation, ledger->now);
}

static void extend(struct life *life, uint64_t start, uint64_t now)
{
	life->start = life->start ?: start;
	life->end = MAX(life->end, now);
}

void ledger_book_life(const struct ledger *ledger, struct ledger_task *task, uint64_t start)
{
	struct program *program = task->stint->program;

	extend(&task->life, start, ledger->now);
	extend(&task->stint->life, start, ledger->now);
	extend(&program->process->life, start, ledger->now);
	program->start = program->start ?: start;
}

static void book_extra(const struct ledger *ledger, struct ledger_task *task,
		       enum extra_column column, uint64_t time)
{
	task->counts.now[ledger->nr_events + column] += time;
	task->stint->counts.now[ledger->nr_events + column] += time;
}

void ledger_book_process_times(const struct ledger *ledger, struct ledger_task *task)
{
	struct program *program = task->stint->program;
	const uint64_t now = MAX(ledger->now, task->alive_until), alive = now - task->alive_until;
	const uint64_t with_children = process_take_time_with_children(program->process, now);

	task->alive_until = now;
	book_extra(ledger, task, EXTRA_TIME_ALIVE, alive);
	book_extra(ledger, task, EXTRA_TIME_WITH_CHILDREN, with_children);
	program->recent_times.alive += alive;
	program->recent_times.with_children += with_children;
}

void ledger_find_command(struct ledger *ledger, struct program *program,
			 const struct kinperf_member *member)
{
	struct invocation *invocation = &program->invocation;

	if (!ledger->has_commands)
		return;
	if (invocation->source != INVOCATION_PARENT ||
	    member->start_time + TITLE_DELAY < ledger->now)
		invocation_look_up(invocation, member);
}
