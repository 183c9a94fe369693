// SPDX-License-Identifier: GPL-2.0
/*
 * Calls perf_event_open through syscall(), once for each argument, and prints who answered or the
 * errno's name. The words are in request(), and "close" closes every fd but the standard ones.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static long last_fd = -1;

static long request(const char *word)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = strcmp(word, "unknown") ? PERF_COUNT_SW_PAGE_FAULTS : 999,
		.disabled = 1,
		.exclude_kernel = 1,
		.inherit = strcmp(word, "uninherited") != 0,
		.inherit_stat = !strcmp(word, "declined") || !strcmp(word, "sibling"),
	};

	return syscall(SYS_perf_event_open, strcmp(word, "null") ? &attr : NULL, 0, -1,
		       strcmp(word, "sibling") ? -1 : last_fd, 0);
}

static void print_answer(long fd, int error)
{
	char path[64], name[64] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%ld", fd);
	if (fd < 0)
		puts(strerrorname_np(error));
	else if (readlink(path, name, sizeof(name) - 1) > 0)
		printf("%s %ld\n", strstr(name, "kinperf") ? "kinperf" : "perf", fd);
}

/* mmap() needs all six arguments to show a file's second page. */
static void check_other_calls(void)
{
	const long page = getpagesize(), fd = syscall(SYS_memfd_create, "pages", 0);

	if (pwrite((int)fd, "x", 1, page) != 1)
		abort();

	const long address =
		syscall(SYS_mmap, 0L, page, (long)PROT_READ, (long)MAP_SHARED, fd, page);

	if (address == -1 || *(char *)address != 'x' || syscall(SYS_close, fd) ||
	    syscall(SYS_close, fd) != -1 || errno != EBADF)
		abort();
}

/* It runs before any library's constructor. getenv() does not work yet. */
static void start_early(int argc, char **argv)
{
	check_other_calls();
	if (argc > 1 && !strcmp(argv[1], "early"))
		last_fd = request("early");
}

__attribute__((used, section(".preinit_array"))) static void (*early)(int, char **) = start_early;

int main(int argc, char **argv)
{
	check_other_calls();
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "close")) {
			closefrom(STDERR_FILENO + 1);
			continue;
		}
		if (strcmp(argv[i], "early") != 0)
			last_fd = request(argv[i]);
		print_answer(last_fd, errno);
	}
	return 0;
}
