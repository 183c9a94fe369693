// SPDX-License-Identifier: GPL-2.0
/*
 * lives NAME: one after the other, tasks that each end in their own way. For each child it prints
 * the name, the pid, the nanoseconds from before fork() to after wait(), and getrusage's faults.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "pages.h"

static const char *given_name;

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void toucher(void)
{
	touch_pages(1000);
	_exit(3);
}

static void sleeper(void)
{
	usleep(100000);
}

static void victim(void)
{
	raise(SIGKILL);
}

static void execer(void)
{
	execlp("false", "false", NULL);
}

static void named(void)
{
	prctl(PR_SET_NAME, given_name);
	touch_pages(10);
}

static void live(const char *name, void (*life)(void))
{
	const long long start = now_ns();
	const pid_t pid = fork();
	struct rusage usage;

	if (pid == 0) {
		prctl(PR_SET_NAME, name);
		life();
		_exit(0);
	}
	if (pid < 0 || wait4(pid, NULL, 0, &usage) != pid)
		err(1, "%s", name);
	printf("%s %d %lld %ld\n", name, pid, now_ns() - start, usage.ru_minflt + usage.ru_majflt);
}

static void *thread_main(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	touch_pages(500);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 2)
		errx(2, "usage: lives NAME");
	given_name = argv[1];
	if (pthread_create(&thread, NULL, thread_main, NULL))
		errx(1, "pthread_create");
	pthread_join(thread, NULL);
	live("toucher", toucher);
	live("sleeper", sleeper);
	live("victim", victim);
	live("execer", execer);
	live("named", named);
	return 7;
}
