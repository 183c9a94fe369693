// SPDX-License-Identifier: GPL-2.0
/*
 * Samples: when one is due, and writing it. Called for the running member with interrupts off, from
 * the timer, a page fault or a counter's overflow, which may be an NMI. It takes no lock.
 */
#include <linux/poll.h>
#include <linux/sched/clock.h>
#include <asm/irq_regs.h>

#include "counter.h"
#include "fold.h"
#include "member.h"
#include "record.h"
#include "sample.h"
#include "slot.h"
#include "status.h"
#include "unwind.h"

#define CHAIN_PARTS (KINPERF_SAMPLE_KERNEL_CHAIN | KINPERF_SAMPLE_USER_CHAIN)
#define THROTTLE_WINDOWS_PER_SECOND 100
/* What perf puts in hw.interrupts when it throttles an event. */
#define PERF_THROTTLED U64_MAX

/* One for an NMI, and one for what it may interrupt. */
static DEFINE_PER_CPU(struct kp_chain, chains[2]);

/* One timer run, fault or overflow. However many samples it makes, totals are gathered once. */
struct occasion {
	struct pt_regs *regs;
	u64 address;
	u64 period;
	bool has_folded;
	const struct kp_slot *last_summed;
};

static size_t size_of(const struct kp_family *family, size_t chain_length, bool has_user_mode)
{
	const u32 parts = family->sample_parts;
	size_t words = 0;

	if (parts & KINPERF_SAMPLE_TOTALS)
		words += 1 + family->nr_events;
	if (parts & CHAIN_PARTS)
		words += 1 + chain_length;
	if (parts & KINPERF_SAMPLE_USER_STACK) {
		words += 2;
		if (has_user_mode)
			words += KP_NR_USER_REGS +
				 (family->stack_size ? family->stack_size / sizeof(u64) + 1 : 0);
	}
	return sizeof(struct kinperf_sample) + words * sizeof(u64);
}

/* Counts dyn_size even while there is no stack, so that the result grows as stack_size does. */
size_t kp_sample_max_size(const struct kp_family *family)
{
	return size_of(family, KP_MAX_CHAIN_LENGTH, true) + (family->stack_size ? 0 : sizeof(u64));
}

/* Single loads, since an NMI cannot wait for the fold that it interrupted. */
static void sum_family(struct kp_slot *slot)
{
	const struct kinperf_mapping *layout = slot->family->mapping.layout;

	for (unsigned int i = 0; i < slot->nr_events; i++) {
		const void *value = kp_mapping_at(&slot->family->mapping,
						  layout->slot_offset + layout->slot_values_offset +
							  i * sizeof(u64));
		u64 total = 0;

		for (unsigned int cpu = 0; cpu < layout->nr_cpus; cpu++) {
			total += READ_ONCE(*(const u64 *)value);
			value += layout->slot_stride;
		}
		WRITE_ONCE(slot->events[i].family_total, total);
	}
}

static u64 *put_totals(u64 *out, const struct kp_slot *slot)
{
	*out++ = slot->nr_events;
	for (unsigned int i = 0; i < slot->nr_events; i++)
		*out++ = READ_ONCE(slot->events[i].family_total);
	return out;
}

static u64 *put_chain(u64 *out, const struct kp_chain *chain)
{
	*out++ = chain->length;
	memcpy(out, chain->entries, chain->length * sizeof(u64));
	return out + chain->length;
}

static void put_user_stack(u64 *out, struct pt_regs *user, u32 size)
{
	if (!user) {
		*out++ = PERF_SAMPLE_REGS_ABI_NONE;
		*out = 0;
		return;
	}
	*out++ = kp_user_abi(user);
	kp_copy_user_regs(out, user);
	out += KP_NR_USER_REGS;
	*out++ = size;
	if (size)
		out[size / sizeof(u64)] = kp_copy_user_stack(out, user, size);
}

