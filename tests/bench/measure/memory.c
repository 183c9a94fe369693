// SPDX-License-Identifier: GPL-2.0
/* Rows: kernel memory, from the whole system's accounts, so that no allocator can hide any. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "measure.h"

#define SLAB_OBJECT_BYTES "%*s %ld %*d %ld"
#define SLAB_PAGES "%*s %*d %*d %*d %*d %ld : tunables %*d %*d %*d : slabdata %*d %ld"

/* Kept open, because opening and closing them would move the figures. */
static int flush_fds[1024], nr_flush_fds;

static void open_flush_file(const char *path)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0)
		err(1, "run as root: cannot open %s", path);
	if (nr_flush_fds == ARRAY_SIZE(flush_fds))
		errx(1, "too many slab caches; boot without slab_nomerge");
	flush_fds[nr_flush_fds++] = fd;
}

static void open_flush_files(void)
{
	struct stat status;
	char path[PATH_MAX];
	glob_t caches;

	if (glob("/sys/kernel/slab/*", 0, NULL, &caches))
		errx(1, "no /sys/kernel/slab; use a kernel with SLUB");
	for (size_t i = 0; i < caches.gl_pathc; i++) {
		MUST(lstat(caches.gl_pathv[i], &status));
		snprintf(path, sizeof(path), "%s/shrink", caches.gl_pathv[i]);
		if (!S_ISLNK(status.st_mode))
			open_flush_file(path);
	}
	globfree(&caches);
	open_flush_file("/proc/sys/vm/stat_refresh");
}

/* What each CPU holds back, free objects or changes to the counts, would show as used. */
static void flush_cpu_caches(void)
{
	if (!nr_flush_fds)
		open_flush_files();
	for (int i = 0; i < nr_flush_fds; i++)
		MUST(pwrite(flush_fds[i], "1", 1, 0));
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

	/* Outlasts the frees that the kernel has put off. */
	sleep(10);
	flush_cpu_caches();
	objects = sum_lines("/proc/slabinfo", SLAB_OBJECT_BYTES);
	other_pages = -sum_lines("/proc/vmstat", "nr_free_pages %ld") -
		      sum_lines("/proc/zoneinfo", " count: %ld") -
		      sum_lines("/proc/slabinfo", SLAB_PAGES) -
		      sum_lines("/proc/vmstat", "nr_file_pages %ld") -
		      sum_lines("/proc/vmstat", "nr_anon_pages %ld");
	return (double)(objects + other_pages * getpagesize());
}

/* What each of settings.members births adds. */
double row_memory_member(const struct peer *peer)
{
	struct expected switches = { "context-switches", settings.members };
	struct observer observer = observe_caller(peer, switches);
	double before = bytes_in_use(), added;

	park_threads(settings.members);
	added = bytes_in_use() - before;
	observer_finish(observer);
	return added / settings.members;
}

/*
 * What adopting each of settings.members tasks adds. The kernel's own memory for a new task varies
 * by more than a member's size, so kinperf's is measured on tasks that exist already.
 */
static double bytes_to_adopt(const struct peer *peer, void (*park)(long count),
			     enum kinperf_scope scope)
{
	struct kinperf_family *family = create_family(peer->family_flags);
	double before, added;

	park(settings.members);
	attach_caller(family, KINPERF_SCOPE_THREAD, 1);
	/* The first flush after so many births frees more than the members take. */
	bytes_in_use();
	before = bytes_in_use();
	attach_caller(family, scope, settings.members);
	added = bytes_in_use() - before;
	kinperf_close(family);
	return added / settings.members;
}

double row_memory_adopted(const struct peer *peer)
{
	return bytes_to_adopt(peer, park_threads, KINPERF_SCOPE_PROCESS);
}

/* Each of these also has an address space of its own. */
double row_memory_adopted_processes(const struct peer *peer)
{
	return bytes_to_adopt(peer, park_processes, KINPERF_SCOPE_TREE);
}

/* What it takes to start counting one task, with whatever the first user must set up. */
double row_memory_first(const struct peer *peer)
{
	double before = bytes_in_use(), added;
	struct counting counting;

	counting_start(&counting, peer, getpid());
	added = bytes_in_use() - before;
	counting_finish(&counting, (struct expected){});
	return added / (peer->nr_families ?: 1);
}

/* The same while another task is counted already. */
double row_memory_further(const struct peer *peer)
{
	struct observer observer = observe_others(peer, "context-switches");
	double added = row_memory_first(peer);

	observer_finish(observer);
	return added;
}
