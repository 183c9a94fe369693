// SPDX-License-Identifier: GPL-2.0
/*
 * Slots: one CPU's totals for one family. That CPU folds into its slot with interrupts off, perhaps
 * under the run-queue lock. Anyone may sum them in process context.
 */
#include "counter.h"
#include "fold.h"
#include "member.h"
#include "sample.h"
#include "slot.h"
#include "status.h"

#define MAX_COPY_TRIES 16

static struct kinperf_gap *gaps_of(struct kinperf_slot *totals, unsigned int nr_events)
{
	return (struct kinperf_gap *)(kp_slot_values(totals) + nr_events);
}

static struct kinperf_slot *totals_of(const struct kp_family *family, unsigned int cpu)
{
	const struct kinperf_mapping *layout = family->mapping.layout;

	return kp_mapping_at(&family->mapping, layout->slot_offset + cpu * layout->slot_stride);
}

static void init_slot(struct kp_family *family, unsigned int cpu)
{
	struct kp_slot *slot = per_cpu_ptr(family->slots, cpu);

	slot->totals = totals_of(family, cpu);
	slot->family = family;
	slot->nr_events = family->nr_events;
	slot->is_plain = !(family->needs & KP_NEEDS_FULL_FOLDS);

	for (unsigned int i = 0; i < family->nr_events; i++) {
		const struct kp_event *event = &family->events[i];

		slot->events[i].countdown = event->period;
		if (event->tally == KP_NOT_TALLIED)
			slot->events[i].delta = &slot->events[i].counter_delta;
		else
			slot->events[i].delta = &per_cpu_ptr(&kp_cpus, cpu)->tallies[event->tally];
	}
}

int kp_slots_alloc(struct kp_family *family, const struct kinperf_create *request)
{
	const struct kp_slot *slot;

	family->slots = __alloc_percpu_gfp(struct_size(slot, events, family->nr_events),
					   L1_CACHE_BYTES, GFP_KERNEL_ACCOUNT);
	if (!family->slots)
		return -ENOMEM;

	/* The mapping has a place for every number, also where they are sparse. */
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		totals_of(family, cpu)->size = sizeof(struct kinperf_slot);
		if (!cpu_possible(cpu))
			continue;
		init_slot(family, cpu);
		if (request->ring_size)
			kp_ring_init(&per_cpu_ptr(family->slots, cpu)->ring, family, request, cpu);
	}
	return 0;
}

/* Members start to run here: what the counters counted until now is not theirs. */
void kp_slot_start_counters(struct kp_slot *slot, u64 epoch)
{
	const struct kp_event *event = slot->family->events;

	for (unsigned int i = 0; i < slot->nr_events; i++, event++) {
		if (event->counter)
			kp_counter_advance(event->counter, epoch);
		if (likely(!event->sampler))
			continue;
		kp_counter_advance(event->sampler, epoch);
		kp_sample_note_throttling(slot, i);
	}
}

static noinline void add_gap(const struct kp_slot *slot, unsigned int event, u64 time, u32 cause)
{
	struct kinperf_gap *gap = &gaps_of(slot->totals, slot->nr_events)[event];

	if (!(gap->causes & cause)) {
		kp_status_note_gap(slot->family, event, cause);
		WRITE_ONCE(gap->causes, gap->causes | cause);
	}
	WRITE_ONCE(gap->time, gap->time + time);
}

/*
 * If a counter stopped somewhere in this stretch, all of it is a gap and its count is dropped, so
 * that a value always belongs to its time running.
 */
static void take_counter_deltas(struct kp_slot *slot, u64 time, u64 epoch)
{
	const struct kp_event *event = slot->family->events;

	for (unsigned int i = 0; i < slot->nr_events; i++, event++) {
		const struct kp_counter_cpu *counter;
		u32 cause;

		if (!event->counter)
			continue;
		counter = kp_counter_advance(event->counter, epoch);
		cause = counter->cause;
		if (unlikely(event->sampler))
			cause = kp_counter_advance(event->sampler, epoch)->cause ?: cause;
		slot->events[i].counter_delta = likely(!cause) ? counter->delta : 0;
		if (unlikely(cause))
			add_gap(slot, i, time, cause);
	}
}

