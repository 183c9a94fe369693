// SPDX-License-Identifier: GPL-2.0
/* The kernel's limit binds only a PMU's interrupts. The module takes all other samples itself. */
#include "rate.h"

#include <inttypes.h>

#include "family/diagnosis.h"
#include "family/events.h"
#include "family/family.h"
#include "util/message.h"

#define MODULE_LIMIT "/sys/module/kinperf/parameters/max_sample_rate"
#define KERNEL_LIMIT "kernel.perf_event_max_sample_rate"
#define THROTTLED "sampling was throttled %" PRIu64 " time%s"
#define UNDER_SAMPLED ", so busy stretches are under-sampled; "

static uint64_t module_limit(void)
{
	return module_info()->limits[KINPERF_LIMIT_SAMPLE_RATE];
}

uint64_t rate_within_module_limit(uint64_t wanted)
{
	if (wanted <= module_limit())
		return wanted;
	if (wanted != HIGHEST_FREQUENCY)
		print_note("%" PRIu64 " samples a second is past the limit, so taking %" PRIu64
			   "; raise " MODULE_LIMIT " for more",
			   wanted, module_limit());
	return module_limit();
}

static bool is_sampled_by_pmu(const struct kinperf_event *event)
{
	return event->type != PERF_TYPE_SOFTWARE && event->type != KINPERF_TYPE_RESOURCE;
}

void rate_fit_kernel_limit(struct kinperf_events *events, bool quietly)
{
	const uint64_t limit = kernel_max_sample_rate();

	for (size_t i = 0; limit && i < kinperf_events_count(events); i++) {
		struct kinperf_event event = events_get(events, i);

		if (!is_sampled_by_pmu(&event) || !(event.flags & KINPERF_EVENT_FREQUENCY) ||
		    event.sample_period <= limit)
			continue;
		if (!quietly)
			print_warning(
				"lowering '%s' from %" PRIu64 " to %" PRIu64
				" samples a second, the kernel's present limit; for more, raise " KERNEL_LIMIT
				", which the kernel lowers when perf's "
				"interrupts take too long",
				kinperf_events_name(events, i), (uint64_t)event.sample_period,
				limit);
		event.sample_period = limit;
		kinperf_events_set(events, i, &event);
	}
}

static void report_module_limit(uint64_t throttles)
{
	if (throttles)
		print_warning(THROTTLED ", at the module's limit of %" PRIu64
					" samples a second" UNDER_SAMPLED
					"raise -c, or " MODULE_LIMIT,
			      throttles, plural(throttles), module_limit());
}

static void report_kernel_limit(uint64_t throttles)
{
	const uint64_t limit = kernel_max_sample_rate();

	if (throttles && limit)
		print_warning(THROTTLED " by the kernel, whose limit is now %" PRIu64
					" samples a second" UNDER_SAMPLED
					"lower -F, raise -c, or raise " KERNEL_LIMIT,
			      throttles, plural(throttles), limit);
	else if (throttles)
		print_warning(THROTTLED " by the kernel" UNDER_SAMPLED
					"lower -F, raise -c, or raise " KERNEL_LIMIT,
			      throttles, plural(throttles));
}

/*
 * A CPU without a tick never starts its count of interrupts afresh, so any rate reaches the limit,
 * and a member's interrupt may be the last straw. The period that a frequency gets there is also too
 * short for the work that follows. Neither is the fault of a frequency far below the limit.
 */
static bool is_far_below_kernel_limit(const struct kinperf_events *events)
{
	const uint64_t limit = kernel_max_sample_rate();

	for (size_t i = 0; i < kinperf_events_count(events); i++) {
		const struct kinperf_event event = events_get(events, i);

		if (is_sampled_by_pmu(&event) &&
		    (!(event.flags & KINPERF_EVENT_FREQUENCY) || event.sample_period > limit / 2))
			return false;
	}
	return true;
}

static void report_pauses(uint64_t throttles)
{
	if (throttles)
		print_note(
			"the kernel paused a sampler %" PRIu64 " time%s until its next tick, "
			"after the CPU had been idle or run other work, so some samples are missing",
			throttles, plural(throttles));
}

/* An older module does not say which limit acted. */
static void report_either_limit(const struct kinperf_family *family)
{
	const struct kinperf_events *events = kinperf_family_events(family);
	const uint64_t throttles = kinperf_throttles(family);

	for (size_t i = 0; throttles && i < kinperf_events_count(events); i++) {
		const struct kinperf_event event = events_get(events, i);

		if (is_sampled_by_pmu(&event)) {
			print_warning(THROTTLED ", by " KERNEL_LIMIT
						" or " MODULE_LIMIT UNDER_SAMPLED
						"lower -F, or raise -c",
				      throttles, plural(throttles));
			return;
		}
	}
	report_module_limit(throttles);
}

void rate_report_throttling(const struct kinperf_family *family)
{
	uint64_t by_module, by_kernel, by_outsiders;

	if (kinperf_throttles_by(family, KINPERF_THROTTLER_MODULE, &by_module) ||
	    kinperf_throttles_by(family, KINPERF_THROTTLER_KERNEL, &by_kernel) ||
	    kinperf_throttles_by(family, KINPERF_THROTTLER_OUTSIDER, &by_outsiders)) {
		report_either_limit(family);
		return;
	}
	report_module_limit(by_module);
	if (is_far_below_kernel_limit(kinperf_family_events(family))) {
		by_outsiders += by_kernel;
		by_kernel = 0;
	}
	report_kernel_limit(by_kernel);
	report_pauses(by_outsiders);
}
