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

pid_t child_spawn(struct kinperf_family *family, char *const argv[])
{
	struct kinperf_error error;
	bool exec_failed;

	/* If it were ignored, the status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);

	const pid_t pid = kinperf_spawn(family, argv, &exec_failed, &error);

	if (pid > 0)
		return pid;
	print_error("%s", error.message);
	if (!exec_failed)
		return -EXIT_OWN_FAILURE;
	return pid == -ENOENT ? -EXIT_NOT_FOUND : -EXIT_CANNOT_RUN;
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
	const char *name = sigabbrev_np(signal);

	return name ? xasprintf("SIG%s", name) : xasprintf("signal %d", signal);
}
