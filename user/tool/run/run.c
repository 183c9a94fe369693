// SPDX-License-Identifier: GPL-2.0
#include "run.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/message.h"
#include "attach.h"
#include "child.h"

#define NEVER UINT64_MAX
/* How long a COMMAND gets to obey SIGTERM before the report goes ahead without it. */
#define GRACE_NS (5 * NSEC_PER_SEC)

enum source {
	SOURCE_SIGNALS,
	SOURCE_FAMILY,
	SOURCE_CGROUP,
	SOURCE_CONTROL,
	SOURCE_INPUT,
	NR_SOURCES
};

struct loop {
	struct run *run;
	int signal_fd;
	int exit_code;
	bool family_ended;
	bool leaving;
	uint64_t enable_at, tick_at, timeout_at, give_up_at;
};

static int open_signals(const struct run_hooks *hooks)
{
	struct sigaction hangup;
	sigset_t signals;

	/* If it were ignored, the COMMAND's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	if (hooks->resized)
		sigaddset(&signals, SIGWINCH);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);

	if (fd < 0)
		die("cannot watch for signals: %m; check 'ulimit -n'");
	return fd;
}

static void set_enabled(struct loop *loop, bool enabled)
{
	struct run *run = loop->run;
	const uint64_t before = now_ns();
	const int result = enabled ? kinperf_enable(run->family) : kinperf_disable(run->family);

	if (result < 0)
		die("cannot %s the family: %s; see 'dmesg' for the cause",
		    enabled ? "enable" : "disable", strerror(-result));
	if (enabled) {
		run->enabled_since_ns = run->enabled_since_ns ?: before;
	} else {
		run->enabled_ns = run_elapsed(run);
		run->enabled_since_ns = 0;
	}
	loop->enable_at = NEVER;
}

static void stop(struct loop *loop)
{
	struct run *run = loop->run;

	if (run->stopped)
		return;
	run->stopped = true;
	set_enabled(loop, false);
	loop->tick_at = loop->timeout_at = NEVER;
	if (run->command_pid) {
		kill(run->command_pid, SIGTERM);
		loop->give_up_at = now_ns() + GRACE_NS;
	}
}

static void call_hook(struct loop *loop, run_hook_fn *hook)
{
	const enum run_verdict verdict = hook ? hook(loop->run) : RUN_CONTINUE;

	if (verdict == RUN_STOP)
		stop(loop);
	else if (verdict == RUN_LEAVE)
		loop->leaving = loop->run->stopped = true;
}

static bool start_command(struct loop *loop)
{
	struct run *run = loop->run;
	char *const *argv = run->target->command;
	struct kinperf_error error;
	bool exec_failed = true;
	const pid_t pid = target_is_running(run->target) ?
				  child_spawn(argv) :
				  kinperf_spawn(run->family, argv, &exec_failed, &error);

	if (pid < 0 && !exec_failed)
		die("%s", error.message);
	if (pid < 0)
		loop->exit_code = child_report_exec_failure(argv[0], -pid);
	else
		run->command_pid = pid;
	return pid > 0;
}

static uint64_t after(uint64_t start, uint64_t period)
{
	return period ? start + period : NEVER;
}

static bool begin(struct loop *loop)
{
	struct run *run = loop->run;
	const struct target *target = run->target;
	const bool at_once = !target->start_disabled && !target->delay_ns;

	if (target_is_running(target))
		attach_target(run);
	run->start_ns = now_ns();
	loop->enable_at = after(run->start_ns, target->delay_ns);
	/* As in perf, intervals and the timeout begin after the delay. */
	loop->tick_at = after(run->start_ns + target->delay_ns, run->tick_ns);
	loop->timeout_at = after(run->start_ns + target->delay_ns, target->timeout_ns);
	loop->give_up_at = NEVER;

	if (at_once && target_is_running(target))
		set_enabled(loop, true);
	else if (at_once)
		run->enabled_since_ns = run->start_ns;
	if (target_is_running(target))
		call_hook(loop, run->hooks->attached);
	if (target->command && !run->stopped && !start_command(loop))
		return false;
	call_hook(loop, run->hooks->started);
	return true;
}

static void reap_command(struct loop *loop)
{
	struct run *run = loop->run;
	int status;

	if (!run->command_pid || wait4(run->command_pid, &status, WNOHANG, &run->usage) <= 0)
		return;
	run->command_pid = 0;
	run->has_usage = !target_is_running(run->target);
	loop->exit_code = run->stopped ? 0 : child_exit_code(status);
}

static void interrupt(struct run *run, const struct signalfd_siginfo *info)
{
	const int number = (int)info->ssi_signo;
	const bool from_keyboard = info->ssi_code == SI_KERNEL && number != SIGHUP;

	run->interrupt = number;
	/* The terminal signals the whole process group itself. */
	if (run->command_pid && !(from_keyboard && getpgid(run->command_pid) == getpgrp()))
		kill(run->command_pid, number);
}

