// SPDX-License-Identifier: GPL-2.0
/*
 * Samples: what goes in one, and writing it. Called with interrupts off or in an NMI, so it takes no
 * lock. trigger.c decides when one is due.
 */
#include <linux/poll.h>

#include "base/unwind.h"
#include "probes/effort.h"
#include "probes/record.h"
#include "probes/sample.h"
#include "state/slot.h"

#define CHAIN_PARTS (KINPERF_SAMPLE_KERNEL_CHAIN | KINPERF_SAMPLE_USER_CHAIN)

/*
 * Two for each CPU: one for an NMI, and one for what it may interrupt. They are allocated, since the
 * static per-CPU data of all modules together must fit in 8 KiB.
 */
static struct kp_chains __percpu *occasion_chains __read_mostly;

/* What differs between one family's samples. */
struct contents {
	struct pt_regs *user; /* NULL for a task with no user mode */
	struct kp_frames frames;
	const struct kp_snapshot *snapshot; /* NULL if the sample is of the running task */
};

static __always_inline void put_totals(struct kp_cursor *cursor, const struct kp_family *family)
{
	const struct kp_reading *readings;
	u64 *values;

	kp_put_word(cursor, family->nr_events);
	values = kp_take_words(cursor, family->nr_events);
	if (!values)
		return;
	readings = this_cpu_ptr(family->slots)->readings;
	for (unsigned int i = 0; i < family->nr_events; i++)
		values[i] = READ_ONCE(readings[family->events[i].source].family_total);
}

static __always_inline u64 copy_stack(u64 *words, const struct contents *contents, u32 size)
{
	if (!contents->snapshot)
		return kp_copy_user_memory(words, user_stack_pointer(contents->user), size);
	memcpy(words, contents->snapshot->stack, contents->snapshot->stack_length);
	return contents->snapshot->stack_length;
}

static __always_inline void put_user_stack(struct kp_cursor *cursor,
					   const struct contents *contents, u32 size)
{
	struct pt_regs *user = contents->user;
	u64 *words;

	kp_put_word(cursor, user ? kp_user_abi(user) : PERF_SAMPLE_REGS_ABI_NONE);
	if (!user) {
		kp_put_word(cursor, 0);
		return;
	}
	words = kp_take_words(cursor, KP_NR_USER_REGS);
	if (words)
		kp_copy_user_regs(words, user);
	kp_put_word(cursor, size);
	if (!size)
		return;
	words = kp_take_words(cursor, size / sizeof(u64));
	kp_put_word(cursor, words ? copy_stack(words, contents, size) : 0);
}

/*
 * The one description of what follows struct kinperf_sample. It writes the parts at @words, unless
 * that is NULL, and returns the size of the whole sample.
 */
static __always_inline size_t lay_out_parts(u64 *words, const struct kp_family *family, u32 parts,
					    const struct contents *contents)
{
	struct kp_cursor cursor = { words };

	if (parts & KINPERF_SAMPLE_TOTALS)
		put_totals(&cursor, family);
	if (parts & CHAIN_PARTS)
		kp_put_chain(&cursor, &contents->frames);
	if (parts & KINPERF_SAMPLE_USER_STACK)
		put_user_stack(&cursor, contents, family->stack_size);
	return sizeof(struct kinperf_sample) + cursor.count * sizeof(u64);
}

/* For CREATE. It counts dyn_size even with no stack, so that it grows just as stack_size does. */
size_t kp_sample_max_size(const struct kp_family *family)
{
	const struct contents largest = {
		.user = task_pt_regs(current),
		.frames = { raw_cpu_ptr(occasion_chains), KINPERF_MAX_CHAIN - 1, 1 },
	};
	const bool lacks_dyn_size = family->sample_parts & KINPERF_SAMPLE_USER_STACK &&
				    !family->stack_size;

	return lay_out_parts(NULL, family, family->sample_parts, &largest) +
	       (lacks_dyn_size ? sizeof(u64) : 0);
}

/* False if the ring has no room even for a sample whose chain is empty. */
bool kp_sample_may_fit(struct kp_slot *slot, const struct kp_occasion *occasion)
{
	const struct kp_family *family = slot->family;
	const struct contents smallest = {
		.user = kp_user_regs(occasion->regs),
		.frames.chains = this_cpu_ptr(occasion_chains),
	};

	if (family->outlet)
		return true;
	return kp_ring_has_room(&slot->ring,
				lay_out_parts(NULL, family, family->sample_parts, &smallest),
				KP_RANK_SAMPLE);
}

/* Single loads, since an NMI cannot wait for the fold that it interrupted. */
static void sum_family(struct kp_slot *slot, struct kp_occasion *occasion)
{
	const struct kp_family *family = slot->family;
	const struct kinperf_mapping *layout = family->mapping.layout;
	const u64 *first_values = kp_slot_values(kp_totals_on(family, 0));

	for (unsigned int i = 0; i < family->nr_sources; i++) {
		const void *value = first_values + family->sources[i].event->index;
		u64 total = 0;

		if (unlikely(family->sources[i].event->needs & KP_NEEDS_LEVELS))
			total = kp_family_level(family, family->sources[i].event);
		for (unsigned int cpu = 0; cpu < layout->nr_cpus; cpu++) {
			total += READ_ONCE(*(const u64 *)value);
			value += layout->slot_stride;
		}
		WRITE_ONCE(slot->readings[i].family_total, total);
	}
	occasion->effort_left -= family->nr_sources * layout->nr_cpus * KP_EFFORT_WORD;
}

