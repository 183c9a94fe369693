// SPDX-License-Identifier: GPL-2.0
/* Rows: kernel memory, from the whole system's accounts, so that no allocator can hide any. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "measure.h"

static void write_one(const char *path)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, "1", 1) < 0)
		err(1, "run as root: cannot write %s", path);
	close(fd);
}

/* Objects in a CPU's own slabs count as used until they are handed back. */
static void flush_slabs(void)
{
	static glob_t caches;

	if (!caches.gl_pathc && glob("/sys/kernel/slab/*/shrink", 0, NULL, &caches))
		errx(1, "no /sys/kernel/slab; use a kernel with SLUB");
	for (size_t i = 0; i < caches.gl_pathc; i++)
		write_one(caches.gl_pathv[i]);
}

/* Over the lines of @path that match @format: the sum of its number, or of the product of two. */
static long sum_lines(const char *path, const char *format)
{
	FILE *file = fopen(path, "r");
	char line[256];
	long sum = 0;

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file)) {
		long number, factor = 1;

		if (sscanf(line, format, &number, &factor) > 0)
			sum += number * factor;
	}
	fclose(file);
	return sum;
}

/* Slabs count by the object and the rest by the page. Only differences mean anything. */
static double bytes_in_use(void)
{
	long objects, other_pages;

	sleep(1);
	flush_slabs();
	write_one("/proc/sys/vm/stat_refresh");
	objects = sum_lines("/proc/slabinfo", "%*s %ld %*d %ld");
	other_pages = -sum_lines("/proc/vmstat", "nr_free_pages %ld") -
		      sum_lines("/proc/zoneinfo", " count: %ld") -
		      sum_lines("/proc/vmstat", "nr_slab_%*s %ld") -
		      sum_lines("/proc/vmstat", "nr_file_pages %ld") -
		      sum_lines("/proc/vmstat", "nr_anon_pages %ld");
	return (double)(objects + other_pages * getpagesize());
}

/* What each of settings.members births adds. */
double row_memory_member(const struct peer *peer)
{
	struct expected switches = { PERF_COUNT_SW_CONTEXT_SWITCHES, settings.members };
	struct observer observer = observe_caller(peer, switches);
	double before = bytes_in_use(), added;

	park_threads(settings.members);
	added = bytes_in_use() - before;
	observer_finish(observer);
	return added / settings.members;
}

/* What it takes to start counting one task, with whatever the first user must set up. */
double row_memory_first(const struct peer *peer)
{
	double before = bytes_in_use(), added;
	struct counting counting;

	counting_start(&counting, peer, getpid());
	added = bytes_in_use() - before;
	counting_finish(&counting, (struct expected){});
	return added;
}

/* The same while another task is counted already. */
double row_memory_further(const struct peer *peer)
{
	struct observer observer = observe_others(peer);
	double added = row_memory_first(peer);

	observer_finish(observer);
	return added;
}
