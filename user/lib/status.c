// SPDX-License-Identifier: LGPL-2.1-or-later
/* The status and the gaps, from the mapping. */
#include "family.h"
#include "sized.h"

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

int kinperf_get_status(const struct kinperf_family *family, struct kinperf_status *status)
{
	const struct kinperf_status *mapped = family->status;
	struct kinperf_status copy = {};

	/* First, so that the numbers are final if it says that the family has ended. */
	copy.flags = lkp_status_flags(family);
	copy.failures = LOAD(mapped->failures);
	copy.lost_tasks = LOAD(mapped->lost_tasks);
	copy.left_tasks = LOAD(mapped->left_tasks);
	copy.adopted = LOAD(mapped->adopted);
	copy.cpu_changes = LOAD(mapped->cpu_changes);
	copy.members = LOAD(mapped->members);
	copy.peak_members = LOAD(mapped->peak_members);
	copy.born = LOAD(mapped->born);
	return lkp_copy_out(status, &copy, sizeof(copy));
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
