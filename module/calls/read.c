// SPDX-License-Identifier: GPL-2.0
/* read(): makes the CPUs that run members fold, and adds up the slots. Process context only. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/sized.h"
#include "calls/read.h"
#include "probes/refresh.h"
#include "state/room.h"
#include "state/slot.h"
#include "state/status.h"

#define MAX_COPY_TRIES 16
/* A read() of up to eight events needs no allocation, nor one of five with turn times. */
#define SMALL_READ_SIZE (sizeof(struct kinperf_totals) + 2 * 8 * sizeof(struct kinperf_total))

struct slot_copy {
	struct kinperf_slot *from;
	unsigned int nr_events;
	unsigned int nr_turn_times; /* as many, or 0 */
	u64 time_enabled;
	struct kinperf_total *to; /* followed by the turn times */
};

static u64 *turn_times_behind(struct kinperf_total *elements, unsigned int nr_events)
{
	return (u64 *)(elements + nr_events);
}

static __always_inline bool try_copy(struct slot_copy *copy)
{
	/* Pairs with kp_slot_end_write(). */
	const u32 sequence = smp_load_acquire(&copy->from->sequence);
	const struct kinperf_gap *gaps = kp_slot_gaps(copy->from, copy->nr_events);
	const u64 *values = kp_slot_values(copy->from);

	copy->time_enabled = READ_ONCE(copy->from->time_enabled);
	for (unsigned int i = 0; i < copy->nr_events; i++) {
		copy->to[i].value = READ_ONCE(values[i]);
		copy->to[i].time_running = copy->time_enabled - READ_ONCE(gaps[i].time);
	}
	for (unsigned int i = 0; i < copy->nr_turn_times; i++)
		turn_times_behind(copy->to, copy->nr_events)[i] =
			READ_ONCE(kp_slot_turn_times(copy->from, copy->nr_events)[i]);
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

/* Adds every slot to @elements, and returns the time enabled. Each is first copied to @scratch. */
static u64 sum_slots(const struct kp_family *family, unsigned int nr_turn_times,
		     struct kinperf_total *elements, struct kinperf_total *scratch)
{
	struct slot_copy copy = {
		.nr_events = family->nr_events,
		.nr_turn_times = nr_turn_times,
		.to = scratch,
	};
	const size_t stride = family->mapping.layout->slot_stride;
	const unsigned int nr_cpus = nr_cpu_ids;
	void *place = kp_totals_on(family, 0);
	u64 time_enabled = 0;

	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++, place += stride) {
		struct kinperf_slot *totals = place;

		/* No member has run there. */
		if (!READ_ONCE(totals->sequence) && !READ_ONCE(totals->time_enabled))
			continue;
		copy.from = totals;
		if (unlikely(!try_copy(&copy)))
			copy_busy_slot(&copy, cpu);
		time_enabled += copy.time_enabled;
		for (unsigned int i = 0; i < copy.nr_events; i++) {
			elements[i].value += scratch[i].value;
			elements[i].time_running += scratch[i].time_running;
		}
		for (unsigned int i = 0; i < nr_turn_times; i++)
			turn_times_behind(elements, copy.nr_events)[i] +=
				turn_times_behind(scratch, copy.nr_events)[i];
	}
	return time_enabled;
}

/* The slots have no levels, and only the waits that have ended. */
static noinline void put_resources(const struct kp_family *family, struct kinperf_total *elements)
{
	struct kp_wait_times times = {};

	if (family->needs & KP_NEEDS_WAITS)
		kp_rooms_sum(family, &times);
	for (unsigned int i = 0; i < family->nr_events; i++) {
		const struct kp_event *event = &family->events[i];

		if (event->needs & KP_NEEDS_WAITS)
			elements[i].value = times.of[event->wait_kind];
		else if (event->needs & KP_NEEDS_LEVELS)
			elements[i].value = kp_family_level(family, event);
	}
}

/* How much of a reply the caller has room for. */
struct reply_shape {
	size_t header_size, body_size;
	unsigned int nr_turn_times;
};

/* @reply is zeroed. It has room for the header, the body, and another body as scratch. */
static ssize_t read_totals(const struct kp_family *family, struct kinperf_totals *reply,
			   struct reply_shape shape, char __user *buffer)
{
	struct kinperf_total *elements = (void *)reply + shape.header_size;
	const size_t size = shape.header_size + shape.body_size;

	kp_cpus_fold(family);
	reply->size = shape.header_size;
	reply->nr_events = family->nr_events;
	reply->time_enabled =
		sum_slots(family, shape.nr_turn_times, elements, (void *)reply + size);
	if (family->needs & (KP_NEEDS_WAITS | KP_NEEDS_LEVELS))
		put_resources(family, elements);
	/* Last, because a fold is what finds a failure. */
	if (kp_status_has_new_failure(family))
		return -ENODATA;
	return copy_to_user(buffer, reply, size) ? -EFAULT : size;
}

ssize_t kp_read(const struct kp_family *family, char __user *buffer, size_t room)
{
	struct reply_shape shape = { .body_size =
					     family->nr_events * sizeof(struct kinperf_total) };
	const size_t turns_size = family->nr_events * sizeof(u64);
	u64 small[SMALL_READ_SIZE / sizeof(u64)] = {};
	struct kinperf_totals *reply = (struct kinperf_totals *)small;
	ssize_t result;

	if (room < KINPERF_FIRST_SIZE_TOTALS + shape.body_size)
		return -EMSGSIZE;
	if (kp_shares_pmu(family) &&
	    room >= KINPERF_FIRST_SIZE_TOTALS + shape.body_size + turns_size) {
		shape.nr_turn_times = family->nr_events;
		shape.body_size += turns_size;
	}
	shape.header_size =
		kp_sized_fit(room - shape.body_size, KINPERF_FIRST_SIZE_TOTALS, sizeof(*reply));
	if (shape.header_size + 2 * shape.body_size > sizeof(small))
		reply = kvzalloc(shape.header_size + 2 * shape.body_size, GFP_KERNEL);
	if (!reply)
		return -ENOMEM;
	result = read_totals(family, reply, shape, buffer);
	if (reply != (void *)small)
		kvfree(reply);
	return result;
}
