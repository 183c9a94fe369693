/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KINPERF_TESTS_PAGES_H
#define KINPERF_TESTS_PAGES_H

#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

/* Exactly @count page faults in user mode. */
static inline void touch_pages(size_t count)
{
	const size_t page = getpagesize();
	const size_t size = (count + 1) * page;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		memory[i * page] = 1;
	munmap((void *)memory, size);
}

#endif