/* @frames starts as zeros. @parts are KINPERF_SAMPLE_*, and @user is NULL for no user mode. */
void kp_sample_unwind(struct kp_frames *frames, u32 parts, struct pt_regs *user,
		      struct kp_occasion *occasion)
{
	struct kp_chains *chains = this_cpu_ptr(occasion_chains) + !!in_nmi();

	frames->chains = chains;
	if (parts & KINPERF_SAMPLE_KERNEL_CHAIN && !user_mode(occasion->regs)) {
		if (!occasion->has_kernel_chain) {
			kp_unwind_kernel(&chains->kernel, occasion->regs);
			occasion->effort_left -= chains->kernel.length * KP_EFFORT_KERNEL_FRAME;
			occasion->has_kernel_chain = true;
		}
		frames->nr_kernel = chains->kernel.length;
	}
	if (parts & KINPERF_SAMPLE_USER_CHAIN && user) {
		if (!occasion->has_user_chain) {
			kp_unwind_user(&chains->user, user);
			occasion->effort_left -= chains->user.length * KP_EFFORT_USER_FRAME;
			occasion->has_user_chain = true;
		}
		frames->nr_user = min(chains->user.length, KINPERF_MAX_CHAIN - frames->nr_kernel);
	}
}

static __always_inline void write_sample(struct kp_slot *slot, const struct kp_event *event,
					 u32 parts, struct kp_occasion *occasion,
					 const struct kp_snapshot *snapshot)
{
	const struct kp_family *family = slot->family;
	const struct kp_ids ids = kp_ids_of(family, snapshot ? snapshot->task : current);
	struct contents contents = { .user = kp_user_regs(occasion->regs), .snapshot = snapshot };
	struct kinperf_sample *sample;
	u64 time;
	u32 size;

	if (parts & CHAIN_PARTS)
		kp_sample_unwind(&contents.frames, parts, contents.user, occasion);
	size = lay_out_parts(NULL, family, parts, &contents);
	occasion->effort_left -= KP_EFFORT_RECORD + size / sizeof(u64) * KP_EFFORT_WORD;

	sample = kp_ring_reserve(&slot->ring, size, KP_RANK_SAMPLE, &time);
	if (!sample)
		return;
	*sample = (struct kinperf_sample){
		.header.type = PERF_RECORD_SAMPLE,
		.header.misc = user_mode(occasion->regs) ? PERF_RECORD_MISC_USER :
							   PERF_RECORD_MISC_KERNEL,
		.header.size = size,
		.id = event->index + 1,
		.ip = instruction_pointer(occasion->regs),
		.pid = ids.pid,
		.tid = ids.tid,
		.time = time,
		.address = occasion->address,
		.cpu = smp_processor_id(),
		.period = occasion->period,
	};
	lay_out_parts((u64 *)(sample + 1), family, parts, &contents);
	kp_ring_commit(&slot->ring);
}

/* @parts are the family's. Where they are known to be none, all code for them drops out. */
static __always_inline void take_sample(struct kp_slot *slot, const struct kp_event *event,
					u32 parts, struct kp_occasion *occasion,
					const struct kp_snapshot *snapshot)
{
	const bool is_nested = READ_ONCE(slot->is_sampling);

	/*
	 * An NMI's sample may land on either side of the one that it interrupts. It reuses that
	 * one's totals, so that they cannot go backwards along the ring.
	 */
	WRITE_ONCE(slot->is_sampling, true);
	barrier();
	if (parts & KINPERF_SAMPLE_TOTALS && !is_nested && occasion->last_summed != slot)
		sum_family(slot, occasion);
	occasion->last_summed = slot;
	write_sample(slot, event, parts, occasion, snapshot);
	barrier();
	WRITE_ONCE(slot->is_sampling, is_nested);

	if (READ_ONCE(slot->family->notifier.fasync))
		kp_notify(&slot->family->notifier, EPOLLIN);
}

static noinline void take_with_parts(struct kp_slot *slot, const struct kp_event *event,
				     struct kp_occasion *occasion)
{
	take_sample(slot, event, slot->family->sample_parts, occasion, NULL);
}

/* Of the running member. */
void kp_sample_take(struct kp_slot *slot, const struct kp_event *event,
		    struct kp_occasion *occasion)
{
	if (slot->family->outlet)
		slot->family->outlet->sample(slot->family, event->index, occasion);
	else if (slot->family->sample_parts)
		take_with_parts(slot, event, occasion);
	else
		take_sample(slot, event, 0, occasion, NULL);
}

/* Counts one that was due and is not taken. */
void kp_sample_lose(struct kp_slot *slot, const struct kp_event *event)
{
	if (slot->family->outlet)
		slot->family->outlet->lose_sample(slot->family, event->index);
	else
		kp_ring_lose(&slot->ring);
}

/* Of another, whose registers the occasion has. Not in an NMI. */
void kp_sample_snapshot(struct kp_slot *slot, const struct kp_event *event,
			struct kp_occasion *occasion, const struct kp_snapshot *snapshot)
{
	this_cpu_ptr(occasion_chains)->user = snapshot->chain;
	occasion->has_user_chain = true;
	take_sample(slot, event, slot->family->sample_parts, occasion, snapshot);
}

int kp_samples_init(void)
{
	occasion_chains = __alloc_percpu(2 * sizeof(struct kp_chains), L1_CACHE_BYTES);
	return occasion_chains ? 0 : -ENOMEM;
}

void kp_samples_exit(void)
{
	free_percpu(occasion_chains);
}
