// SPDX-License-Identifier: GPL-2.0
/*
 * Events: checks what a caller asks for, and decides where each one's counts and samples come
 * from. Process context only.
 */
#include <linux/perf_event.h>
#include <linux/uaccess.h>

#include "base/compat.h"
#include "base/limit.h"
#include "base/sized.h"
#include "calls/events.h"
#include "calls/find_sources.h"
#include "calls/syscall_events.h"
#include "state/family.h"

#define MAX_PERIOD BIT_ULL(62)
#define EVENT_FLAGS                                                            \
	(KP_EVENT_FILTERS | KP_EVENT_GUEST_FILTERS | KINPERF_EVENT_FREQUENCY | \
	 KINPERF_EVENT_GROUPED)

static int check_form(const struct kinperf_event *request)
{
	if (request->reserved || request->flags & ~EVENT_FLAGS)
		return -EINVAL;
	if ((request->flags & KP_EVENT_GUEST_FILTERS) == KINPERF_EVENT_EXCLUDE_HOST)
		return -EINVAL;
	if ((request->flags & KP_EVENT_FILTERS) == KP_EVENT_FILTERS ||
	    request->sample_period >= MAX_PERIOD)
		return -EINVAL;
	if (request->flags & KINPERF_EVENT_FREQUENCY && !request->sample_period)
		return -EINVAL;
	if ((request->type == PERF_TYPE_SOFTWARE || request->type == PERF_TYPE_TRACEPOINT ||
	     request->type == KINPERF_TYPE_RESOURCE) &&
	    (request->config1 || request->config2))
		return -EINVAL;
	return 0;
}

static void classify_page_faults(struct kp_event *event)
{
	if (event->request.flags & KINPERF_EVENT_EXCLUDE_KERNEL)
		event->tally = KP_TALLY_USER_FAULTS;
	else if (event->request.flags & KINPERF_EVENT_EXCLUDE_USER)
		event->tally = KP_TALLY_KERNEL_FAULTS;
	else
		event->tally = KP_TALLY_FAULTS;
	event->trigger = KP_TRIGGER_FAULT_PROBE;
}

/*
 * perf counts switches after the tracepoint at which we fold, so a counter's delta would go to the
 * wrong task. They are tallied instead.
 */
static int classify_software(struct kp_event *event)
{
	switch (event->request.config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		event->tally = KP_TALLY_TIME;
		event->trigger = KP_TRIGGER_TIMER;
		return 0;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		event->tally = KP_TALLY_SWITCHES;
		return 0;
	case PERF_COUNT_SW_CPU_MIGRATIONS:
		event->tally = KP_TALLY_MIGRATIONS;
		return 0;
	case PERF_COUNT_SW_CGROUP_SWITCHES:
		event->tally = KP_TALLY_CGROUP_SWITCHES;
		return IS_ENABLED(CONFIG_CGROUP_PERF) ? 0 : -ENOENT;
	case PERF_COUNT_SW_DUMMY:
	case PERF_COUNT_SW_BPF_OUTPUT:
		event->tally = KP_TALLY_NEVER;
		return 0;
	case PERF_COUNT_SW_PAGE_FAULTS:
		if (KP_HAS_FAULT_PROBES) {
			classify_page_faults(event);
			return 0;
		}
		fallthrough;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		event->trigger = KP_TRIGGER_EACH_EVENT;
		return 0;
	case PERF_COUNT_SW_ALIGNMENT_FAULTS:
	case PERF_COUNT_SW_EMULATION_FAULTS:
		return 0;
	default:
		return -ENOENT;
	}
}

static int classify_wait(struct kp_event *event, enum kp_wait_kind kind)
{
	event->needs = KP_NEEDS_WAITS;
	event->wait_kind = kind;
	return 0;
}

