// SPDX-License-Identifier: GPL-2.0
/* Work to run under perf and kinperf themselves. What times itself prints its nanoseconds. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "measure.h"

#define THREAD_ROUNDS 4
#define SWITCH_ROUNDS 4

long parse_count(const char *text)
{
	char *end;
	long count;

	errno = 0;
	count = strtol(text, &end, 10);
	if (errno || *end || count < 1)
		errx(2, "'%s' is not a count; give a positive whole number", text);
	return count;
}

/* A tool takes up to a second to read and write what it has recorded, hence the long timing. */
static void time_threads(long count)
{
	settings.operations = count;
	pin_to_one_cpu();
	set_policy(SCHED_FIFO);
	sleep(1);
	/* The first round fills the kernel's caches, and the tool's. */
	time_each_from_rest(create_threads, NULL);
	for (int round = 0; round < THREAD_ROUNDS; round++)
		printf("%.2f\n", time_each_from_rest(create_threads, NULL));
}

static void time_switch_rounds(long count)
{
	settings.operations = count;
	pin_to_one_cpu();
	set_policy(SCHED_FIFO);
	for (int round = 0; round < SWITCH_ROUNDS; round++) {
		/* A tool around this finishes starting, or writing the last round. */
		sleep(1);
		printf("%.2f\n", time_ping_pong());
	}
}

static void churn(long count)
{
	create_threads(count, NULL);
}

static void time_one_spin(long instructions)
{
	uint64_t start;

	pin_to_one_cpu();
	sleep(1);
	start = now();
	spin_in_calls(instructions);
	printf("%llu\n", (unsigned long long)(now() - start));
}

static void work_briefly(int signal __attribute__((unused)))
{
	spin(100000);
}

/* Says when @count threads exist, and keeps them until its input ends. SIGUSR1 makes one run. */
static void park_until_eof(long count)
{
	struct sigaction action = { .sa_handler = work_briefly, .sa_flags = SA_RESTART };
	char byte;

	MUST(sigaction(SIGUSR1, &action, NULL));
	park_threads(count - 1);
	MUST(write(STDOUT_FILENO, "ready\n", 6));
	MUST(read(STDIN_FILENO, &byte, 1));
}

/* Likewise with @count children, each called "sleeper". */
static void keep_sleepers(long count)
{
	MUST(prctl(PR_SET_NAME, "sleeper"));
	park_processes(count);
	MUST(prctl(PR_SET_NAME, "measure"));
	park_until_eof(1);
}

/* The pause lets a tool around this finish starting. */
static void time_command(const char *root, char **argv)
{
	uint64_t start;
	pid_t pid;

	if (chroot(root) || chdir("/"))
		err(1, "cannot enter %s", root);
	sleep(1);
	start = now();
	pid = MUST(fork());
	if (!pid) {
		MUST(dup2(STDERR_FILENO, STDOUT_FILENO));
		execvp(argv[0], argv);
		err(127, "cannot run %s", argv[0]);
	}
	reap(pid);
	printf("%llu\n", (unsigned long long)(now() - start));
}

bool run_workload(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} workloads[] = {
		{ "threads", time_threads },	     { "churn", churn },
		{ "spin", time_one_spin },	     { "park", park_until_eof },
		{ "serve", serve_requests },	     { "sleepers", keep_sleepers },
		{ "ping-pong", time_switch_rounds },
	};

	if (argc > 2 && !strcmp(argv[0], "elapsed")) {
		time_command(argv[1], argv + 2);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		if (argc == 2 && !strcmp(argv[0], workloads[i].name)) {
			workloads[i].run(parse_count(argv[1]));
			return true;
		}
	}
	return false;
}
