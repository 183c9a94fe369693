// SPDX-License-Identifier: GPL-2.0
/*
 * Triggers: finds the samples that a timer run, a page fault, a counter's overflow or the end of a
 * wait makes due, and takes as many as its effort allows. With interrupts off, or in an NMI.
 */
#include <asm/irq_regs.h>

#include "base/compat.h"
#include "base/unwind.h"
#include "probes/effort.h"
#include "probes/fold.h"
#include "probes/sample.h"
#include "probes/throttle.h"
#include "probes/trigger.h"
#include "state/member.h"
#include "state/rights.h"

#define MAX_CLOCK_SLACK (100 * NSEC_PER_USEC)

/* What privileged families have spent leaves a user one sample, but the user's own folds may not. */
static int effort_for_unprivileged(const struct kp_plan *plan, int effort_left)
{
	if (plan->unprivileged_effort >= KP_EFFORT_ALLOWED)
		return 0;
	return max(effort_left - (int)plan->unprivileged_effort, 1);
}

/*
 * The @i-th slot of @plan, to be asked for in order. Privileged families come first and pay only for
 * their own fixed effort, so nothing that a user asks for costs them a sample.
 */
static __always_inline struct kp_slot *begin_slot(const struct kp_plan *plan, unsigned int i,
						  struct kp_occasion *occasion)
{
	if (!i)
		occasion->effort_left = max(KP_EFFORT_ALLOWED - (int)plan->privileged_effort, 1);
	if (i == plan->nr_privileged)
		occasion->effort_left = effort_for_unprivileged(plan, occasion->effort_left);
	return plan->slots[i];
}

/* If not, it has been counted as lost. Only a sample with parts is dear enough to ask for room. */
static __always_inline bool is_affordable(struct kp_slot *slot, const struct kp_event *event,
					  const struct kp_occasion *occasion)
{
	if (likely(occasion->effort_left > 0) &&
	    (!slot->family->sample_parts || kp_sample_may_fit(slot, occasion)))
		return true;
	kp_sample_lose(slot, event);
	return false;
}

/*
 * The timer follows the wall clock, and members' time falls behind that at every exit and every
 * switch to an outsider. Set for the very moment, it would come too early again and again. The
 * countdown keeps what is overdue, so this shifts a clock's samples and does not thin them out.
 */
static __always_inline s64 slack_of(const struct kp_sampling *sampling)
{
	return min_t(u64, sampling->period / 4, MAX_CLOCK_SLACK);
}

/* Member time until the first of this CPU's clocks must be sampled; not positive if that is past. */
s64 kp_next_clock_delay(const struct kp_cpu *cpu)
{
	const struct kp_sampling *sampling;
	s64 delay = S64_MAX;

	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		kp_for_each_sampling(sampling, cpu->plan.slots[i]) {
			if (sampling->trigger == KP_TRIGGER_TIMER)
				delay = min(delay, sampling->countdown + slack_of(sampling));
		}
	}
	return delay;
}

/* For a countdown that has run out: starts it again, and returns all the periods that have passed. */
static __always_inline u64 take_periods(struct kp_sampling *sampling)
{
	const u64 period = sampling->period;
	const u64 passed = (1 + (u64)-sampling->countdown / period) * period;

	sampling->countdown += passed;
	return passed;
}

static void offer_clock(struct kp_slot *slot, struct kp_sampling *sampling,
			struct kp_occasion *occasion)
{
	const struct kp_event *event = sampling->event;

	if (sampling->trigger != KP_TRIGGER_TIMER || sampling->countdown > 0)
		return;
	occasion->period = take_periods(sampling);
	if (occasion->regs && !kp_event_excludes(event, occasion->regs) &&
	    is_affordable(slot, event, occasion))
		kp_sample_take(slot, event, occasion);
}