static int classify_resource(struct kp_event *event)
{
	event->tally = KP_RESOURCE;
	event->needs = KP_NEEDS_USAGE;
	switch (event->request.config) {
	case KINPERF_RESOURCE_USER_CLOCK:
	case KINPERF_RESOURCE_SYSTEM_CLOCK:
		return 0;
	case KINPERF_RESOURCE_READ_BYTES:
	case KINPERF_RESOURCE_WRITE_BYTES:
		return IS_ENABLED(CONFIG_TASK_XACCT) ? 0 : -ENOENT;
	case KINPERF_RESOURCE_DISK_READ_BYTES:
	case KINPERF_RESOURCE_DISK_WRITE_BYTES:
		return IS_ENABLED(CONFIG_TASK_IO_ACCOUNTING) ? 0 : -ENOENT;
	case KINPERF_RESOURCE_RUNQUEUE_TIME:
		return classify_wait(event, KP_WAIT_RUNQUEUE);
	case KINPERF_RESOURCE_IOWAIT_TIME:
		return classify_wait(event, KP_WAIT_IO);
	case KINPERF_RESOURCE_SLEEP_TIME:
		return classify_wait(event, KP_WAIT_SLEEP);
	case KINPERF_RESOURCE_OFFCPU_TIME:
		event->trigger = KP_TRIGGER_RESUME;
		return classify_wait(event, KP_WAIT_ANY);
	case KINPERF_RESOURCE_RSS:
	case KINPERF_RESOURCE_PEAK_RSS:
		event->needs = KP_NEEDS_LEVELS;
		return 0;
	default:
		return -ENOENT;
	}
}

/* Sets the tally, and the trigger that the event would have if it were sampled. */
static int classify(struct kp_event *event)
{
	event->tally = KP_NOT_TALLIED;
	switch (event->request.type) {
	case PERF_TYPE_SOFTWARE:
		return classify_software(event);
	case KINPERF_TYPE_RESOURCE:
		return classify_resource(event);
	case PERF_TYPE_TRACEPOINT:
		return 0;
	case PERF_TYPE_BREAKPOINT:
		return -EOPNOTSUPP;
	default:
		event->trigger = KP_TRIGGER_OVERFLOW;
		return 0;
	}
}

static bool ignores_filters(const struct kp_event *event)
{
	return event->tally == KP_TALLY_TIME || event->tally == KP_TALLY_SWITCHES ||
	       event->tally == KP_TALLY_MIGRATIONS || event->tally == KP_TALLY_CGROUP_SWITCHES ||
	       event->tally == KP_RESOURCE;
}

static bool is_for_everyone(const struct kp_event *event)
{
	const struct kinperf_event *request = &event->request;

	if (request->type != PERF_TYPE_SOFTWARE && request->type != PERF_TYPE_HARDWARE &&
	    request->type != PERF_TYPE_HW_CACHE && request->type != KINPERF_TYPE_RESOURCE)
		return false;
	/* On some CPUs these go to registers that choose what is counted. */
	if (request->config1 || request->config2)
		return false;
	return request->flags & KINPERF_EVENT_EXCLUDE_KERNEL ||
	       (ignores_filters(event) && !request->sample_period);
}

static int set_period(struct kp_event *event, unsigned int max_rate, struct kinperf_create *request)
{
	const bool by_frequency = event->request.flags & KINPERF_EVENT_FREQUENCY;
	const bool is_clock = event->trigger == KP_TRIGGER_TIMER ||
			      event->trigger == KP_TRIGGER_RESUME;

	event->period = event->request.sample_period;
	if (!event->period) {
		event->trigger = KP_TRIGGER_NONE;
		return 0;
	}
	if (event->trigger == KP_TRIGGER_NONE ||
	    (by_frequency && !is_clock && event->trigger != KP_TRIGGER_OVERFLOW))
		return -EOPNOTSUPP;
	/* An overflow in a guest comes with the host's registers. */
	if (kp_event_filters(event) & KINPERF_EVENT_WITH_GUEST)
		return -EOPNOTSUPP;
	/* Intel turns this, for branches, into a trace of everyone that never calls us. */
	if (event->trigger == KP_TRIGGER_OVERFLOW && !by_frequency && event->period == 1) {
		request->reason = KINPERF_REASON_SAMPLING;
		return -EOPNOTSUPP;
	}
	if (by_frequency ? event->period > max_rate :
			   is_clock && event->period < NSEC_PER_SEC / max_rate)
		return kp_refuse(&request->refusal, KINPERF_LIMIT_SAMPLE_RATE);
	if (by_frequency && is_clock)
		event->period = NSEC_PER_SEC / event->period;
	return 0;
}

