// SPDX-License-Identifier: GPL-2.0
#include "child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "util/alloc.h"
#include "util/message.h"
#include "interrupt.h"
#include "util/signal_names.h"

/* Returns the status to exit with. The library's message would hide the name's control characters. */
static int report_exec_failure(const char *program, int error)
{
	if (error == ENOENT) {
		print_error("cannot run '%s': %s; check its spelling and PATH", program,
			    strchr(program, '/') ? strerror(error) : "command not found");
		return EXIT_NOT_FOUND;
	}
	print_error("cannot run '%s': %s; check that it is a program that you may execute", program,
		    strerror(error));
	return EXIT_CANNOT_RUN;
}

pid_t child_spawn(struct kinperf_family *family, char *const argv[])
{
	struct kinperf_error error;
	bool exec_failed;

	/* If it were ignored, the status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);

	const pid_t pid = kinperf_spawn(family, argv, &exec_failed, &error);

	if (pid > 0)
		return pid;
	if (exec_failed)
		return -report_exec_failure(argv[0], -pid);
	print_error("%s", error.message);
	return -EXIT_OWN_FAILURE;
}

int child_exit_code(int wait_status)
{
	return WIFSIGNALED(wait_status) ? interrupt_exit_code(WTERMSIG(wait_status)) :
					  WEXITSTATUS(wait_status);
}

char *child_describe_signal(int wait_status)
{
	char *name = signal_name(WTERMSIG(wait_status));
	char *text = xasprintf("%s (%s%s)", name, strsignal(WTERMSIG(wait_status)),
			       WCOREDUMP(wait_status) ? ", core dumped" : "");

	free(name);
	return text;
}

char *signal_name(int signal)
{
	const char *name = signal_abbreviation(signal);

	return name ? xasprintf("SIG%s", name) : xasprintf("signal %d", signal);
}
