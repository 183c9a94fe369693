// SPDX-License-Identifier: GPL-2.0
#include "pending.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct pending pending_start(uid_t user, long (*call)(void *argument), void *argument)
{
	struct pending pending = { .outcome = shared_memory(sizeof(*pending.outcome)) };

	pending.pid = fork_tied();
	if (!pending.pid) {
		if (user != ROOT_USER)
			become_user(user);
		store(pending.outcome->has_begun, true);
		pending.outcome->result = call(argument);
		store(pending.outcome->has_returned, true);
		_exit(0);
	}
	must(eventually(load(pending.outcome->has_begun)));
	pending.deadline = now() + HOLDUP_PATIENCE;
	return pending;
}

static bool is_overdue(const struct pending *pending)
{
	return now() > pending->deadline;
}

bool pending_has_returned(const struct pending *pending)
{
	return load(pending->outcome->has_returned);
}

bool pending_returns(const struct pending *pending)
{
	while (!pending_has_returned(pending) && !is_overdue(pending))
		sleep_ms(2);
	return pending_has_returned(pending);
}

static bool is_asleep_in(pid_t pid, long system_call)
{
	char text[256], *end;

	return read_text(text, sizeof(text), "/proc/%d/syscall", pid) > 0 &&
	       strtol(text, &end, 10) == system_call && end != text;
}

bool pending_sleeps_in(const struct pending *pending, long system_call)
{
	while (!pending_has_returned(pending) && !is_overdue(pending)) {
		if (is_asleep_in(pending->pid, system_call))
			return true;
		sleep_ms(2);
	}
	return false;
}

bool pending_can_be_killed(const struct pending *pending)
{
	int status = 0;

	must(!kill(pending->pid, SIGKILL));
	while (!waitpid(pending->pid, &status, WNOHANG) && !is_overdue(pending))
		sleep_ms(2);
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

long pending_finish(const struct pending *pending)
{
	reap(pending->pid);
	return pending->outcome->result;
}
