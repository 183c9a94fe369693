/* SPDX-License-Identifier: GPL-2.0 */
/* --limit: watching a run's sums, and signalling its family when one is passed. */
#ifndef KINPERF_TOOL_STAT_BUDGET_H
#define KINPERF_TOOL_STAT_BUDGET_H

#include "run/run.h"
#include "selection.h"

struct budget {
	const struct stat_config *config;
	const struct selection *selection;
	const struct run *run;
	int spare_fd; /* closed to make room for a pidfd; -1 without budgets */
	const struct selected_event *passed; /* NULL while within them */
	int nr_signalled; /* negative if some could not be */
	uint64_t kill_at; /* for --kill-after, or NEVER */
	bool followed_up;
};

/* Returns how often to call budget_check(), or 0 without budgets. */
uint64_t budget_start(struct budget *budget, const struct stat_config *config,
		      const struct selection *selection, const struct run *run);
/* After attaching: dies if the tool is a member, since a budget would kill its own shell. */
void budget_refuse_self(const struct budget *budget);
/* For the run's guard. The first time that a budget is passed, signal every member but the tool. */
enum run_verdict budget_check(struct budget *budget, bool last);
/* After the run: says which budget was passed, and returns whether one was. */
bool budget_report(const struct budget *budget);
void budget_free(struct budget *budget);

#endif
