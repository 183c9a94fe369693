// SPDX-License-Identifier: LGPL-2.1-or-later
/* Walking the living members, a page at a time. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "family.h"

#define PAGE_BYTES 32768
/* In a family that shares the PMU: the value, the time running and the turn time. */
#define COUNTS_AN_EVENT 3UL

size_t lkp_members_room(const struct kinperf_family *family)
{
	/* However many counts an entry has, one fits. */
	return PAGE_BYTES + COUNTS_AN_EVENT * family->nr_events * sizeof(uint64_t);
}

int lkp_fetch_members(const struct kinperf_family *family, struct kinperf_members *request)
{
	const size_t room = lkp_members_room(family);

	while (ioctl(family->fd, KINPERF_IOC_MEMBERS, request) < 0) {
		if (errno != EMSGSIZE || request->buffer_size == room)
			return -errno;
		request->buffer_size = MIN(2 * request->buffer_size, room);
	}
	return 0;
}

int kinperf_list_members(struct kinperf_family *family, kinperf_member_fn *visit, void *context)
{
	const size_t room = lkp_members_room(family);
	char *page = malloc(room);
	struct kinperf_members request = {
		.size = sizeof(request),
		.buffer_size = room,
		.buffer = (uintptr_t)page,
	};
	int result;

	if (!page)
		return -ENOMEM;
	do {
		result = lkp_fetch_members(family, &request);
		for (size_t i = 0; !result && i < request.nr_members; i++)
			result = visit((const void *)(page + i * request.stride), context);
	} while (!result && request.nr_members);
	free(page);
	return result;
}

const uint64_t *kinperf_member_counts(const struct kinperf_member *member)
{
	return (const void *)((const char *)member + member->size);
}

int kinperf_member_turns(const struct kinperf_family *family, const struct kinperf_member *member,
			 size_t event, struct kinperf_total *total, uint64_t *turn_time)
{
	const uint64_t *counts = kinperf_member_counts(member);
	const size_t nr_events = family->nr_events;

	if (event >= nr_events)
		return -EINVAL;
	if (member->nr_counts != COUNTS_AN_EVENT * nr_events)
		return -ENODATA;
	*total = (struct kinperf_total){ counts[event], counts[nr_events + event] };
	*turn_time = counts[2 * nr_events + event];
	return 0;
}