/* From the timer, after a fold. */
__always_inline void kp_trigger_clocks(const struct kp_cpu *cpu)
{
	struct kp_occasion occasion = { .regs = get_irq_regs() };
	struct kp_sampling *sampling;

	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		struct kp_slot *slot = begin_slot(&cpu->plan, i, &occasion);

		kp_for_each_sampling(sampling, slot)
			offer_clock(slot, sampling, &occasion);
	}
}

/* A member's wait of @length has ended, or was extended by that. Returns whether a sample is due. */
noinline bool kp_count_down_waits(struct kp_slot *slot, u64 length, bool is_extension)
{
	struct kp_sampling *sampling;
	bool is_due = false;

	if (!length || !kp_family_is(slot->family, KINPERF_STATUS_ENABLED))
		return false;
	kp_for_each_sampling(sampling, slot) {
		if (sampling->trigger != KP_TRIGGER_RESUME)
			continue;
		/* The last member was gone again before its interrupt came. */
		if (unlikely(sampling->countdown <= 0) && !is_extension) {
			take_periods(sampling);
			kp_ring_lose(&slot->ring);
		}
		sampling->countdown -= length;
		is_due |= sampling->countdown <= 0;
	}
	return is_due;
}

static bool is_wait_due(const struct kp_sampling *sampling)
{
	return sampling->trigger == KP_TRIGGER_RESUME && sampling->countdown <= 0;
}

/* NULL also for a member that is exiting and has no user mode any more, which is no loss. */
static struct pt_regs *user_regs_of_wait(struct kp_slot *slot)
{
	struct pt_regs *regs = kp_saved_user_regs(current);

	/* A privileged program is in memory before the exec probe, which a failed exec never reaches. */
	if (!regs || kp_family_may_take(slot->family, current))
		return regs;
	kp_ring_lose(&slot->ring);
	return NULL;
}

/* *@interrupted is looked for only once. Only privileged families have kernel mode. */
static struct pt_regs *regs_of_wait(struct kp_slot *slot, const struct kp_event *event,
				    struct pt_regs **interrupted, struct kp_occasion *occasion)
{
	if (event->request.flags & KINPERF_EVENT_EXCLUDE_KERNEL)
		return user_regs_of_wait(slot);
	if (!*interrupted) {
		*interrupted = kp_interrupted_regs() ?: kp_saved_user_regs(current);
		occasion->effort_left -= KP_EFFORT_INTERRUPTED_REGS;
	}
	return *interrupted;
}

/* From an interrupt that comes as soon as the switch to a member is over. */
void kp_trigger_resume(void)
{
	const struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);
	struct pt_regs *interrupted = NULL;
	struct kp_occasion occasion = {};
	const u64 now = local_clock();
	struct kp_sampling *sampling;

	if (!cpu->member || cpu->member->task != current)
		return;
	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		struct kp_slot *slot = begin_slot(&cpu->plan, i, &occasion);

		kp_for_each_sampling(sampling, slot) {
			if (!is_wait_due(sampling))
				continue;
			occasion.period = take_periods(sampling);
			occasion.regs =
				regs_of_wait(slot, sampling->event, &interrupted, &occasion);
			if (occasion.regs && !kp_event_excludes(sampling->event, occasion.regs) &&
			    kp_throttle_admits(slot, sampling, now, &occasion) &&
			    is_affordable(slot, sampling->event, &occasion))
				kp_sample_take(slot, sampling->event, &occasion);
		}
	}
}

/* For a member that has waited for @length, and still does. */
void kp_trigger_snapshot(struct kp_slot *slot, u64 length, struct kp_snapshot *snapshot)
{
	struct kp_occasion occasion = { .regs = &snapshot->regs, .effort_left = KP_EFFORT_ALLOWED };
	struct kp_sampling *sampling;

	if (!kp_count_down_waits(slot, length, false))
		return;
	kp_for_each_sampling(sampling, slot) {
		if (!is_wait_due(sampling))
			continue;
		occasion.period = take_periods(sampling);
		/* The wait is in the kernel, but a snapshot has nothing of that. */
		if (snapshot->is_denied || kp_event_excludes(sampling->event, occasion.regs))
			kp_ring_lose(&slot->ring);
		else if (is_affordable(slot, sampling->event, &occasion))
			kp_sample_snapshot(slot, sampling->event, &occasion, snapshot);
	}
}

