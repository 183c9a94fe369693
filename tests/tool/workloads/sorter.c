// SPDX-License-Identifier: GPL-2.0
/*
 * sorter [stall|wait]: without frame pointers, make page faults below main, outer, inner, libc's
 * qsort and compare. With "stall", its parent is stopped meanwhile, like a reader on a busy machine.
 * With "wait", it first prints "ready" and waits for input.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pages.h"

__attribute__((flatten)) int compare(const void *left, const void *right)
{
	touch_pages(4);
	return *(const int *)left - *(const int *)right;
}

__attribute__((noinline)) void inner(void)
{
	int numbers[] = { 5, 2, 7, 1, 8, 3, 6, 4 };

	qsort(numbers, sizeof(numbers) / sizeof(numbers[0]), sizeof(numbers[0]), compare);
}

__attribute__((noinline)) void outer(void)
{
	inner();
}

/* A fault on a new page of the stack leaves no stack to copy, so compare() must take none. */
static __attribute__((noinline)) void grow_stack(void)
{
	volatile char room[8192];

	for (size_t i = 0; i < sizeof(room); i += 512)
		room[i] = 0;
}

int main(int argc, char **argv)
{
	const bool stalls = argc > 1 && !strcmp(argv[1], "stall");

	grow_stack();
	if (argc > 1 && !strcmp(argv[1], "wait")) {
		dprintf(STDOUT_FILENO, "ready\n");
		getchar();
	}
	if (stalls)
		kill(getppid(), SIGSTOP);
	outer();
	if (stalls)
		kill(getppid(), SIGCONT);
	return 0;
}
