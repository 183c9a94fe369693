// SPDX-License-Identifier: LGPL-2.1-or-later
/* Walking the living members, a page at a time. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "family.h"

#define PAGE_BYTES 32768

static int visit_pages(const struct kinperf_family *family, char *page, size_t size,
		       kinperf_member_fn *visit, void *context)
{
	struct kinperf_members request = {
		.size = sizeof(request),
		.buffer_size = size,
		.buffer = (uintptr_t)page,
	};

	do {
		if (ioctl(family->fd, KINPERF_IOC_MEMBERS, &request) < 0)
			return -errno;
		for (size_t i = 0; i < request.nr_members; i++) {
			int result = visit((const void *)(page + i * request.stride), context);

			if (result)
				return result;
		}
	} while (request.nr_members);
	return 0;
}

int kinperf_list_members(struct kinperf_family *family, kinperf_member_fn *visit, void *context)
{
	/* However many counts an entry has, one fits. */
	size_t size = PAGE_BYTES + family->nr_events * sizeof(uint64_t);
	char *page = malloc(size);
	int result;

	if (!page)
		return -ENOMEM;
	result = visit_pages(family, page, size, visit, context);
	free(page);
	return result;
}

const uint64_t *kinperf_member_counts(const struct kinperf_member *member)
{
	return (const void *)((const char *)member + member->size);
}