static unsigned int needs_of(const struct kp_event *event)
{
	unsigned int needs = 0;

	switch (event->tally) {
	case KP_NOT_TALLIED:
		needs = KP_NEEDS_COUNTERS;
		break;
	case KP_TALLY_CGROUP_SWITCHES:
		needs = KP_NEEDS_CGROUP_SWITCHES;
		break;
	case KP_TALLY_FAULTS:
	case KP_TALLY_USER_FAULTS:
	case KP_TALLY_KERNEL_FAULTS:
		needs = KP_NEEDS_FAULT_PROBES;
		break;
	default:
		break;
	}
	if (kp_is_hardware(event->request.type))
		needs |= KP_NEEDS_HARDWARE;
	if (event->trigger == KP_TRIGGER_OVERFLOW)
		needs |= KP_NEEDS_OVERFLOWS;
	if (event->trigger == KP_TRIGGER_TIMER)
		needs |= KP_NEEDS_TIMER_SAMPLES;
	if (event->trigger == KP_TRIGGER_FAULT_PROBE)
		needs |= KP_NEEDS_FAULT_SAMPLES;
	if (event->trigger == KP_TRIGGER_RESUME)
		needs |= KP_NEEDS_WAIT_SAMPLES;
	return needs;
}

/* Works out the rest of @event from its request. Of @request, only the outputs are used. */
int kp_event_prepare(struct kp_event *event, bool privileged, unsigned int max_rate,
		     struct kinperf_create *request)
{
	int err = check_form(&event->request) ?: classify(event);

	if (err)
		return err;
	if (!privileged && !is_for_everyone(event))
		return -EPERM;
	err = set_period(event, max_rate, request);
	event->needs |= needs_of(event);
	return err;
}

static int parse_event(struct kp_family *family, struct kp_event *event,
		       struct kinperf_create *request)
{
	int err = kp_event_prepare(event, family->privileged, family->max_sample_rate, request);

	err = err ?: kp_take_if_syscall(family, event);
	if (err)
		return err;
	if (event->period && !request->ring_size)
		return -EINVAL;
	if (event->period && ++family->nr_sampled > kp_limit(KINPERF_LIMIT_SAMPLED_EVENTS))
		return kp_refuse(&request->refusal, KINPERF_LIMIT_SAMPLED_EVENTS);

	family->needs |= event->needs;
	if (event->needs & KP_NEEDS_WAITS) {
		event->next_wait = family->first_wait;
		family->first_wait = event;
		family->wait_of_kind[event->wait_kind] = event;
	}
	return 0;
}

int kp_events_parse(struct kp_family *family, struct kinperf_create *request)
{
	const void __user *next = u64_to_user_ptr(request->events);
	const unsigned int most_folded = kp_limit(KINPERF_LIMIT_FAMILY_EVENTS);
	int err;

	for (unsigned int i = 0; i < family->nr_events; i++) {
		struct kp_event *event = &family->events[i];

		err = kp_sized_copy_in(&event->request, KINPERF_FIRST_SIZE_EVENT,
				       sizeof(event->request), next);
		if (!err && (event->request.size != family->events[0].request.size ||
			     family->events[0].request.flags & KINPERF_EVENT_GROUPED))
			err = -EINVAL;
		if (!err)
			err = parse_event(family, event, request);
		if (err) {
			request->refusal.event = i;
			return err;
		}
		event->index = i;
		next += event->request.size;
	}
	if (family->nr_events - family->nr_syscall_events > most_folded)
		return kp_refuse(&request->refusal, KINPERF_LIMIT_FAMILY_EVENTS);
	err = kp_find_sources(family, &request->refusal);
	if (!err)
		kp_place_counts(family);
	return err;
}

/* For DESCRIBE. The first element's size is the caller's for them all. */
int kp_events_copy_out(const struct kp_family *family, void __user *next)
{
	u32 stride;

	if (get_user(stride, (const u32 __user *)next))
		return -EFAULT;
	if (stride < KINPERF_FIRST_SIZE_EVENT || stride > PAGE_SIZE)
		return stride > PAGE_SIZE ? -E2BIG : -EINVAL;
	for (unsigned int i = 0; i < family->nr_events; i++, next += stride) {
		struct kinperf_event event = family->events[i].request;

		if (kp_sized_copy_out(next, stride, &event, sizeof(event)))
			return -EFAULT;
	}
	return 0;
}
