// SPDX-License-Identifier: GPL-2.0
#include "budget.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

/* A task in an uninterruptible sleep outlives SIGKILL, and must not hold up the report for good. */
#define DEATH_WAIT_MS 10000

void budget_start(struct budget *budget, const struct stat_config *config,
		  const struct selection *selection, struct kinperf_family *family)
{
	const struct timespec every = timespec_of(kinperf_layout(family)->publish_interval);

	*budget = (struct budget){
		.selection = selection,
		.family = family,
		.signal = config->budget_signal,
		.timer_fd = -1,
	};
	if (!config->nr_budgets)
		return;
	for (size_t i = 0; i < selection->nr_events; i++)
		if (selection->events[i].budget_text)
			kinperf_set_budget(family, selection->events[i].index,
					   selection->events[i].budget);
	budget->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (budget->timer_fd < 0 ||
	    timerfd_settime(budget->timer_fd, 0, &(struct itimerspec){ every, every }, NULL))
		die("cannot set a timer for --limit: %m; check 'ulimit -n'");
}

static int is_self(const struct kinperf_member *member, void *self)
{
	return (pid_t)member->pid == *(const pid_t *)self;
}

void budget_refuse_self(const struct budget *budget)
{
	pid_t self = getpid();

	if (budget->timer_fd >= 0 && kinperf_list_members(budget->family, is_self, &self) > 0)
		die("kinperf is itself in that tree, so --limit would end it; start it from elsewhere");
}

static bool stops_processes(int signal)
{
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static enum run_verdict signal_members(struct budget *budget)
{
	struct kinperf_error error;

	timerfd_settime(budget->timer_fd, 0, &(struct itimerspec){}, NULL);
	budget->nr_signalled = kinperf_kill(budget->family, budget->signal, &error);
	if (budget->nr_signalled < 0) {
		print_error("%s", error.message);
		return RUN_LEAVE;
	}
	if (budget->signal == SIGKILL) {
		kinperf_wait(budget->family, DEATH_WAIT_MS);
		return RUN_STOP;
	}
	/* As timeout(1) does, give them time to clean up; but what is stopped would never exit. */
	return stops_processes(budget->signal) ? RUN_LEAVE : RUN_CONTINUE;
}

enum run_verdict budget_check(struct budget *budget)
{
	uint64_t expirations;
	size_t index;

	while (read(budget->timer_fd, &expirations, sizeof(expirations)) > 0)
		continue;
	if (budget->passed || !kinperf_over_budget(budget->family, &index))
		return RUN_CONTINUE;
	for (size_t i = 0; i < budget->selection->nr_events; i++)
		if (budget->selection->events[i].budget_text &&
		    budget->selection->events[i].index == index)
			budget->passed = &budget->selection->events[i];
	return signal_members(budget);
}

bool budget_finish(struct budget *budget)
{
	if (budget->timer_fd < 0)
		return false;
	budget_check(budget);
	close(budget->timer_fd);
	if (!budget->passed)
		return false;

	const char *name = sigabbrev_np(budget->signal);
	char *signal = name ? xasprintf("SIG%s", name) : xasprintf("signal %d", budget->signal);

	if (budget->nr_signalled > 0)
		print_error("the budget of --limit %s was passed; sent %s to the tree",
			    budget->passed->budget_text, signal);
	else
		print_error("the budget of --limit %s was passed; %s", budget->passed->budget_text,
			    budget->nr_signalled ? "not every member could be signalled" :
						   "the tree had already ended");
	free(signal);
	return true;
}
