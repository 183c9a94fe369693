// SPDX-License-Identifier: GPL-2.0
#include "course.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "util/clock.h"
#include "util/message.h"
#include "attach.h"
#include "child.h"
#include "interrupt.h"

/* How long a COMMAND gets to obey SIGTERM before the report goes ahead without it. */
#define GRACE_NS (5 * NSEC_PER_SEC)

enum source {
	SOURCE_FAMILY,
	SOURCE_CGROUP,
	SOURCE_CONTROL,
};

static void set_enabled(struct course *course, bool enabled)
{
	struct run *run = course->run;

	if (!enabled && run->meter.since_ns && run->hooks->disabling)
		run->hooks->disabling(run);
	meter_switch(&run->meter, run->family, enabled);
	course->enable_at = NEVER;
}

void course_begin(struct course *course, struct run *run)
{
	const struct target *target = run->target;

	run->start_ns = now_ns();
	run->was_paused = target->start_disabled || target->delay_ns;
	*course = (struct course){
		.run = run,
		.enable_at = deadline_after(run->start_ns, target->delay_ns),
		.guard_at = NEVER,
		/* As in perf, the timeout begins after the delay. */
		.timeout_at = deadline_after(run->start_ns + target->delay_ns, target->timeout_ns),
		.give_up_at = NEVER,
	};
	if (run->was_paused)
		return;
	/* A COMMAND's exec enables its family. */
	if (target_is_running(target))
		set_enabled(course, true);
	meter_start(&run->meter, run->start_ns);
}

void course_launch(struct course *course)
{
	struct run *run = course->run;
	const struct target *target = run->target;
	pid_t pid = 0;

	if (target->command && interrupt_last())
		pid = -interrupt_exit_code(interrupt_last());
	else if (target->command && !run->stopped)
		pid = child_spawn(target_is_running(target) ? NULL : run->family, target->command);
	run->began = pid >= 0;
	if (run->began) {
		course->command_pid = pid;
		run->target_pid = target_is_running(target) ? 0 : pid;
		course->guard_at = deadline_after(run->start_ns, run->guard_ns);
	} else {
		run->exit_code = -pid;
		course->leaving = true;
	}
	course->launched = true;
}

void course_obey(struct course *course, enum run_verdict verdict)
{
	struct run *run = course->run;

	if (verdict == RUN_LEAVE)
		course->leaving = true;
	if ((verdict != RUN_STOP && verdict != RUN_LEAVE) || run->stopped)
		return;
	run->stopped = true;
	set_enabled(course, false);
	course->timeout_at = NEVER;
	if (course->command_pid && verdict == RUN_STOP) {
		kill(course->command_pid, SIGTERM);
		course->give_up_at = now_ns() + GRACE_NS;
	}
}

static void call_guard(struct course *course, bool last)
{
	struct run *run = course->run;
	enum run_verdict verdict;

	if (!run->guard_ns)
		return;
	verdict = run->hooks->guard(run, last);
	course->held = verdict == RUN_HOLD;
	course->guard_at = deadline_after(now_ns(), run->guard_ns);
	course_obey(course, verdict);
}

void course_reap(struct course *course)
{
	struct run *run = course->run;

	if (!course->command_pid ||
	    wait4(course->command_pid, &run->wait_status, WNOHANG, &run->usage) <= 0)
		return;
	course->command_pid = 0;
	course->has_reaped = true;
	run->target_pid = 0;
	course->give_up_at = NEVER;
	run->has_status = true;
	run->has_usage = !target_is_running(run->target);
	run->exit_code = run->stopped ? 0 : child_exit_code(run->wait_status);
}

static void handle_control(struct course *course)
{
	struct run *run = course->run;
	const enum control_command command = control_next(run->target->control);

	if (command == CONTROL_STOP) {
		course_obey(course, RUN_STOP);
	} else if ((command == CONTROL_ENABLE || command == CONTROL_DISABLE) && !run->stopped) {
		set_enabled(course, command == CONTROL_ENABLE);
		run->was_paused |= command == CONTROL_DISABLE;
	}
	if (command != CONTROL_NONE)
		control_ack(run->target->control);
}

static void handle_deadlines(struct course *course)
{
	const uint64_t now = now_ns();

	if (now >= course->enable_at)
		set_enabled(course, true);
	if (now >= course->guard_at)
		call_guard(course, false);
	if (now >= course->timeout_at)
		course_obey(course, RUN_STOP);
	if (now >= course->give_up_at) {
		print_warning("'%s' has not obeyed SIGTERM and runs on; end it with 'kill -9 %d'",
			      course->run->target->command[0], course->command_pid);
		course->give_up_at = NEVER;
		course->leaving = true;
	}
}

static bool is_over(const struct course *course)
{
	const struct run *run = course->run;

	if (!course->launched || (course->command_pid && !course->leaving))
		return false;
	if (interrupt_last())
		return true;
	if (course->held)
		return false;
	if (course->leaving || run->stopped || course->family_ended || attach_has_emptied(run))
		return true;
	return run->target->command && !run->target->wait_all;
}

/* Returns false if the guard holds the run. */
static bool finish(struct course *course)
{
	struct run *run = course->run;

	set_enabled(course, false);

	const uint64_t end = now_ns();

	/* The totals are exact only now. */
	if (run->began)
		call_guard(course, interrupt_last());
	if (course->held)
		return false;
	run->interrupt = interrupt_last();
	run->end_ns = end;
	*course = (struct course){};
	return true;
}

uint64_t course_sources(const struct course *course, struct pollfd sources[COURSE_NR_SOURCES])
{
	const struct run *run = course->run;

	for (size_t i = 0; i < COURSE_NR_SOURCES; i++)
		sources[i] = (struct pollfd){ .fd = -1, .events = i == SOURCE_FAMILY ? 0 : POLLIN };
	if (!run)
		return NEVER;
	/* Each of its wake-ups comes here too, and its end matters only once there is no COMMAND. */
	if (course->launched && !course->command_pid && !course->family_ended)
		sources[SOURCE_FAMILY].fd = kinperf_fd(run->family);
	if (!run->stopped)
		sources[SOURCE_CGROUP].fd = attach_fd(run);
	if (run->target->control)
		sources[SOURCE_CONTROL].fd = control_fd(run->target->control);
	return MIN(MIN(course->enable_at, course->guard_at),
		   MIN(course->timeout_at, course->give_up_at));
}

unsigned int course_step(struct course *course, const struct pollfd sources[COURSE_NR_SOURCES])
{
	unsigned int news = 0;

	if (!course->run)
		return 0;
	/* The kernel is late to tell of tasks that the COMMAND has just put in a cgroup. */
	if ((sources[SOURCE_CGROUP].revents || course->has_reaped) && attach_update(course->run))
		news |= NEWS_ATTACHED;
	course->has_reaped = false;
	if (sources[SOURCE_CONTROL].revents)
		handle_control(course);
	if (sources[SOURCE_FAMILY].revents & POLLERR) {
		kinperf_ack(course->run->family);
		news |= NEWS_FAILURE;
	}
	if (sources[SOURCE_FAMILY].revents & POLLHUP)
		course->family_ended = true;
	if (!is_over(course))
		handle_deadlines(course);
	if (is_over(course) && finish(course))
		news |= NEWS_OVER;
	return news;
}