static void write_sample(struct kp_slot *slot, unsigned int event, const struct occasion *occasion)
{
	const struct kp_family *family = slot->family;
	struct kp_chain *chain = this_cpu_ptr(&chains[!!in_nmi()]);
	const struct kp_ids ids = kp_ids_of(family, current);
	struct pt_regs *user = kp_user_regs(occasion->regs);
	const u32 parts = family->sample_parts;
	struct kinperf_sample *sample;
	u64 time, *out;
	u32 size;

	chain->length = 0;
	if (parts & KINPERF_SAMPLE_KERNEL_CHAIN && !user_mode(occasion->regs))
		kp_unwind_kernel(chain, occasion->regs);
	if (parts & KINPERF_SAMPLE_USER_CHAIN && user)
		kp_unwind_user(chain, user);

	size = size_of(family, chain->length, user);
	sample = kp_ring_reserve(&slot->ring, size, KP_RANK_SAMPLE, &time);
	if (!sample)
		return;
	*sample = (struct kinperf_sample){
		.header.type = PERF_RECORD_SAMPLE,
		.header.misc = user_mode(occasion->regs) ? PERF_RECORD_MISC_USER :
							   PERF_RECORD_MISC_KERNEL,
		.header.size = size,
		.id = event + 1,
		.ip = instruction_pointer(occasion->regs),
		.pid = ids.pid,
		.tid = ids.tid,
		.time = time,
		.address = occasion->address,
		.cpu = smp_processor_id(),
		.period = occasion->period,
	};
	out = (u64 *)(sample + 1);
	if (parts & KINPERF_SAMPLE_TOTALS)
		out = put_totals(out, slot);
	if (parts & CHAIN_PARTS)
		out = put_chain(out, chain);
	if (parts & KINPERF_SAMPLE_USER_STACK)
		put_user_stack(out, user, family->stack_size);
	kp_ring_commit(&slot->ring);
}

static void take_sample(struct kp_slot *slot, unsigned int event, struct occasion *occasion)
{
	const bool is_nested = READ_ONCE(slot->is_sampling);

	/*
	 * An NMI's sample may land on either side of the one that it interrupts. It reuses that
	 * one's totals, so that they cannot go backwards along the ring.
	 */
	WRITE_ONCE(slot->is_sampling, true);
	barrier();
	if (slot->family->sample_parts & KINPERF_SAMPLE_TOTALS && !is_nested &&
	    occasion->last_summed != slot)
		sum_family(slot);
	occasion->last_summed = slot;
	write_sample(slot, event, occasion);
	barrier();
	WRITE_ONCE(slot->is_sampling, is_nested);

	if (READ_ONCE(slot->family->fasync))
		kp_status_notify(slot->family, EPOLLIN);
}

static void set_throttled(struct kp_slot *slot, unsigned int event, bool is_throttled)
{
	if (likely(slot->events[event].is_throttled == is_throttled))
		return;
	slot->events[event].is_throttled = is_throttled;
	kp_record_throttle(slot->family, __this_cpu_read(kp_cpus.member), event, is_throttled);
}

/* For events whose rate CREATE cannot know. */
static bool is_within_rate(struct kp_slot *slot, unsigned int event)
{
	const u32 rate = slot->family->max_sample_rate;
	const u32 allowance = DIV_ROUND_UP(rate, THROTTLE_WINDOWS_PER_SECOND);
	struct kp_slot_event *state = &slot->events[event];
	const u64 now = local_clock();

	if (now - state->window_start >= (u64)allowance * NSEC_PER_SEC / rate) {
		state->window_start = now;
		state->window_samples = 0;
	}
	set_throttled(slot, event, state->window_samples >= allowance);
	state->window_samples += !state->is_throttled;
	return !state->is_throttled;
}

/* Member time until the first of this CPU's clocks is due; not positive if one is overdue. */
s64 kp_sample_next_delay(const struct kp_cpu *cpu)
{
	s64 delay = S64_MAX;

	for (unsigned int i = 0; i < cpu->nr_slots; i++) {
		const struct kp_slot *slot = cpu->slots[i];

		for (unsigned int event = 0; event < slot->nr_events; event++) {
			if (slot->family->events[event].trigger == KP_TRIGGER_TIMER)
				delay = min(delay, slot->events[event].countdown);
		}
	}
	return delay;
}

