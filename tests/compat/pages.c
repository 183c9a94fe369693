// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pages.h"

char *fresh_pages(long count)
{
	size_t length = count * getpagesize();
	char *pages =
		mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED || madvise(pages, length, MADV_NOHUGEPAGE))
		err(1, "cannot map %ld pages", count);
	return pages;
}

void touch_pages(char *pages, long count)
{
	for (long i = 0; i < count; i++)
		((volatile char *)pages)[i * getpagesize()] = 1;
}

bool is_in_pages(uint64_t address, const char *pages)
{
	return address - (uintptr_t)pages < (uint64_t)NR_PAGES * getpagesize();
}
