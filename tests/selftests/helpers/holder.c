// SPDX-License-Identifier: GPL-2.0
#include "holder.h"

#include <sys/mman.h>

#include "sample.h"

char *hold(__u64 size)
{
	char *pages = reserve_pages(size / getpagesize());

	touch_reserved(pages, 0, size / getpagesize());
	return pages;
}

struct child holder_start(__u64 size)
{
	struct child child;

	if (child_fork(&child)) {
		for (;;) {
			char *pages = hold(size);

			child_pause();
			munmap(pages, size);
			child_pause();
		}
	}
	return child;
}
