// SPDX-License-Identifier: LGPL-2.1-or-later
/* The words for each way in which the module, or a PMU's driver, refuses one event. */
#include <errno.h>

#include "events.h"
#include "refusal.h"

/* Intel's top-down metrics are pseudo-events: event 0x00 with a umask from 0x80 to 0x87. */
#define TOPDOWN_METRIC 0x8000
#define TOPDOWN_METRIC_MASK 0xf8ff

#define SEE_LIST "'kinperf list' shows what works here"
#define SEE_HOLDERS "'kinperf doctor' says who holds counters"

static const char *why_event_is_forbidden(const struct kinperf_event *event, uint32_t pmu_errno)
{
	if (pmu_errno)
		return "the kernel forbids it; look for a security module's message in the kernel log, or drop terms such as any=1";
	if (event->type == PERF_TYPE_TRACEPOINT)
		return "tracepoints need CAP_PERFMON; run as root";
	if (!lkp_event_is_generic(event))
		return "raw and PMU events need CAP_PERFMON; run as root, or use a generic event such as cycles:u";
	if (!(event->flags & KINPERF_EVENT_EXCLUDE_KERNEL))
		return "kernel mode needs CAP_PERFMON; use :u for user mode alone, or run as root";
	return "it needs CAP_PERFMON; run as root";
}

/* x86 says EINVAL to a period below a model's least, which is 128 at most. */
static const char *why_not_sampled(const struct kinperf_event *event, uint32_t pmu_errno)
{
	const bool by_period = !(event->flags & KINPERF_EVENT_FREQUENCY);

	if (by_period &&
	    (event->sample_period == 1 || (pmu_errno == EINVAL && event->sample_period < 128)))
		return "the period is too short for its PMU; give a longer one, such as 100003";
	if (by_period && pmu_errno == EINVAL)
		return "its PMU counts it, but does not sample it with this period; give a longer one or a frequency, or only count it";
	return "its PMU counts it, but does not sample it for a task; only count it, or sample cpu-clock";
}

static const char *why_event_is_unsupported(const struct kinperf_event *event,
					    const struct kinperf_create *request)
{
	bool in_kernel = event->type == PERF_TYPE_SOFTWARE || event->type == PERF_TYPE_TRACEPOINT;

	if (event->type == PERF_TYPE_BREAKPOINT)
		return "kinperf has no breakpoints; use perf for them";
	if (event->type == KINPERF_TYPE_RESOURCE)
		return "of the resources, only offcpu-time can be sampled; count it with 'kinperf stat'";
	if (in_kernel && event->flags & KINPERF_EVENT_FREQUENCY)
		return "only clocks and hardware events take a frequency, and of the rest only page faults take a period; give a period, or sample cpu-clock";
	if (in_kernel && event->sample_period)
		return "it can only be counted; sample a clock, page faults or a hardware event";
	if (!event->sample_period && !request->pmu_errno &&
	    request->flags & KINPERF_CREATE_SHARE_PMU &&
	    request->sample_parts & KINPERF_SAMPLE_TOTALS)
		return LKP_TOTALS_IN_TURNS;
	if (request->reason == KINPERF_REASON_SAMPLING)
		return why_not_sampled(event, request->pmu_errno);
	if (event->sample_period && event->flags & LKP_GUEST_FLAGS)
		return "a guest's time can be counted but not sampled; drop :G";
	if (request->pmu_errno && event->flags & LKP_FILTERS)
		return "its PMU does not take these filters; drop :u or :k, as root";
	if (event->sample_period == 1 && !(event->flags & KINPERF_EVENT_FREQUENCY))
		return why_not_sampled(event, 0);
	if (event->sample_period)
		return "its PMU cannot sample it for a task; only count it, or sample cpu-clock";
	return "it cannot be counted for a task in this way; drop any :u or :k, or use 'perf stat -a'";
}

static const char *why_event_is_invalid(const struct kinperf_event *event,
					const struct kinperf_create *request)
{
	if (event->sample_period >> 62)
		return "the sample period is too long; keep it below 2^62";
	if (event->flags & KINPERF_EVENT_FREQUENCY && !event->sample_period)
		return "the frequency is 0; give at least 1";
	if (event->sample_period && !request->ring_size)
		return "sampling needs rings; set ring_size, or drop the period to only count";
	return "its config or flags are not valid; check its terms against 'kinperf list'";
}

