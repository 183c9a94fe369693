// SPDX-License-Identifier: GPL-2.0
/* Without frame pointers, make page faults below main, outer, inner, libc's qsort and compare. */
#include <stdlib.h>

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

int main(void)
{
	outer();
	return 0;
}
