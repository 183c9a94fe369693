// SPDX-License-Identifier: GPL-2.0
#include "sampling.h"

#include "family/events.h"
#include "family/family.h"
#include "util/message.h"
#include "rate.h"

#define DEFAULT_FREQUENCY 4000
#define DEFAULT_FAULT_PERIOD 10

static bool is_fault(const struct kinperf_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == PERF_COUNT_SW_PAGE_FAULTS ||
		event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static bool is_only_counted(const struct kinperf_event *event)
{
	if (event->type == PERF_TYPE_SOFTWARE)
		return !kinperf_event_is_clock(event) && !is_fault(event);
	if (event->type == KINPERF_TYPE_RESOURCE)
		return event->config != KINPERF_RESOURCE_OFFCPU_TIME;
	return event->type == PERF_TYPE_TRACEPOINT;
}

static void set_periods(const struct sampling *sampling, struct kinperf_events *events)
{
	uint64_t frequency = sampling->frequency ? sampling->frequency : DEFAULT_FREQUENCY;

	for (size_t i = 0; i < kinperf_events_count(events); i++) {
		struct kinperf_event event = events_get(events, i);
		const char *name = kinperf_events_name(events, i);

		if (is_only_counted(&event))
			die("'%s' can be counted but not sampled; use 'kinperf stat', or sample a "
			    "clock, a fault or a hardware event, or waits with --off-cpu",
			    name);
		if (event.sample_period)
			continue;
		if (sampling->period) {
			event.sample_period = sampling->period;
		} else if (is_fault(&event)) {
			event.sample_period = DEFAULT_FAULT_PERIOD;
			print_note("'%s' is sampled by period, one in %d; use -c for another", name,
				   DEFAULT_FAULT_PERIOD);
		} else {
			frequency = rate_within_module_limit(frequency);
			event.sample_period = frequency;
			event.flags |= KINPERF_EVENT_FREQUENCY;
		}
		kinperf_events_set(events, i, &event);
	}
}

/* It takes the period of a clock, so that a second weighs the same whether a task runs or waits. */
static void add_off_cpu(const struct sampling *sampling, struct kinperf_events *events)
{
	const size_t added = kinperf_events_count(events);
	struct kinperf_event event, clock;
	size_t i = 0;

	events_append(&events, "offcpu-time");
	while (i < added && !events_is_clock(events, i))
		i++;
	if (i == added) {
		/* Here -c is a number of faults or cycles, and no time. */
		set_periods(&(struct sampling){ .frequency = sampling->frequency }, events);
		return;
	}
	clock = events_get(events, i);
	event = events_get(events, added);
	event.sample_period = clock.sample_period;
	event.flags |= clock.flags & KINPERF_EVENT_FREQUENCY;
	kinperf_events_set(events, added, &event);
}

static void set_modes(const struct sampling *sampling, struct kinperf_events *events)
{
	const uint32_t both = KINPERF_EVENT_EXCLUDE_USER | KINPERF_EVENT_EXCLUDE_KERNEL;

	if (sampling->excluded == both)
		die("--all-user and --all-kernel leave nothing to sample; give one of them");
	if (sampling->excluded == KINPERF_EVENT_EXCLUDE_USER &&
	    !(module_info()->rights & KINPERF_RIGHT_PRIVILEGED))
		die("--all-kernel takes root or CAP_PERFMON; leave it out to sample user mode");
	for (size_t i = 0; sampling->excluded && i < kinperf_events_count(events); i++) {
		struct kinperf_event event = events_get(events, i);

		event.flags |= sampling->excluded;
		if ((event.flags & both) == both)
			die("--all-%s leaves nothing of '%s' to sample; leave out one of the filters",
			    sampling->excluded == KINPERF_EVENT_EXCLUDE_USER ? "kernel" : "user",
			    kinperf_events_name(events, i));
		kinperf_events_set(events, i, &event);
	}
}

static void note_unfinished_waits(const struct kinperf_events *events)
{
	const ssize_t index = events_find_resource(events, KINPERF_RESOURCE_OFFCPU_TIME);

	if (index >= 0 && events_get(events, index).flags & KINPERF_EVENT_EXCLUDE_USER)
		print_note(
			"waits that outlast the recording are left out, as they have only a user "
			"stack; sample user mode too to see them");
}

void sampling_apply(const struct sampling *sampling, struct kinperf_events *events)
{
	set_periods(sampling, events);
	if (sampling->off_cpu && events_find_resource(events, KINPERF_RESOURCE_OFFCPU_TIME) < 0)
		add_off_cpu(sampling, events);
	rate_fit_kernel_limit(events, sampling->frequency == HIGHEST_FREQUENCY);
	set_modes(sampling, events);
	note_unfinished_waits(events);
}
