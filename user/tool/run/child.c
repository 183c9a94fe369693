// SPDX-License-Identifier: GPL-2.0
#include "child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/message.h"

pid_t child_spawn(char *const argv[])
{
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid;

	/* If it were ignored, the status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

	int error = posix_spawnp(&pid, argv[0], NULL, &attributes, argv, environ);

	posix_spawnattr_destroy(&attributes);
	return error ? -error : pid;
}

int child_report_exec_failure(const char *program, int error)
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

int child_exit_code(int wait_status)
{
	return WIFSIGNALED(wait_status) ? EXIT_SIGNAL_BASE + WTERMSIG(wait_status) :
					  WEXITSTATUS(wait_status);
}
