// SPDX-License-Identifier: GPL-2.0
/*
 * Rows: a page fault. Reading a fresh page maps the shared zero page, so the fault is counted like
 * any other while the page allocator's noise stays out of it.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "measure.h"

static void touch_pages(long count, void *context)
{
	volatile char **next = context;
	long page_size = getpagesize();

	for (; count--; *next += page_size)
		(void)**next;
}

static double time_faults(struct observer observer)
{
	/* With room for the warm-up. */
	size_t length = (2 * settings.operations + 2) * getpagesize();
	char *pages = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	volatile char *next = pages;
	double figure;

	if (pages == MAP_FAILED)
		err(1, "mmap");
	MUST(madvise(pages, length, MADV_NOHUGEPAGE));
	figure = time_each(touch_pages, &next);
	munmap(pages, length);
	observer_finish(observer);
	return figure;
}

double row_fault_member(const struct peer *peer)
{
	struct expected faults = { PERF_COUNT_SW_PAGE_FAULTS, settings.operations };

	return time_faults(observe_caller(peer, faults));
}

double row_fault_outsider(const struct peer *peer)
{
	return time_faults(observe_others(peer));
}
