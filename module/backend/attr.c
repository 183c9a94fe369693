// SPDX-License-Identifier: GPL-2.0
/*
 * A caller's perf_event_attr: checks each field, and works out the event that a family needs for it.
 * The attr itself never reaches perf. Process context only.
 */
#include <linux/ktime.h>
#include <linux/sched/clock.h>
#include <linux/uaccess.h>

#include "base/compat.h"
#include "backend/attr.h"
#include "backend/perf_samples.h"
#include "base/limit.h"
#include "base/unwind.h"
#include "calls/events.h"

#define SERVED_READ_FORMAT                                                                  \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | \
	 PERF_FORMAT_GROUP | PERF_FORMAT_LOST)

/* As perf does, it tells a caller whose size is wrong what the kernel's is. */
int kp_attr_fetch(struct kp_opening *opening)
{
	struct perf_event_attr __user *callers = u64_to_user_ptr(opening->request->attr);
	struct perf_event_attr *attr = &opening->view->attr;
	int err = -E2BIG;
	u32 size;

	if (get_user(size, &callers->size))
		return kp_blame(opening, -EFAULT, "attr");
	size = size ?: PERF_ATTR_SIZE_VER0;
	if (size >= PERF_ATTR_SIZE_VER0 && size <= PAGE_SIZE)
		err = copy_struct_from_user(attr, sizeof(*attr), callers, size);
	if (err == -E2BIG)
		put_user(sizeof(*attr), &callers->size);
	return err ? kp_blame(opening, err, err == -E2BIG ? "size" : "attr") : 0;
}

/* A field for which perf would give EINVAL, or NULL. */
static const char *malformed_field(const struct perf_event_attr *attr)
{
	if (attr->sample_type >= PERF_SAMPLE_MAX)
		return "sample_type";
	if (attr->read_format >= PERF_FORMAT_MAX)
		return "read_format";
	if (attr->sample_type & PERF_SAMPLE_REGS_USER && !attr->sample_regs_user)
		return "sample_regs_user";
	if (attr->sample_type & PERF_SAMPLE_STACK_USER &&
	    (attr->sample_stack_user > KINPERF_MAX_STACK_SIZE ||
	     !IS_ALIGNED(attr->sample_stack_user, sizeof(u64))))
		return "sample_stack_user";
	return (s64)attr->sample_period < 0 ? "sample_period" : NULL;
}

/* Naming what is served, and not the rest, keeps a later kernel's new field from being dropped. */
static bool has_unknown_field(const struct perf_event_attr *attr)
{
	struct perf_event_attr rest = *attr;

	rest.type = 0;
	rest.size = 0;
	rest.config = 0;
	rest.config1 = 0;
	rest.config2 = 0;
	rest.read_format = 0;
	rest.disabled = 0;
	rest.enable_on_exec = 0;
	rest.inherit = 0;
	kp_clear_late_flag(&rest, inherit_thread);
	rest.pinned = 0;

	rest.exclude_user = 0;
	rest.exclude_kernel = 0;
	rest.exclude_hv = 0;
	rest.exclude_idle = 0;
	rest.exclude_host = 0;
	rest.exclude_guest = 0;

	rest.sample_period = 0;
	rest.freq = 0;
	rest.sample_type = 0;
	rest.sample_regs_user = 0;
	rest.sample_stack_user = 0;
	rest.sample_max_stack = 0;
	rest.exclude_callchain_kernel = 0;
	rest.exclude_callchain_user = 0;
	rest.watermark = 0;
	rest.wakeup_events = 0;

	rest.task = 0;
	rest.comm = 0;
	rest.comm_exec = 0;
	rest.mmap = 0;
	rest.mmap2 = 0;
	rest.mmap_data = 0;
	rest.sample_id_all = 0;
	rest.use_clockid = 0;
	rest.clockid = 0;
	/* perf record always sets these two, which only ask for records about the kernel's own code. */
	rest.ksymbol = 0;
	rest.bpf_event = 0;
	return memchr_inv(&rest, 0, sizeof(rest));
}

