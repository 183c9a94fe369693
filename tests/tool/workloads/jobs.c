// SPDX-License-Identifier: GPL-2.0
/*
 * jobs CGROUP COUNT FAULTS MICROSECONDS: from outside the cgroup, runs that many jobs in it, one at
 * a time. Every other one is born there, and the rest are moved there after they have made the same
 * events outside. Inside, each takes FAULTS page faults, calls getppid() as often, and then works
 * until it has used MICROSECONDS of CPU time there.
 */
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "pages.h"

static long faults, microseconds;

static void make_events(void)
{
	touch_pages(faults);
	for (long i = 0; i < faults; i++)
		getppid();
}

static _Noreturn void do_job(void)
{
	const clock_t end = clock() + microseconds;

	make_events();
	while (clock() < end)
		for (int i = 0; i < 10000; i++)
			__asm__ volatile("");
	_exit(0);
}

static void bear_inside(int cgroup)
{
	const struct clone_args arguments = {
		.flags = CLONE_INTO_CGROUP,
		.exit_signal = SIGCHLD,
		.cgroup = cgroup,
	};
	const long pid = syscall(SYS_clone3, &arguments, sizeof(arguments));

	if (pid < 0)
		err(1, "clone3");
	if (!pid)
		do_job();
}

/* A job that moves itself is running at that moment, and one that is moved is stopped. */
static void move_inside(int procs, int moves_itself)
{
	const pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		make_events();
		if (moves_itself ? write(procs, "0", 1) != 1 : raise(SIGSTOP))
			err(1, "cannot enter the cgroup");
		do_job();
	}
	if (!moves_itself && (waitpid(pid, NULL, WUNTRACED) < 0 || dprintf(procs, "%d", pid) < 0 ||
			      kill(pid, SIGCONT)))
		err(1, "cannot move a job");
}

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "usage: jobs CGROUP COUNT FAULTS MICROSECONDS");

	const int cgroup = open(argv[1], O_RDONLY | O_DIRECTORY);
	const int procs = openat(cgroup, "cgroup.procs", O_WRONLY);
	const long count = strtol(argv[2], NULL, 10);
	int status;

	if (procs < 0)
		err(1, "%s", argv[1]);
	faults = strtol(argv[3], NULL, 10);
	microseconds = strtol(argv[4], NULL, 10);
	for (long i = 0; i < count; i++) {
		if (i % 2)
			bear_inside(cgroup);
		else
			move_inside(procs, i % 4);
		if (wait(&status) < 0 || status)
			errx(1, "a job failed");
	}
	return 0;
}