static void handle_signals(struct loop *loop)
{
	struct signalfd_siginfo info;

	while (read(loop->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			reap_command(loop);
		else if (info.ssi_signo == SIGWINCH)
			call_hook(loop, loop->run->hooks->resized);
		else
			interrupt(loop->run, &info);
	}
}

static void handle_family(struct loop *loop, short events)
{
	const struct run *run = loop->run;

	if (events & POLLERR) {
		kinperf_ack(run->family);
		call_hook(loop, run->hooks->failure);
	}
	if (events & (POLLIN | POLLHUP))
		call_hook(loop, run->hooks->records);
	if (events & POLLHUP)
		loop->family_ended = true;
}

static void handle_control(struct loop *loop)
{
	struct control *control = loop->run->target->control;
	const enum control_command command = control_next(control);

	if (command == CONTROL_STOP)
		stop(loop);
	else if ((command == CONTROL_ENABLE || command == CONTROL_DISABLE) && !loop->run->stopped)
		set_enabled(loop, command == CONTROL_ENABLE);
	if (command != CONTROL_NONE)
		control_ack(control);
}

static void handle_deadlines(struct loop *loop)
{
	struct run *run = loop->run;
	const uint64_t now = now_ns();

	if (now >= loop->enable_at)
		set_enabled(loop, true);
	if (now >= loop->tick_at) {
		call_hook(loop, run->hooks->tick);
		if (run->stopped || !run->tick_ns)
			loop->tick_at = NEVER;
		else
			loop->tick_at += ((now - loop->tick_at) / run->tick_ns + 1) * run->tick_ns;
	}
	if (now >= loop->timeout_at)
		stop(loop);
	if (now >= loop->give_up_at) {
		print_warning("'%s' has not obeyed SIGTERM and runs on; end it with 'kill -9 %d'",
			      run->target->command[0], run->command_pid);
		loop->leaving = true;
	}
}

static bool is_over(const struct loop *loop)
{
	const struct run *run = loop->run;

	if (loop->leaving)
		return true;
	if (run->command_pid)
		return false;
	if (run->stopped || run->interrupt || loop->family_ended || attach_has_emptied(run))
		return true;
	return run->target->command && !run->target->wait_all;
}

static void wait_for_sources(const struct loop *loop, struct pollfd sources[NR_SOURCES])
{
	const struct run *run = loop->run;
	const struct control *control = run->target->control;
	const uint64_t timers = MIN(loop->enable_at, loop->tick_at);
	const uint64_t deadline = MIN(timers, MIN(loop->timeout_at, loop->give_up_at));
	const uint64_t now = now_ns();
	const struct timespec timeout = timespec_of(deadline > now ? deadline - now : 0);

	sources[SOURCE_SIGNALS].fd = loop->signal_fd;
	sources[SOURCE_FAMILY].fd = loop->family_ended ? -1 : kinperf_fd(run->family);
	sources[SOURCE_CGROUP].fd = run->stopped ? -1 : attach_fd(run);
	sources[SOURCE_CONTROL].fd = control ? control_fd(control) : -1;
	sources[SOURCE_INPUT].fd = run->hooks->input ? run->input_fd : -1;
	for (size_t i = 0; i < NR_SOURCES; i++)
		sources[i].events = i != SOURCE_FAMILY || run->hooks->records ? POLLIN : 0;
	if (ppoll(sources, NR_SOURCES, deadline == NEVER ? NULL : &timeout, NULL) < 0 &&
	    errno != EINTR)
		die("cannot wait for the family: %m; check 'ulimit -n' and free memory");
}

static void step(struct loop *loop)
{
	struct pollfd sources[NR_SOURCES] = {};

	wait_for_sources(loop, sources);
	if (sources[SOURCE_CGROUP].revents && attach_update(loop->run))
		call_hook(loop, loop->run->hooks->attached);
	if (sources[SOURCE_CONTROL].revents)
		handle_control(loop);
	if (sources[SOURCE_SIGNALS].revents)
		handle_signals(loop);
	handle_family(loop, sources[SOURCE_FAMILY].revents);
	if (sources[SOURCE_INPUT].revents)
		call_hook(loop, loop->run->hooks->input);
	if (!is_over(loop))
		handle_deadlines(loop);
}

int run_target(struct run *run)
{
	struct loop loop = { .run = run, .signal_fd = open_signals(run->hooks) };

	run->began = begin(&loop);
	while (run->began && !is_over(&loop))
		step(&loop);
	set_enabled(&loop, false);
	run->end_ns = now_ns();
	attach_finish(run);
	if (run->began && run->hooks->records)
		run->hooks->records(run);
	close(loop.signal_fd);
	return loop.exit_code;
}
