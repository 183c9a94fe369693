// SPDX-License-Identifier: GPL-2.0
/* Slots: one CPU's share of one family. CREATE makes them here, and folds write them. */
#include "state/cpu.h"
#include "state/slot.h"

static const u64 *delta_of(const struct kp_slot *slot, const struct kp_event *event,
			   unsigned int cpu)
{
	if (event->tally == KP_NOT_TALLIED)
		return &slot->readings[event->source].counter_delta;
	if (event->needs & KP_NEEDS_USAGE)
		return &slot->usage->deltas[event->request.config];
	/* Waits and levels do not come by a fold. */
	if (event->tally == KP_RESOURCE)
		return &per_cpu_ptr(&kp_cpus, cpu)->tallies[KP_TALLY_NEVER];
	return &per_cpu_ptr(&kp_cpus, cpu)->tallies[event->tally];
}

/* The readings, the samplings and the usage lie behind the deltas. */
static size_t slot_size(const struct kp_family *family)
{
	const struct kp_slot *slot;

	return struct_size(slot, deltas, family->nr_events + family->nr_sources) +
	       family->nr_sources * sizeof(*slot->readings) +
	       family->nr_sampled * sizeof(*slot->samplings) +
	       (family->needs & KP_NEEDS_USAGE ? sizeof(*slot->usage) : 0);
}

static void init_slot(struct kp_family *family, unsigned int cpu)
{
	struct kp_slot *slot = per_cpu_ptr(family->slots, cpu);
	const u64 **source_deltas = slot->deltas + family->nr_events;

	slot->totals = kp_totals_on(family, cpu);
	slot->family = family;
	slot->nr_events = family->nr_events;
	slot->is_plain = !(family->needs & KP_NEEDS_FULL_FOLDS);
	slot->readings = (struct kp_reading *)(source_deltas + family->nr_sources);
	slot->samplings = (struct kp_sampling *)(slot->readings + family->nr_sources);
	slot->samplings_end = slot->samplings;
	if (family->needs & KP_NEEDS_USAGE)
		slot->usage = (struct kp_usage *)(slot->samplings + family->nr_sampled);

	for (unsigned int i = 0; i < family->nr_events; i++) {
		const struct kp_event *event = &family->events[i];

		slot->deltas[i] = delta_of(slot, event, cpu);
		source_deltas[event->source] = slot->deltas[i];
		if (event->period)
			*slot->samplings_end++ = (struct kp_sampling){ event, event->period };
	}
}

int kp_slots_alloc(struct kp_family *family, const struct kinperf_create *request)
{
	family->slots = __alloc_percpu_gfp(slot_size(family), L1_CACHE_BYTES, GFP_KERNEL_ACCOUNT);
	if (!family->slots)
		return -ENOMEM;

	/* The mapping has a place for every number, also where they are sparse. */
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		kp_totals_on(family, cpu)->size = sizeof(struct kinperf_slot);
		if (!cpu_possible(cpu))
			continue;
		init_slot(family, cpu);
		if (request->ring_size)
			kp_ring_init(&per_cpu_ptr(family->slots, cpu)->ring, &family->mapping,
				     &family->notifier, request, cpu);
	}
	return 0;
}