static void sample_clock(struct kp_slot *slot, unsigned int index, struct occasion *occasion)
{
	const struct kp_event *event = &slot->family->events[index];
	s64 *countdown = &slot->events[index].countdown;

	if (event->trigger != KP_TRIGGER_TIMER || *countdown > 0)
		return;
	occasion->period = (1 + abs(*countdown) / event->period) * event->period;
	*countdown += occasion->period;
	if (occasion->regs && !kp_event_excludes(event, occasion->regs))
		take_sample(slot, index, occasion);
}

/* From the timer, after a fold. */
void kp_sample_clocks(const struct kp_cpu *cpu)
{
	struct occasion occasion = { .regs = get_irq_regs() };

	for (unsigned int i = 0; i < cpu->nr_slots; i++) {
		for (unsigned int event = 0; event < cpu->slots[i]->nr_events; event++)
			sample_clock(cpu->slots[i], event, &occasion);
	}
}

static void count_down(struct kp_slot *slot, unsigned int index, struct occasion *occasion)
{
	const u64 period = slot->family->events[index].period;

	if (--slot->events[index].countdown)
		return;
	slot->events[index].countdown = period;
	if (!is_within_rate(slot, index))
		return;
	if (slot->family->sample_parts & KINPERF_SAMPLE_TOTALS && !occasion->has_folded) {
		kp_fold();
		occasion->has_folded = true;
	}
	occasion->period = period;
	take_sample(slot, index, occasion);
}

/* perf may throttle a sampler at an overflow that is not a member's sample, and tells nobody. */
void kp_sample_note_throttling(struct kp_slot *slot, unsigned int index)
{
	const struct kp_counter *sampler = slot->family->events[index].sampler;
	const struct perf_event *source = rcu_dereference_sched(this_cpu_ptr(sampler->cpus)->event);

	if (source && source->hw.interrupts == PERF_THROTTLED)
		set_throttled(slot, index, true);
}

static void pass_overflow(struct kp_slot *slot, unsigned int index, struct occasion *occasion)
{
	/* The filter also drops what skidded into the kernel, with its address. */
	if (!kp_event_excludes(&slot->family->events[index], occasion->regs) &&
	    is_within_rate(slot, index))
		take_sample(slot, index, occasion);
	kp_sample_note_throttling(slot, index);
}

/* Offer what @source saw, or the fault probes for NULL, to each event that is sampled by it. */
static void offer(const struct perf_event *source, struct occasion occasion)
{
	const struct kp_counter *sampler = source ? source->overflow_handler_context : NULL;
	const struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);
	const struct kp_member *member = READ_ONCE(cpu->member);

	/* In the middle of a switch the plan is already the next task's. */
	if (!member || READ_ONCE(member->task) != current)
		return;

	for (unsigned int i = 0; i < cpu->nr_slots; i++) {
		struct kp_slot *slot = cpu->slots[i];

		for (unsigned int index = 0; index < slot->nr_events; index++) {
			const struct kp_event *event = &slot->family->events[index];

			if (event->trigger < KP_TRIGGER_FAULT_PROBE || event->sampler != sampler)
				continue;
			if (event->trigger == KP_TRIGGER_OVERFLOW)
				pass_overflow(slot, index, &occasion);
			else if (!kp_event_excludes(event, occasion.regs))
				count_down(slot, index, &occasion);
		}
	}
}

void kp_sample_fault(struct pt_regs *regs, unsigned long address)
{
	offer(NULL, (struct occasion){ .regs = regs, .address = address });
}

void kp_sample_overflow(struct perf_event *source, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const bool is_fault = source->attr.type == PERF_TYPE_SOFTWARE;
	const struct occasion occasion = {
		.regs = regs,
		.address = is_fault && data->sample_flags & PERF_SAMPLE_ADDR ? data->addr : 0,
		.period = data->period,
	};
	unsigned long flags;

	/* Software counters call with interrupts on. */
	local_irq_save(flags);
	offer(source, occasion);
	local_irq_restore(flags);
}
