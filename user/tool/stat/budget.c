// SPDX-License-Identifier: GPL-2.0
#include "budget.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "family/family.h"
#include "run/child.h"
#include "util/clock.h"
#include "util/message.h"

/* A task in an uninterruptible sleep outlives SIGKILL, and must not hold up the report for good. */
#define DEATH_WAIT_NS (10 * NSEC_PER_SEC)
#define DEATH_CHECK_MS 10

static int open_spare_fd(void)
{
	return open("/", O_PATH | O_CLOEXEC);
}

uint64_t budget_start(struct budget *budget, const struct stat_config *config,
		      const struct selection *selection, const struct run *run)
{
	*budget = (struct budget){
		.config = config,
		.selection = selection,
		.run = run,
		.spare_fd = -1,
		.kill_at = NEVER,
	};
	if (!config->nr_budgets)
		return 0;
	for (size_t i = 0; i < selection->nr_events; i++)
		if (selection->events[i].budget_text &&
		    selection->events[i].source == SOURCE_FAMILY)
			kinperf_set_budget(run->family, selection->events[i].index,
					   selection->events[i].budget);
	budget->spare_fd = open_spare_fd();
	if (budget->spare_fd < 0)
		die("--limit needs an fd to kill with: %m; raise 'ulimit -n'");
	return kinperf_layout(run->family)->publish_interval;
}

void budget_free(struct budget *budget)
{
	if (budget->spare_fd >= 0)
		close(budget->spare_fd);
}

static int is_of(const struct kinperf_member *member, void *process)
{
	return (pid_t)member->pid == *(const pid_t *)process;
}

static int is_other(const struct kinperf_member *member, void *process)
{
	return !is_of(member, process);
}

static bool has_member(const struct budget *budget, kinperf_member_fn *matches, pid_t process)
{
	return kinperf_list_members(budget->run->family, matches, &process) > 0;
}

void budget_refuse_self(const struct budget *budget)
{
	if (budget->config->nr_budgets && has_member(budget, is_of, getpid()))
		die("kinperf is itself in that tree, so --limit would end it; start it from elsewhere");
}

static const struct selected_event *find_passed(const struct budget *budget)
{
	size_t index;
	const bool over = kinperf_over_budget(budget->run->family, &index);

	for (size_t i = 0; i < budget->selection->nr_events; i++) {
		const struct selected_event *selected = &budget->selection->events[i];

		if (!selected->budget_text)
			continue;
		if (selected->source == SOURCE_FAMILY && over && selected->index == index)
			return selected;
		/* Of the tool's events, only duration_time can have a budget. */
		if (selected->source == SOURCE_TOOL &&
		    meter_elapsed(&budget->run->meter) > selected->budget)
			return selected;
	}
	return NULL;
}

/* The COMMAND's pid, if it may have left the family by gaining privilege; otherwise 0. */
static pid_t escaped_command(const struct budget *budget)
{
	const pid_t pid = budget->run->target_pid;

	if (!pid || !family_status(budget->run->family).left_tasks)
		return 0;
	return has_member(budget, is_of, pid) ? 0 : pid;
}

static int signal_members(struct budget *budget, int signal)
{
	const pid_t escaped = escaped_command(budget);
	struct kinperf_error error;

	close(budget->spare_fd);

	const int result = kinperf_kill_others(budget->run->family, signal, &error);

	budget->spare_fd = open_spare_fd();
	if (result < 0)
		print_error("%s", error.message);
	if (!escaped)
		return result;
	if (!kill(escaped, signal))
		return result < 0 ? result : result + 1;
	print_error("cannot signal '%s', which has gained privilege: %m; run kinperf as root",
		    budget->run->target->command[0]);
	return -1;
}

/* Tasks that enter a cgroup have had no signal, and cannot be told from those that have. */
static uint64_t count_entrants(const struct budget *budget)
{
	const struct kinperf_status status = family_status(budget->run->family);

	return budget->run->target->cgroup ? status.born + status.moved_in : 0;
}

/* A cgroup's family never ends, and may have the tool as a member. */
static void await_deaths(const struct budget *budget, uint64_t entrants)
{
	const uint64_t deadline = now_ns() + DEATH_WAIT_NS;

	while (!kinperf_wait(budget->run->family, DEATH_CHECK_MS) &&
	       has_member(budget, is_other, getpid()) && count_entrants(budget) == entrants &&
	       now_ns() < deadline)
		continue;
}

static enum run_verdict kill_members(struct budget *budget)
{
	const uint64_t entrants = count_entrants(budget);

	budget->nr_signalled = signal_members(budget, SIGKILL);
	if (budget->nr_signalled < 0)
		return RUN_LEAVE;
	await_deaths(budget, entrants);
	return RUN_STOP;
}

static enum run_verdict follow_up(struct budget *budget, bool last)
{
	if (budget->kill_at == NEVER)
		return RUN_CONTINUE;
	/* Tasks may yet enter an empty cgroup, but they did not pass the budget. */
	if (!has_member(budget, is_other, getpid()) && !escaped_command(budget)) {
		budget->kill_at = NEVER;
		return RUN_CONTINUE;
	}
	if (!last && now_ns() < budget->kill_at)
		return RUN_HOLD;
	budget->kill_at = NEVER;
	budget->followed_up = true;
	return kill_members(budget);
}

static bool stops_processes(int signal)
{
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

enum run_verdict budget_check(struct budget *budget, bool last)
{
	const struct stat_config *config = budget->config;

	if (budget->passed)
		return follow_up(budget, last);
	budget->passed = find_passed(budget);
	if (!budget->passed)
		return RUN_CONTINUE;
	if (config->budget_signal == SIGKILL)
		return kill_members(budget);

	budget->nr_signalled = signal_members(budget, config->budget_signal);
	if (config->kill_after_ns) {
		budget->kill_at = now_ns() + config->kill_after_ns;
		return follow_up(budget, last);
	}
	/* As timeout(1) does, give them time to clean up; but what is stopped would never exit. */
	return budget->nr_signalled < 0 || stops_processes(config->budget_signal) ? RUN_LEAVE :
										    RUN_CONTINUE;
}

bool budget_report(const struct budget *budget)
{
	if (!budget->passed)
		return false;

	char *signal = signal_name(budget->config->budget_signal);

	if (budget->nr_signalled > 0 || (budget->followed_up && !budget->nr_signalled))
		print_error("the budget of --limit %s was passed; sent %s to the tree%s",
			    budget->passed->budget_text, signal,
			    budget->followed_up ? ", and then SIGKILL to what was left" : "");
	else
		print_error("the budget of --limit %s was passed; %s", budget->passed->budget_text,
			    budget->nr_signalled ? "not every member could be signalled" :
						   "the tree had already ended");
	if (family_status(budget->run->family).left_tasks)
		print_warning(
			"tasks that had left the family, other than the command itself, got no "
			"signal and may still run; to end them too, run kinperf as root");
	free(signal);
	return true;
}
