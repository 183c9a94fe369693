// SPDX-License-Identifier: LGPL-2.1-or-later
/* What kind of thing an event counts. */
#include "newer_perf.h"
#include "events.h"

bool lkp_event_is_generic(const struct kinperf_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE || event->type == PERF_TYPE_HARDWARE ||
	       event->type == PERF_TYPE_HW_CACHE || event->type == KINPERF_TYPE_RESOURCE;
}

bool lkp_event_is_on_pmu(const struct kinperf_event *event)
{
	return event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT &&
	       event->type != PERF_TYPE_BREAKPOINT && event->type != KINPERF_TYPE_RESOURCE;
}

static bool is_software(const struct kinperf_event *event, enum perf_sw_ids config)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

static bool is_resource(const struct kinperf_event *event, enum kinperf_resource config)
{
	return event->type == KINPERF_TYPE_RESOURCE && event->config == config;
}

bool kinperf_event_is_clock(const struct kinperf_event *event)
{
	return is_software(event, PERF_COUNT_SW_TASK_CLOCK) ||
	       is_software(event, PERF_COUNT_SW_CPU_CLOCK);
}

bool kinperf_event_is_level(const struct kinperf_event *event)
{
	return is_resource(event, KINPERF_RESOURCE_RSS) ||
	       is_resource(event, KINPERF_RESOURCE_PEAK_RSS);
}

bool kinperf_event_is_wait(const struct kinperf_event *event)
{
	return is_resource(event, KINPERF_RESOURCE_RUNQUEUE_TIME) ||
	       is_resource(event, KINPERF_RESOURCE_IOWAIT_TIME) ||
	       is_resource(event, KINPERF_RESOURCE_SLEEP_TIME) ||
	       is_resource(event, KINPERF_RESOURCE_OFFCPU_TIME);
}

enum kinperf_unit kinperf_event_unit(const struct kinperf_event *event)
{
	if (kinperf_event_is_clock(event) || kinperf_event_is_wait(event) ||
	    is_resource(event, KINPERF_RESOURCE_USER_CLOCK) ||
	    is_resource(event, KINPERF_RESOURCE_SYSTEM_CLOCK) || event->type == KINPERF_TYPE_TOOL)
		return KINPERF_UNIT_NANOSECONDS;
	return event->type == KINPERF_TYPE_RESOURCE ? KINPERF_UNIT_BYTES : KINPERF_UNIT_COUNT;
}

bool kinperf_event_ignores_filters(const struct kinperf_event *event)
{
	return kinperf_event_is_clock(event) || event->type == KINPERF_TYPE_RESOURCE ||
	       is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       is_software(event, PERF_COUNT_SW_CGROUP_SWITCHES);
}
