// SPDX-License-Identifier: GPL-2.0
/* kinperf run: a program as it is, with its calls of perf_event_open sent to the backend. */
#include <dlfcn.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "run/child.h"
#include "run/interrupt.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/message.h"
#include "util/options.h"
#include "explain.h"
#include "listener.h"

static const struct option_spec specs[] = {
	{ 'v', "verbose", NULL, "list each request as served or declined, with what decided it" },
	{ OPTION_LONG_ONLY, "strict", NULL,
	  "fail an inherited event that is declined, instead of passing it to perf" },
	{},
};

static const struct command_syntax syntax = {
	.usage = "[-v] [--strict] [--] PROGRAM [ARG...]",
	.summary = "Run PROGRAM with kinperf serving its inherited perf_event_open events.\n"
		   "Native perf gets the rest. The status is PROGRAM's.",
};

static void set_variable(const char *name, const char *value)
{
	if (setenv(name, value, 1))
		out_of_memory();
}

static void take_option(const struct given_option *option, void *context)
{
	struct listener *listener = context;

	if (option->key == 'v')
		listener->prints = true;
	else
		set_variable(PRELOAD_STRICT_VARIABLE, "1");
}

/* One that belongs with this very tool comes before the system's. The caller frees the path. */
static char *find_preload_library(void)
{
	static const char *const places[] = { "$ORIGIN/../lib/" PRELOAD_LIBRARY,
					      "$ORIGIN/" PRELOAD_LIBRARY, PRELOAD_LIBRARY };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		void *library = dlopen(places[i], RTLD_NOW | RTLD_LOCAL);
		struct link_map *map;
		char *path = NULL;

		if (!library)
			continue;
		if (!dlinfo(library, RTLD_DI_LINKMAP, &map))
			path = realpath(map->l_name, NULL);
		dlclose(library);
		if (path)
			return path;
	}
	die("cannot find " PRELOAD_LIBRARY
	    "; install it with the tool, or name its folder in LD_LIBRARY_PATH");
}

/* It goes last, since a sanitizer's library insists on being first. */
static void preload_library(void)
{
	const char *others = getenv("LD_PRELOAD") ?: "";
	char *path = find_preload_library();
	char *list = xasprintf("%s%s%s", others, *others ? ":" : "", path);

	if (strpbrk(path, " :"))
		die("LD_PRELOAD cannot name '%s', which has a space or a colon; move or install kinperf elsewhere",
		    path);
	set_variable("LD_PRELOAD", list);
	free(list);
	free(path);
}

/* Besides the interrupts, these are passed on: perf record switches its output at SIGUSR2. */
static int open_user_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGUSR2);
	return interrupt_watch(&signals);
}

static void pass_signals_on(int fd, pid_t program)
{
	struct signalfd_siginfo info;

	while (read(fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGUSR1 || info.ssi_signo == SIGUSR2)
			kill(program, (int)info.ssi_signo);
		else if (info.ssi_signo != SIGCHLD && info.ssi_signo != SIGWINCH)
			interrupt_take(&info, program);
	}
}

/* Returns the status to exit with. */
static int run_program(char *const argv[], struct listener *listener)
{
	struct pollfd sources[] = {
		{ .fd = interrupt_open_signals(), .events = POLLIN },
		{ .fd = open_user_signals(), .events = POLLIN },
		{ .fd = listener->fd, .events = POLLIN },
	};
	const pid_t program = child_spawn(NULL, argv);
	int wait_status = 0;

	if (program < 0)
		return -program;
	do {
		poll(sources, ARRAY_SIZE(sources), -1);
		pass_signals_on(sources[0].fd, program);
		pass_signals_on(sources[1].fd, program);
		listener_take(listener);
	} while (!waitpid(program, &wait_status, WNOHANG));
	listener_close(listener);
	/* The shell would have said so. */
	if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) != SIGINT &&
	    WTERMSIG(wait_status) != SIGPIPE) {
		char *cause = child_describe_signal(wait_status);

		print_note("'%s' was ended by %s", argv[0], cause);
		free(cause);
	}
	explain_if_nothing_served(listener, argv[0]);
	return child_exit_code(wait_status);
}

int run_main(int argc, char **argv)
{
	struct listener listener = {};
	const struct option_group options = { specs, take_option, &listener };
	char *const *words = parse_options(argc, argv, &syntax, &options, 1);

	if (!words[0])
		die("run needs a program; write it last, as in 'kinperf run perf stat make'");
	preload_library();
	listener_open(&listener);
	return run_program(words, &listener);
}