static void credit_member(const struct kp_slot *slot, const struct kp_member *member, u64 time)
{
	struct kp_own_counts *counts = kp_own_counts_of(member, slot->family);

	/* Gone only if the family is closing. */
	if (unlikely(!counts))
		return;
	WRITE_ONCE(counts->time_enabled, counts->time_enabled + time);
	kp_slot_add_deltas(slot, counts->values);
}

static void count_down_clocks(struct kp_slot *slot, u64 time)
{
	for (unsigned int i = 0; i < slot->nr_events; i++) {
		if (slot->family->events[i].trigger == KP_TRIGGER_TIMER)
			slot->events[i].countdown -= time;
	}
}

void kp_slot_fold_fully(struct kp_slot *slot, struct kp_member *member, u64 time, u64 epoch)
{
	const unsigned int needs = slot->family->needs;
	struct kinperf_slot *totals = slot->totals;

	kp_slot_begin_write(totals);
	if (needs & KP_NEEDS_COUNTERS)
		take_counter_deltas(slot, time, epoch);
	WRITE_ONCE(totals->time_enabled, totals->time_enabled + time);
	kp_slot_add_deltas(slot, kp_slot_values(totals));
	kp_slot_end_write(totals);

	if (needs & KP_NEEDS_OWN_COUNTS)
		credit_member(slot, member, time);
	if (needs & KP_NEEDS_TIMER_SAMPLES)
		count_down_clocks(slot, time);
}

struct slot_copy {
	struct kinperf_slot *from;
	unsigned int nr_events;
	u64 time_enabled;
	struct kinperf_total *to;
};

static __always_inline bool try_copy(struct slot_copy *copy)
{
	/* Pairs with kp_slot_end_write(). */
	const u32 sequence = smp_load_acquire(&copy->from->sequence);
	const struct kinperf_gap *gaps = gaps_of(copy->from, copy->nr_events);
	const u64 *values = kp_slot_values(copy->from);

	copy->time_enabled = READ_ONCE(copy->from->time_enabled);
	for (unsigned int i = 0; i < copy->nr_events; i++) {
		copy->to[i].value = READ_ONCE(values[i]);
		copy->to[i].time_running = copy->time_enabled - READ_ONCE(gaps[i].time);
	}
	/* Pairs with kp_slot_begin_write(). */
	smp_rmb();
	return !(sequence & 1) && READ_ONCE(copy->from->sequence) == sequence;
}

/* No fold can be under way on the CPU that runs this. */
static void copy_here(void *copy)
{
	try_copy(copy);
}

/* Folds may come faster than a copy is made. That CPU then runs members, so it can be asked. */
static noinline void copy_busy_slot(struct slot_copy *copy, unsigned int cpu)
{
	for (unsigned int tries = 1; !try_copy(copy); tries++) {
		if (tries >= MAX_COPY_TRIES &&
		    !smp_call_function_single(cpu, copy_here, copy, true))
			return;
		cpu_relax();
	}
}

/* Adds every slot to @sum and the elements behind it. @scratch has room for each event. */
void kp_slots_sum(const struct kp_family *family, struct kinperf_totals *sum,
		  struct kinperf_total *scratch)
{
	struct kinperf_total *elements = (struct kinperf_total *)(sum + 1);
	struct slot_copy copy = { .nr_events = family->nr_events, .to = scratch };

	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		copy.from = totals_of(family, cpu);
		/* No member has run there. */
		if (!READ_ONCE(copy.from->sequence) && !READ_ONCE(copy.from->time_enabled))
			continue;
		if (unlikely(!try_copy(&copy)))
			copy_busy_slot(&copy, cpu);
		sum->time_enabled += copy.time_enabled;
		for (unsigned int i = 0; i < copy.nr_events; i++) {
			elements[i].value += scratch[i].value;
			elements[i].time_running += scratch[i].time_running;
		}
	}
}