/* For an event with a PMU's own code, to which its driver said EINVAL. */
static const char *why_pmu_calls_it_invalid(const struct kinperf_event *event)
{
	if ((event->config & TOPDOWN_METRIC_MASK) == TOPDOWN_METRIC)
		return "a top-down event counts only in a native group that slots leads; use 'perf stat --topdown'";
	if (event->flags & LKP_FILTERS)
		return "its PMU refuses it as it is written, and some take no filter; drop :u or :k, and check its terms against 'perf list --details'";
	return "its PMU refuses its terms, or counts it only in a native group behind a leader; check them against 'perf list --details', or count the group with 'perf stat'";
}

static const char *why_event_is_absent(const struct kinperf_event *event,
				       const struct kinperf_create *request)
{
	if (event->type == KINPERF_TYPE_RESOURCE)
		return "this kernel was built without that figure; " SEE_LIST;
	if (request->reason == KINPERF_REASON_EXCLUDED_CPUS)
		return "every online CPU is closed to counters; take some out of /sys/module/kinperf/parameters/excluded_cpus";
	if (!lkp_event_is_on_pmu(event))
		return "this kernel does not have it; " SEE_LIST;
	/* To a generic event, x86 says EINVAL where its table has one that makes no sense. */
	if (request->pmu_errno == EINVAL && lkp_event_is_generic(event))
		return "this machine's PMU does not have it; " SEE_LIST;
	if (request->pmu_errno == EINVAL)
		return why_pmu_calls_it_invalid(event);
	if (request->pmu_errno == ENXIO)
		return "it needs a register that the kernel cannot reach, as in most virtual machines; count it on the host, or choose another event";
	return "this machine does not have it (a virtual machine may have no PMU); " SEE_LIST;
}

static const char *why_event_does_not_fit(const struct kinperf_event *event,
					  const struct kinperf_create *request)
{
	const bool is_last = request->reason == KINPERF_REASON_LAST_COUNTER;

	if (request->pmu_errno == EBUSY)
		return "another driver or profiler has reserved the PMU; stop that one, which the kernel log may name";
	if (request->reason == KINPERF_REASON_GROUP)
		return "its group needs more hardware counters than are free at once; split the group, or free some (" SEE_HOLDERS
		       ")";
	if (event->sample_period && is_last)
		return "sampling takes two hardware counters, and an ordinary user must leave the last one to others; sample fewer hardware events or cpu-clock, or free some (" SEE_HOLDERS
		       ")";
	if (event->sample_period)
		return "it does not fit in the free hardware counters, of which sampling takes two; sample fewer hardware events or cpu-clock, or free some (" SEE_HOLDERS
		       ")";
	if (is_last)
		return "it would take the last hardware counter, which an ordinary user must leave to others; ask for fewer hardware events, let them take turns (KINPERF_CREATE_SHARE_PMU, or 'kinperf stat' without :D), or free some (" SEE_HOLDERS
		       ")";
	if (request->flags & KINPERF_CREATE_SHARE_PMU)
		return "it does not fit in the free hardware counters, even in a turn of its own; free some (" SEE_HOLDERS
		       ")";
	return "it does not fit in the free hardware counters; ask for fewer hardware events, let them take turns (KINPERF_CREATE_SHARE_PMU, or 'kinperf stat' without :D), or free some (" SEE_HOLDERS
	       ")";
}

const char *lkp_why_event(int code, const struct kinperf_event *event,
			  const struct kinperf_create *request)
{
	switch (code) {
	case EPERM:
		return why_event_is_forbidden(event, request->pmu_errno);
	case ENOENT:
		return why_event_is_absent(event, request);
	case EOPNOTSUPP:
		return why_event_is_unsupported(event, request);
	case ENOSPC:
		return why_event_does_not_fit(event, request);
	case EINVAL:
		return why_event_is_invalid(event, request);
	default:
		return NULL;
	}
}
