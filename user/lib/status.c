// SPDX-License-Identifier: LGPL-2.1-or-later
/* The status and the gaps, from the mapping. */
#include <sys/param.h>

#include "family.h"
#include "sized.h"

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

int kinperf_get_status(const struct kinperf_family *family, struct kinperf_status *status)
{
	const uint64_t *mapped = (const void *)family->status;
	const size_t size = MIN(family->status->size, sizeof(*status));
	union {
		struct kinperf_status status;
		uint64_t words[sizeof(*status) / sizeof(uint64_t)];
	} copy = { .words = {} };

	/* First, so that the numbers after it are final if it says that the family has ended. */
	copy.status.flags = lkp_status_flags(family);
	for (size_t i = 1; i < size / sizeof(uint64_t); i++)
		copy.words[i] = LOAD(mapped[i]);
	return lkp_copy_out(&lkp_status_shape, status, &copy.status);
}

uint32_t kinperf_gap_causes(const struct kinperf_family *family, size_t event, int cpu)
{
	const struct kinperf_mapping *layout = family->layout;
	const struct kinperf_event_status *status;
	const struct kinperf_gap *gaps;

	if (event >= family->nr_events || cpu < -1 || cpu >= (int)layout->nr_cpus)
		return 0;
	if (cpu < 0) {
		status = lkp_mapped(family, layout->event_status_offset +
						    event * layout->event_status_stride);
		return LOAD(status->causes);
	}
	gaps = lkp_mapped(family, layout->slot_offset + cpu * layout->slot_stride +
					  layout->slot_gaps_offset);
	return LOAD(gaps[event].causes);
}
