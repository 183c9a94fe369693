// SPDX-License-Identifier: GPL-2.0
/*
 * born_inside CGROUP PAGES: create a child straight into the cgroup. At the end of stdin it makes
 * PAGES faults in in_newborn(), with the mappings that it inherited.
 */
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "pages.h"

__attribute__((flatten, noinline)) void in_newborn(size_t pages)
{
	touch_pages(pages);
}

int main(int argc, char **argv)
{
	struct clone_args arguments = { .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD };
	long pid;

	if (argc != 3)
		errx(2, "usage: born_inside CGROUP PAGES");
	arguments.cgroup = open(argv[1], O_RDONLY | O_DIRECTORY);
	pid = syscall(SYS_clone3, &arguments, sizeof(arguments));
	if (pid < 0)
		err(1, "clone3");
	if (pid)
		return wait(NULL) < 0;
	while (getchar() != EOF)
		;
	in_newborn(strtoul(argv[2], NULL, 10));
	return 0;
}
