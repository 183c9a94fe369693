// SPDX-License-Identifier: LGPL-2.1-or-later
/* Waiting for a family to end, or for a total to pass its budget. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>

#include "family.h"

#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL
#define NEVER UINT64_MAX
#define NO_BUDGET UINT64_MAX

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static uint64_t deadline_after(int timeout_ms)
{
	return timeout_ms < 0 ? NEVER : now() + timeout_ms * NS_PER_MS;
}

/* Returns POLLHUP and POLLERR as they are raised, or 0 after @step or at @deadline. */
static int poll_until(int fd, uint64_t step, uint64_t deadline)
{
	uint64_t start = now(), left = deadline > start ? deadline - start : 0;
	uint64_t span = left < step ? left : step;
	const struct timespec timeout = { span / NS_PER_SECOND, span % NS_PER_SECOND };
	struct pollfd entry = { .fd = fd };

	if (ppoll(&entry, 1, deadline == NEVER && step == NEVER ? NULL : &timeout, NULL) < 0)
		return -errno;
	return entry.revents & POLLNVAL ? -EBADF : entry.revents;
}

int kinperf_wait(struct kinperf_family *family, int timeout_ms)
{
	uint64_t deadline = deadline_after(timeout_ms);

	for (;;) {
		int raised = poll_until(family->fd, NEVER, deadline);

		if (raised < 0)
			return raised;
		if (raised & POLLHUP)
			return 1;
		if (now() >= deadline)
			return 0;
		/* POLLERR cannot be masked, and the ACK is the caller's to give: sleep instead. */
		raised = poll_until(-1, KINPERF_DEFAULT_PUBLISH_INTERVAL, deadline);
		if (raised < 0)
			return raised;
	}
}

int lkp_budgets_init(struct kinperf_family *family)
{
	family->budgets = calloc(family->nr_events, sizeof(*family->budgets));
	if (!family->budgets)
		return -ENOMEM;
	for (size_t i = 0; i < family->nr_events; i++)
		family->budgets[i] = NO_BUDGET;
	return 0;
}

int kinperf_set_budget(struct kinperf_family *family, size_t event, uint64_t budget)
{
	bool is_on_wait = false;

	if (event >= family->nr_events)
		return -EINVAL;
	family->budgets[event] = budget;
	for (size_t i = 0; i < family->nr_events; i++)
		is_on_wait |= family->budgets[i] != NO_BUDGET &&
			      kinperf_event_is_wait(&family->events->array[i]);
	family->has_budget_on_wait = is_on_wait;
	return 0;
}

bool kinperf_over_budget(const struct kinperf_family *family, size_t *event)
{
	struct kinperf_total totals[family->nr_events];

	/* After a failure the totals are too low, which cannot make a budget fire early. */
	if (!family->has_budget_on_wait || lkp_read(family, totals, NULL, NULL))
		kinperf_read_mapped(family, totals, NULL);
	for (size_t i = 0; i < family->nr_events; i++) {
		if (totals[i].value > family->budgets[i]) {
			if (event)
				*event = i;
			return true;
		}
	}
	return false;
}

int kinperf_wait_budget(struct kinperf_family *family, int timeout_ms, size_t *event)
{
	/* The mapping lags by one interval. Half of the second is left for being scheduled. */
	uint64_t step = family->layout->publish_interval / 2;
	uint64_t deadline = deadline_after(timeout_ms);

	if (kinperf_over_budget(family, event))
		return 1;
	do {
		int raised = poll_until(family->fd, step, deadline);

		if (kinperf_over_budget(family, event))
			return 1;
		if (raised < 0)
			return raised;
		if (raised & POLLERR)
			return -ENODATA;
		if (raised & POLLHUP)
			return 0;
	} while (now() < deadline);
	return 0;
}
