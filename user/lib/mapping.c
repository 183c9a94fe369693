// SPDX-License-Identifier: LGPL-2.1-or-later
/* Mapping a family's fd, by the layout that its first page gives. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "family.h"

/* Populated, so that reading it adds no page fault to the counts of a caller that is a member. */
#define SHARED (MAP_SHARED | MAP_POPULATE)

static int map_part(int fd, char *base, size_t offset, size_t length, int protection)
{
	if (length &&
	    mmap(base + offset, length, protection, SHARED | MAP_FIXED, fd, offset) == MAP_FAILED)
		return -errno;
	return 0;
}

static void keep(struct kinperf_family *family, const void *base, size_t length)
{
	family->layout = base;
	family->mapping_length = length;
}

/* The read-only part and the tails go side by side, so that every offset counts from one base. */
static int map_all(struct kinperf_family *family, const struct kinperf_mapping *layout)
{
	const uint64_t length = layout->tail_offset + layout->tail_length;
	char *base;
	int result;

	if (length > PTRDIFF_MAX)
		return -ENOMEM;
	base = mmap(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (base == MAP_FAILED)
		return -errno;
	keep(family, base, length);
	result = map_part(family->fd, base, 0, layout->length, PROT_READ);
	if (result)
		return result;
	return map_part(family->fd, base, layout->tail_offset, layout->tail_length,
			PROT_READ | PROT_WRITE);
}

int lkp_map(struct kinperf_family *family)
{
	const size_t page = getpagesize();
	struct kinperf_mapping *layout = mmap(NULL, page, PROT_READ, SHARED, family->fd, 0);
	int result;

	if (layout == MAP_FAILED)
		return -errno;
	/* A family that only counts often has no more than that. */
	if (layout->tail_offset + layout->tail_length <= page) {
		keep(family, layout, page);
		return 0;
	}
	result = map_all(family, layout);
	munmap(layout, page);
	return result;
}
