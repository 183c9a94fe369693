// SPDX-License-Identifier: GPL-2.0
/*
 * Rows: a page fault. Reading a fresh page maps the shared zero page, so the fault is counted like
 * any other while the page allocator's noise stays out of it. Only a write takes a new page, and so
 * changes the resident size.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "measure.h"

#define FAULTS "*-faults"

static void read_pages(long count, void *context)
{
	volatile char **next = context;
	long page_size = getpagesize();

	for (; count--; *next += page_size)
		(void)**next;
}

static void write_pages(long count, void *context)
{
	volatile char **next = context;
	long page_size = getpagesize();

	for (; count--; *next += page_size)
		**next = 1;
}

static double time_faults(struct observer observer, operations_fn *touch)
{
	/* With room for the warm-up. */
	size_t length = (2 * settings.operations + 2) * getpagesize();
	char *pages = mmap(NULL, length, touch == write_pages ? PROT_READ | PROT_WRITE : PROT_READ,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	volatile char *next = pages;
	double figure;

	if (pages == MAP_FAILED)
		err(1, "mmap");
	MUST(madvise(pages, length, MADV_NOHUGEPAGE));
	figure = time_each(touch, &next);
	munmap(pages, length);
	observer_finish(observer);
	return figure;
}

static struct observer observe_faults(const struct peer *peer)
{
	return observe_caller(peer, (struct expected){ FAULTS, settings.operations });
}

double row_fault_member(const struct peer *peer)
{
	return time_faults(observe_faults(peer), read_pages);
}

double row_fault_outsider(const struct peer *peer)
{
	return time_faults(observe_others(peer, FAULTS), read_pages);
}

double row_new_page_member(const struct peer *peer)
{
	return time_faults(observe_faults(peer), write_pages);
}

double row_new_page_outsider(const struct peer *peer)
{
	return time_faults(observe_others(peer, FAULTS), write_pages);
}
