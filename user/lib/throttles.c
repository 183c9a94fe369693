// SPDX-License-Identifier: LGPL-2.1-or-later
/* How often sampling was throttled, and by what. */
#include <errno.h>
#include <sys/param.h>

#include "family.h"

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

uint64_t kinperf_throttles(const struct kinperf_family *family)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < family->merge.nr_rings; i++)
		sum += LOAD(family->merge.rings[i].state->throttles);
	return sum;
}

static uint64_t throttles_on(const struct kinperf_ring_state *state, enum kinperf_throttler cause)
{
	const uint64_t all = LOAD(state->throttles), kernel = LOAD(state->kernel_throttles);
	const uint64_t outsider = LOAD(state->outsider_throttles);

	if (cause == KINPERF_THROTTLER_KERNEL)
		return kernel;
	if (cause == KINPERF_THROTTLER_OUTSIDER)
		return outsider;
	/* The parts may have grown since their sum was read. */
	return all - MIN(all, kernel + outsider);
}

int kinperf_throttles_by(const struct kinperf_family *family, enum kinperf_throttler cause,
			 uint64_t *throttles)
{
	*throttles = 0;
	if ((unsigned int)cause > KINPERF_THROTTLER_OUTSIDER)
		return -EINVAL;
	for (size_t i = 0; i < family->merge.nr_rings; i++) {
		const struct kinperf_ring_state *state = family->merge.rings[i].state;

		if (state->size <= offsetof(struct kinperf_ring_state, outsider_throttles))
			return -EOPNOTSUPP;
		*throttles += throttles_on(state, cause);
	}
	return 0;
}