static bool is_software(const struct perf_event_attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static bool is_served_type(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_BREAKPOINT && attr->type != KINPERF_TYPE_RESOURCE &&
	       !is_software(attr, PERF_COUNT_SW_BPF_OUTPUT);
}

static bool is_served_sample_type(const struct perf_event_attr *attr)
{
	const u64 per_thread_values = PERF_SAMPLE_READ | PERF_SAMPLE_TID;

	if ((attr->sample_type & per_thread_values) == per_thread_values)
		return false;
	return !attr->sample_period || !(attr->sample_type & ~KP_SERVED_SAMPLE_TYPE);
}

/* The field for which the request is one for perf itself, or NULL. */
static const char *unserved_field(const struct perf_event_attr *attr)
{
	const bool is_hardware = kp_is_hardware(attr->type);
	const struct {
		const char *name;
		bool is_unserved;
	} fields[] = {
		{ "inherit", !attr->inherit },
		{ "type", !is_served_type(attr) },
		{ "config1", !is_hardware && attr->config1 },
		{ "config2", !is_hardware && attr->config2 },
		{ "precise_ip", attr->precise_ip },
		{ "exclusive", attr->exclusive },
		{ "inherit_stat", attr->inherit_stat },
		{ "exclude_user", attr->exclude_user && attr->exclude_kernel },
		{ "exclude_idle", is_hardware && attr->exclude_idle },
		{ "exclude_host", is_hardware && attr->exclude_host &&
					  (attr->exclude_guest || attr->sample_period) },
		{ "read_format", attr->read_format & ~SERVED_READ_FORMAT },
		{ "sample_type", !is_served_sample_type(attr) },
		{ "sample_regs_user", attr->sample_regs_user & ~kp_regs_on_offer() },
		{ "sample_max_stack", attr->sample_max_stack > KINPERF_MAX_CHAIN },
		{ "branch_sample_type", attr->branch_sample_type },
		{ "context_switch", attr->context_switch },
		{ "write_backward", attr->write_backward },
		{ "namespaces", attr->namespaces },
		{ "aux_output", attr->aux_output },
		{ "cgroup", attr->cgroup },
		{ "text_poke", attr->text_poke },
		{ "build_id", kp_late_flag(attr, build_id) },
		{ "remove_on_exec", kp_late_flag(attr, remove_on_exec) },
		{ "sigtrap", kp_late_flag(attr, sigtrap) },
		{ "attr", has_unknown_field(attr) },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(fields); i++) {
		if (fields[i].is_unserved)
			return fields[i].name;
	}
	return NULL;
}

static u64 perfs_own_clock(void)
{
	return local_clock();
}

static int choose_clock(struct kp_opening *opening)
{
	struct kp_view *view = opening->view;

	view->clock = perfs_own_clock;
	if (!view->attr.use_clockid)
		return 0;
	switch (view->attr.clockid) {
	case CLOCK_MONOTONIC:
		view->clock = ktime_get_mono_fast_ns;
		return 0;
	case CLOCK_MONOTONIC_RAW:
		view->clock = ktime_get_raw_fast_ns;
		return 0;
	case CLOCK_REALTIME:
		view->clock = ktime_get_real_ns;
		break;
	case CLOCK_BOOTTIME:
		view->clock = ktime_get_boottime_ns;
		break;
	case CLOCK_TAI:
		view->clock = ktime_get_clocktai_ns;
		break;
	default:
		return kp_blame(opening, -EINVAL, "clockid");
	}
	/* An NMI cannot read these three. */
	return kp_is_hardware(view->attr.type) ? kp_decline(opening, "clockid") : 0;
}

/* perf counts these with the kernel's registers, where kinperf's own events ignore the filter. */
static bool never_counts(const struct perf_event_attr *attr)
{
	return is_software(attr, PERF_COUNT_SW_DUMMY) ||
	       (attr->exclude_kernel && (is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
					 is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS) ||
					 is_software(attr, PERF_COUNT_SW_CGROUP_SWITCHES)));
}

