// SPDX-License-Identifier: GPL-2.0
/* Runs its arguments, and prints the program's name, page faults and CPU microseconds by rusage. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const pid_t child = fork();
	struct rusage usage;
	struct timeval time;
	int status;

	if (!child) {
		execvp(argv[1], argv + 1);
		err(1, "%s", argv[1]);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0)
		err(1, "cannot run %s", argv[1]);
	timeradd(&usage.ru_utime, &usage.ru_stime, &time);
	printf("%s %ld %ld\n", basename(argv[1]), usage.ru_minflt + usage.ru_majflt,
	       time.tv_sec * 1000000 + time.tv_usec);
	return status != 0;
}
