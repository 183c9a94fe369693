/* SPDX-License-Identifier: GPL-2.0 */
/* --limit: watching a family's sums, and signalling it when one is passed. */
#ifndef KINPERF_TOOL_STAT_BUDGET_H
#define KINPERF_TOOL_STAT_BUDGET_H

#include "run/run.h"
#include "selection.h"

struct budget {
	const struct selection *selection;
	struct kinperf_family *family;
	int signal;
	int timer_fd; /* readable when it is time to check; -1 without budgets */
	const struct selected_event *passed; /* NULL while within them */
	int nr_signalled;
};

void budget_start(struct budget *budget, const struct stat_config *config,
		  const struct selection *selection, struct kinperf_family *family);
/* After attaching: dies if the tool is a member, since a budget would kill it before it reports. */
void budget_refuse_self(const struct budget *budget);
/* The first time that a budget is passed, signal every member. */
enum run_verdict budget_check(struct budget *budget);
/* Check once more, after the last read. Says which budget was passed, and returns whether one was. */
bool budget_finish(struct budget *budget);

#endif
