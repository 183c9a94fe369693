// SPDX-License-Identifier: GPL-2.0
#include "shell.h"

#include <sys/wait.h>

#include "run/child.h"
#include "run/supervisor.h"
#include "util/message.h"

int run_shell(const char *flag, const char *command)
{
	char *const argv[] = { "/bin/sh", "-c", (char *)command, NULL };
	int status;

	if (!command)
		return 0;
	if (!supervisor_run_aside(argv, &status)) {
		print_error("%s could not be run; check that /bin/sh works", flag);
		return EXIT_OWN_FAILURE;
	}
	if (!status)
		return 0;
	if (WIFSIGNALED(status) && WTERMSIG(status) == supervisor_interrupt())
		return child_exit_code(status);
	print_error("%s '%s' ended with status %d; fix it, or add '|| true'", flag, command,
		    child_exit_code(status));
	return EXIT_OWN_FAILURE;
}