static bool is_clock_event(const struct perf_event_attr *attr)
{
	return is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
}

/* perf samples every occurrence of a software event whose samples have a period. */
static u64 period_to_use(const struct perf_event_attr *attr, u64 period)
{
	if (never_counts(attr) || !period)
		return 0;
	if (attr->type == PERF_TYPE_SOFTWARE && !is_clock_event(attr) && !attr->freq &&
	    attr->sample_type & PERF_SAMPLE_PERIOD)
		return 1;
	return period;
}

static struct kinperf_event event_for(const struct perf_event_attr *attr)
{
	struct kinperf_event event = {
		.size = sizeof(event),
		.type = attr->type,
		.config = never_counts(attr) ? PERF_COUNT_SW_DUMMY : attr->config,
		.config1 = attr->config1,
		.config2 = attr->config2,
		.flags = (attr->exclude_user ? KINPERF_EVENT_EXCLUDE_USER : 0) |
			 (attr->exclude_kernel ? KINPERF_EVENT_EXCLUDE_KERNEL : 0),
		.sample_period = period_to_use(attr, attr->sample_period),
	};

	if (attr->freq && event.sample_period)
		event.flags |= KINPERF_EVENT_FREQUENCY;
	if (kp_is_hardware(attr->type) && !attr->exclude_guest && !attr->sample_period)
		event.flags |= KINPERF_EVENT_WITH_GUEST |
			       (attr->exclude_host ? KINPERF_EVENT_EXCLUDE_HOST : 0);
	return event;
}

static int prepare_event(struct kp_opening *opening)
{
	const struct perf_event_attr *attr = &opening->view->attr;
	struct kinperf_create outputs = {};
	int err;

	opening->event.request = event_for(attr);
	opening->event.is_pinned = attr->pinned;
	err = kp_event_prepare(&opening->event, perfmon_capable(),
			       kp_limit(KINPERF_LIMIT_SAMPLE_RATE), &outputs);
	switch (err) {
	case 0:
		return 0;
	case -ENOENT:
		return kp_decline(opening, "config");
	case -EPERM:
		return kp_blame(opening, -EACCES, attr->exclude_kernel ? "type" : "exclude_kernel");
	case -EDQUOT:
		return kp_decline(opening, kp_limit_name(outputs.refusal.limit));
	default:
		return kp_decline(opening, attr->freq ? "freq" : "sample_period");
	}
}

/* Sets the opening's event, and its view's clock. */
int kp_attr_translate(struct kp_opening *opening)
{
	const struct perf_event_attr *attr = &opening->view->attr;
	const char *field = malformed_field(attr);

	if (field)
		return kp_blame(opening, -EINVAL, field);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config >= PERF_COUNT_SW_MAX)
		return kp_blame(opening, -ENOENT, "config");
	field = unserved_field(attr);
	if (field)
		return kp_decline(opening, field);
	return choose_clock(opening) ?: prepare_event(opening);
}

/* For PERIOD, on a copy of the view's event. As in perf, a clock takes nanoseconds even with freq. */
int kp_attr_change_period(const struct kp_view *view, struct kp_event *event, u64 period)
{
	struct kinperf_create outputs = {};

	if (!view->attr.sample_period || (s64)period <= 0)
		return -EINVAL;
	event->request.sample_period = period_to_use(&view->attr, period);
	if (is_clock_event(&view->attr))
		event->request.flags &= ~KINPERF_EVENT_FREQUENCY;
	if (!kp_event_prepare(event, true, view->cohort->family->max_sample_rate, &outputs))
		return 0;
	return event->request.flags & KINPERF_EVENT_FREQUENCY ? -EINVAL : -EOPNOTSUPP;
}