static void offer_fault(struct kp_slot *slot, struct kp_sampling *sampling, u64 *now,
			struct kp_occasion *occasion)
{
	const struct kp_event *event = sampling->event;

	if (kp_event_excludes(event, occasion->regs) || --sampling->countdown)
		return;
	sampling->countdown = sampling->period;
	*now = *now ?: local_clock();
	if (!kp_throttle_admits(slot, sampling, *now, occasion) ||
	    !is_affordable(slot, event, occasion))
		return;
	if (slot->family->sample_parts & KINPERF_SAMPLE_TOTALS && !occasion->has_folded) {
		kp_fold();
		occasion->has_folded = true;
	}
	occasion->period = sampling->period;
	kp_sample_take(slot, event, occasion);
}

static void offer_overflow(struct kp_slot *slot, struct kp_sampling *sampling, u64 *now,
			   struct kp_occasion *occasion)
{
	*now = *now ?: local_clock();
	/* The filter also drops what skidded into the kernel, with its address. */
	if (!kp_event_excludes(sampling->event, occasion->regs) &&
	    kp_throttle_admits(slot, sampling, *now, occasion) &&
	    is_affordable(slot, sampling->event, occasion))
		kp_sample_take(slot, sampling->event, occasion);
	kp_throttle_follow_perf(slot, sampling, occasion, true);
}

static bool is_triggered_by(const struct kp_sampling *sampling, const struct kp_counter *sampler)
{
	if (!sampler)
		return sampling->trigger == KP_TRIGGER_FAULT_PROBE;
	return sampling->trigger == KP_TRIGGER_EACH_EVENT ||
	       sampling->trigger == KP_TRIGGER_OVERFLOW;
}

/* Offer what @sampler saw, or the fault probes for NULL, to each event that is sampled by it. */
static void offer(const struct kp_counter *sampler, struct kp_occasion *occasion)
{
	const struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);
	const struct kp_member *member = READ_ONCE(cpu->member);
	struct kp_sampling *sampling;
	u64 now = 0; /* read once, and only if a sample is due */

	/* In the middle of a switch the plan is already the next task's. */
	if (!member || READ_ONCE(member->task) != current)
		return;

	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		struct kp_slot *slot = begin_slot(&cpu->plan, i, occasion);

		kp_for_each_sampling(sampling, slot) {
			const struct kp_event *event = sampling->event;

			if (!is_triggered_by(sampling, sampler) ||
			    READ_ONCE(slot->family->sources[event->source].sampler) != sampler)
				continue;
			if (sampling->trigger == KP_TRIGGER_OVERFLOW)
				offer_overflow(slot, sampling, &now, occasion);
			else
				offer_fault(slot, sampling, &now, occasion);
		}
	}
}

/* Inlined, its stack frame would cost every fault, an outsider's too. */
noinline void kp_trigger_fault(struct pt_regs *regs, unsigned long address)
{
	offer(NULL, &(struct kp_occasion){ .regs = regs, .address = address });
}

void kp_trigger_overflow(struct perf_event *overflowed, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	const bool is_fault = overflowed->attr.type == PERF_TYPE_SOFTWARE;
	struct kp_occasion occasion = {
		.regs = regs,
		.address = is_fault && kp_sample_has_address(data) ? data->addr : 0,
		.period = data->period,
	};
	unsigned long flags;

	/* Software counters call with interrupts on. */
	local_irq_save(flags);
	offer(overflowed->overflow_handler_context, &occasion);
	local_irq_restore(flags);
}
