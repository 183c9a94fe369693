// SPDX-License-Identifier: GPL-2.0
/* Rows: a member creates a task that does nothing, and waits for its end. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "measure.h"

#define FIRST_PID 16384

static void *do_nothing(void *result)
{
	return result;
}

void create_threads(long count, void *unused)
{
	pthread_t thread;

	while (count--) {
		errno = pthread_create(&thread, NULL, do_nothing, unused);
		if (errno)
			err(1, "pthread_create");
		pthread_join(thread, NULL);
	}
}

static void create_processes(long count, void *unused __attribute__((unused)))
{
	while (count--) {
		pid_t pid = MUST(fork());

		if (!pid)
			_exit(0);
		reap(pid);
	}
}

/*
 * The kernel allocates a node of its table for a pid that has no living neighbour, which costs as much
 * as half of what is measured here. So every run starts where no pid has one.
 */
static void choose_pids(void)
{
	int fd;

	/* On a real machine that would make other programs reuse pids. */
	if (!getenv("KINPERF_LANE") || !*getenv("KINPERF_LANE"))
		return;
	fd = MUST(open("/proc/sys/kernel/ns_last_pid", O_WRONLY));
	MUST(dprintf(fd, "%d", FIRST_PID - 1));
	close(fd);
}

static double time_births(const struct peer *peer, operations_fn *create,
			  double (*time)(operations_fn *run, void *context))
{
	struct expected switches = { "context-switches", settings.operations };
	struct observer observer = observe_caller(peer, switches);
	double figure;

	choose_pids();
	figure = time(create, NULL);
	observer_finish(observer);
	return figure;
}

double row_thread(const struct peer *peer)
{
	return time_births(peer, create_threads, time_each_with_deferred);
}

/* Without what the kernel defers, which cannot be told from the noise of many idle CPUs. */
double row_thread_undeferred(const struct peer *peer)
{
	return time_births(peer, create_threads, time_each);
}

double row_process(const struct peer *peer)
{
	return time_births(peer, create_processes, time_each_with_deferred);
}
