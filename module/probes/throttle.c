// SPDX-License-Identifier: GPL-2.0
/*
 * Throttling: holds back the samples of an event that come faster than max_sample_rate, and records
 * when that, or perf's own throttling, begins and ends. With interrupts off, or in an NMI.
 */
#include "probes/effort.h"
#include "probes/record.h"
#include "probes/sample.h"
#include "probes/throttle.h"
#include "state/counter.h"
#include "state/cpu.h"
#include "state/slot.h"

#define THROTTLE_WINDOWS_PER_SECOND 100
/* What perf puts in hw.interrupts when it throttles an event. */
#define PERF_THROTTLED U64_MAX

static noinline void change_throttled(struct kp_slot *slot, struct kp_sampling *sampling,
				      struct kp_occasion *occasion)
{
	sampling->is_throttled = !sampling->is_throttled;
	if (sampling->is_throttled && slot->ring.state)
		local64_inc((local64_t *)&slot->ring.state->throttles);
	if (occasion->effort_left <= 0) {
		kp_sample_lose(slot, sampling->event);
		return;
	}
	occasion->effort_left -= KP_EFFORT_RECORD;
	kp_record_throttle(slot->family, __this_cpu_read(kp_cpus.member), sampling->event->index,
			   sampling->is_throttled);
}

/* For events whose rate CREATE cannot know. @now is by local_clock(). */
bool kp_throttle_admits(struct kp_slot *slot, struct kp_sampling *sampling, u64 now,
			struct kp_occasion *occasion)
{
	const u32 rate = slot->family->max_sample_rate;
	const u32 per_window = DIV_ROUND_UP(rate, THROTTLE_WINDOWS_PER_SECOND);
	bool is_admitted;

	if (now - sampling->window_start >= (u64)per_window * NSEC_PER_SEC / rate) {
		sampling->window_start = now;
		sampling->window_samples = 0;
	}
	is_admitted = sampling->window_samples < per_window;
	sampling->window_samples += is_admitted;
	if (unlikely(sampling->is_throttled == is_admitted))
		change_throttled(slot, sampling, occasion);
	return is_admitted;
}

/* perf may throttle a sampler at an overflow that is not a member's sample, and tells nobody. */
void kp_throttle_follow_perf(struct kp_slot *slot, struct kp_sampling *sampling,
			     struct kp_occasion *occasion, bool is_members_overflow)
{
	struct kinperf_ring_state *ring = slot->ring.state;
	const struct kp_counter *sampler =
		READ_ONCE(slot->family->sources[sampling->event->source].sampler);
	const struct perf_event *event =
		sampler ? rcu_dereference_sched(this_cpu_ptr(sampler->cpus)->event) : NULL;

	if (!event || event->hw.interrupts != PERF_THROTTLED || sampling->is_throttled)
		return;
	change_throttled(slot, sampling, occasion);
	if (ring)
		local64_inc((local64_t *)(is_members_overflow ? &ring->kernel_throttles :
								&ring->outsider_throttles));
}
