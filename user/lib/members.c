// SPDX-License-Identifier: LGPL-2.1-or-later
/* Walking the living members, a page at a time. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "family.h"

#define PAGE_BYTES 32768

/* The page grows, within the @room that its buffer has, until it holds an entry. */
static int fetch_page(const struct kinperf_family *family, struct kinperf_members *request,
		      size_t room)
{
	while (ioctl(family->fd, KINPERF_IOC_MEMBERS, request) < 0) {
		if (errno != EMSGSIZE || request->buffer_size == room)
			return -errno;
		request->buffer_size = MIN(2 * request->buffer_size, room);
	}
	return 0;
}

int lkp_list_members(const struct kinperf_family *family, bool one_by_one, kinperf_member_fn *visit,
		     void *context)
{
	/* However many counts an entry has, one fits. */
	size_t room = PAGE_BYTES + family->nr_events * sizeof(uint64_t);
	char *page = malloc(room);
	struct kinperf_members request = {
		.size = sizeof(request),
		.buffer_size = one_by_one ? sizeof(struct kinperf_member) : room,
		.buffer = (uintptr_t)page,
	};
	int result;

	if (!page)
		return -ENOMEM;
	do {
		result = fetch_page(family, &request, room);
		for (size_t i = 0; !result && i < request.nr_members; i++)
			result = visit((const void *)(page + i * request.stride), context);
	} while (!result && request.nr_members);
	free(page);
	return result;
}

int kinperf_list_members(struct kinperf_family *family, kinperf_member_fn *visit, void *context)
{
	return lkp_list_members(family, false, visit, context);
}

const uint64_t *kinperf_member_counts(const struct kinperf_member *member)
{
	return (const void *)((const char *)member + member->size);
}
