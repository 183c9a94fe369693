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

static unsigned int nr_event_deltas(const struct kp_family *family)
{
	return family->capacity.events - family->nr_syscall_events;
}

static unsigned int nr_deltas(const struct kp_family *family)
{
	return nr_event_deltas(family) + (kp_keeps_own_counts(family) ? family->nr_sources : 0);
}

/* The readings, the samplings and the usage lie behind the deltas. */
static size_t slot_size(const struct kp_family *family)
{
	const struct kp_slot *slot;

	return struct_size(slot, deltas, nr_deltas(family)) +
	       family->capacity.sources * sizeof(*slot->readings) +
	       family->capacity.sampled * sizeof(*slot->samplings) +
	       (family->needs & KP_NEEDS_USAGE ? sizeof(*slot->usage) : 0);
}

static void take_new_events(struct kp_slot *slot, unsigned int cpu)
{
	const struct kp_family *family = slot->family;
	/* Pairs with publish_event() in growth.c. */
	const unsigned int nr_events = smp_load_acquire(&family->nr_events);
	/* Only a growing family has events already, and each of those has a delta. */
	const u64 **next_delta = slot->deltas + slot->nr_events;

	for (; slot->nr_events < nr_events; slot->nr_events++) {
		const struct kp_event *event = &family->events[slot->nr_events];
		const u64 *delta = delta_of(slot, event, cpu);

		if (!(event->needs & KP_NEEDS_SYSCALLS))
			*next_delta++ = delta;
		if (kp_keeps_own_counts(family))
			slot->own_deltas[event->source] = delta;
		slot->nr_sources = max(slot->nr_sources, event->source + 1);
		if (event->trigger != KP_TRIGGER_NONE)
			*slot->samplings_end++ = (struct kp_sampling){
				.event = event,
				.trigger = event->trigger,
				.period = event->period,
				.countdown = event->period,
			};
	}
	slot->is_plain = !(READ_ONCE(family->needs) & (KP_NEEDS_FULL_FOLDS | KP_NEEDS_SYSCALLS));
}

/* For a growing family, on the slot's CPU, between two plans. So neither a fold nor an NMI sees it. */
noinline void kp_slot_catch_up(struct kp_slot *slot)
{
	const struct kp_family *family = slot->family;
	struct kp_sampling *sampling;

	/* Pairs with kp_family_revise(). */
	slot->revision = atomic_read_acquire(&family->revision);
	take_new_events(slot, smp_processor_id());
	kp_for_each_sampling(sampling, slot) {
		const struct kp_event *event = sampling->event;
		const bool is_wanted = family->outlet->is_wanted_here(family, event->index);
		const u64 period = READ_ONCE(event->period);

		sampling->trigger = is_wanted ? event->trigger : KP_TRIGGER_NONE;
		if (sampling->period != period)
			sampling->countdown = period;
		sampling->period = period;
	}
}

static void init_slot(struct kp_family *family, unsigned int cpu)
{
	struct kp_slot *slot = per_cpu_ptr(family->slots, cpu);

	slot->totals = kp_totals_on(family, cpu);
	slot->family = family;
	slot->own_deltas = slot->deltas + nr_event_deltas(family);
	slot->readings = (struct kp_reading *)(slot->deltas + nr_deltas(family));
	slot->samplings = (struct kp_sampling *)(slot->readings + family->capacity.sources);
	slot->samplings_end = slot->samplings;
	if (family->needs & KP_NEEDS_USAGE)
		slot->usage = (struct kp_usage *)(slot->samplings + family->capacity.sampled);
	take_new_events(slot, cpu);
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
