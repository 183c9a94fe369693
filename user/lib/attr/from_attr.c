// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * From a perf_event_attr to an event and options. Each step clears what it has expressed in a copy
 * of the attr, and whatever is left at the end is refused. So no field can be overlooked.
 */
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "newer_perf.h"
#include "error.h"
#include "events.h"
#include "fields.h"
#include "sized.h"

#define TAKE(field)                              \
	({                                       \
		const uint64_t taken_ = (field); \
		(field) = 0;                     \
		taken_;                          \
	})

/* Every sample has these. */
#define FIXED_SAMPLE_TYPE (KINPERF_PERF_SAMPLE_TYPE | PERF_SAMPLE_ID)
/* The library's calls give all of these. */
#define READ_FORMATS                                                                        \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | \
	 PERF_FORMAT_GROUP | PERF_FORMAT_LOST)

static bool take_bits(__u64 *field, uint64_t bits)
{
	const bool had_any = *field & bits;

	*field &= ~bits;
	return had_any;
}

static bool needs_no_pmu(const struct kinperf_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE || event->type == PERF_TYPE_TRACEPOINT;
}

/* Samples never come from a guest. Most attrs allow them only because that is the default. */
static void take_guest(struct perf_event_attr *left, struct kinperf_event *event)
{
	if (TAKE(left->exclude_guest) || event->sample_period)
		return;
	if (TAKE(left->exclude_host))
		event->flags |= LKP_GUEST_ONLY;
	else if (!needs_no_pmu(event))
		event->flags |= KINPERF_EVENT_WITH_GUEST;
}

static void take_filters(struct perf_event_attr *left, struct kinperf_event *event)
{
	if (TAKE(left->exclude_user))
		event->flags |= KINPERF_EVENT_EXCLUDE_USER;
	if (!lkp_kernel_filter_differs(event) && TAKE(left->exclude_kernel))
		event->flags |= KINPERF_EVENT_EXCLUDE_KERNEL;
	/* The module sets it beside either filter, and it means nothing without a PMU. */
	if (event->flags & LKP_FILTERS || needs_no_pmu(event))
		left->exclude_hv = 0;
}

static void take_event(struct perf_event_attr *left, struct kinperf_event *event)
{
	if (left->type != PERF_TYPE_BREAKPOINT && left->type != KINPERF_TYPE_TOOL &&
	    left->type != KINPERF_TYPE_RESOURCE)
		event->type = TAKE(left->type);
	event->config = TAKE(left->config);
	event->config1 = TAKE(left->config1);
	event->config2 = TAKE(left->config2);
	event->sample_period = TAKE(left->sample_period);
	if (TAKE(left->freq) && event->sample_period)
		event->flags |= KINPERF_EVENT_FREQUENCY;
	take_filters(left, event);
	take_guest(left, event);
}

static void take_what_always_holds(struct perf_event_attr *left)
{
	left->size = 0;
	left->pinned = 0;
	left->exclude_idle = 0; /* the idle task is never a member */
	left->sample_id_all = 0;
	left->comm_exec = 0;
	take_bits(&left->sample_type, FIXED_SAMPLE_TYPE);
	take_bits(&left->read_format, READ_FORMATS);
	if (!TAKE(left->use_clockid) || left->clockid == CLOCK_MONOTONIC)
		left->clockid = 0;
	else if (left->clockid == CLOCK_REALTIME)
		left->clockid = -1; /* so that it is left over, though its number is 0 */
	if (left->sample_max_stack == KINPERF_MAX_CHAIN)
		left->sample_max_stack = 0;
}

static void take_flags_and_follow(struct perf_event_attr *left, struct kinperf_options *options)
{
	const bool on_exec = TAKE(left->enable_on_exec);

	options->flags = TAKE(left->inherit_stat) ? KINPERF_CREATE_OWN_COUNTS : 0;
	if (TAKE(left->disabled))
		options->flags |= on_exec ? KINPERF_CREATE_ENABLE_ON_EXEC : KINPERF_CREATE_DISABLED;
	if (!TAKE(left->inherit))
		options->follow = KINPERF_FOLLOW_NONE;
	else if (lkp_exchange_inherit_thread(left, false))
		options->follow = KINPERF_FOLLOW_THREADS;
	else
		options->follow = KINPERF_FOLLOW_ALL;
}

static void take_records(struct perf_event_attr *left, struct kinperf_options *options)
{
	options->records = TAKE(left->comm) ? KINPERF_RECORDS_COMM : 0;
	/* mmap alone asks for PERF_RECORD_MMAP, which kinperf does not write. */
	if (TAKE(left->mmap2)) {
		options->records |= KINPERF_RECORDS_MMAP;
		left->mmap = 0;
	}
	/* In perf the others bring the task records with them. */
	if (TAKE(left->task) || options->records)
		options->records |= KINPERF_RECORDS_TASK;
	options->watermark = TAKE(left->watermark) ? TAKE(left->wakeup_watermark) : 0;
}

static void take_sample_parts(struct perf_event_attr *left, const struct kinperf_event *event,
			      struct kinperf_options *options)
{
	/* A sample in user mode has no kernel chain, and asking for one takes privilege. */
	const bool no_kernel_chain = TAKE(left->exclude_callchain_kernel) ||
				     event->flags & KINPERF_EVENT_EXCLUDE_KERNEL;
	const bool no_user_chain = TAKE(left->exclude_callchain_user);

	options->sample_parts = 0;
	options->stack_size = 0;
	if (take_bits(&left->sample_type, PERF_SAMPLE_READ))
		options->sample_parts |= KINPERF_SAMPLE_TOTALS;
	if (take_bits(&left->sample_type, PERF_SAMPLE_CALLCHAIN))
		options->sample_parts |= (no_kernel_chain ? 0 : KINPERF_SAMPLE_KERNEL_CHAIN) |
					 (no_user_chain ? 0 : KINPERF_SAMPLE_USER_CHAIN);
	if (left->sample_stack_user && take_bits(&left->sample_type, PERF_SAMPLE_STACK_USER)) {
		options->sample_parts |= KINPERF_SAMPLE_USER_STACK;
		options->stack_size = TAKE(left->sample_stack_user);
		take_bits(&left->sample_type, PERF_SAMPLE_REGS_USER);
		take_bits(&left->sample_regs_user, LKP_USER_REGS);
	}
}

static void take_options(struct perf_event_attr *left, const struct kinperf_event *event,
			 struct kinperf_options *options)
{
	take_flags_and_follow(left, options);
	take_records(left, options);
	take_sample_parts(left, event, options);
}

static int fail_inexpressible(struct kinperf_error *error, const struct perf_event_attr *left,
			      const char *field)
{
	if (!strcmp(field, "sample_type"))
		return lkp_fail(
			error, EOPNOTSUPP,
			"kinperf cannot express the bits %#llx of the attr's sample_type; clear them, or use perf_event_open()",
			left->sample_type);
	return lkp_fail(error, EOPNOTSUPP,
			"kinperf cannot express the attr's %s; change it, or use perf_event_open()",
			field);
}

/* The library's own structs, for @event and @options. */
static int convert(struct kinperf_event *event, struct kinperf_options *options, bool has_options,
		   const void *attr, size_t size, struct kinperf_error *error)
{
	struct perf_event_attr left = {}, beside_event;
	char field[LKP_FIELD_NAME_SIZE];

	memcpy(&left, attr, MIN(size, sizeof(left)));
	take_event(&left, event);
	take_what_always_holds(&left);
	beside_event = left;
	take_options(&left, event, options);
	if (lkp_find_set_field(&left, 0, sizeof(left), field) ||
	    lkp_find_set_field(attr, sizeof(left), size, field))
		return fail_inexpressible(error, &left, field);
	if (!has_options && lkp_find_set_field(&beside_event, 0, sizeof(left), field))
		return lkp_fail(
			error, EOPNOTSUPP,
			"the attr's %s is about the whole family; pass options to take it, or clear it",
			field);
	return 0;
}

int kinperf_event_from_attr(struct kinperf_event *event, struct kinperf_options *options,
			    const struct perf_event_attr *attr, struct kinperf_error *error)
{
	struct kinperf_options own_options = {};
	struct kinperf_event own_event = {};
	const int size = lkp_attr_size(attr, error);
	int result = size < 0 ? size : lkp_check_size(&lkp_event_shape, event, error);

	if (!result && options)
		result = lkp_copy_in(&lkp_options_shape, &own_options, options, error);
	if (!result)
		result = convert(&own_event, &own_options, options, attr, size, error);
	if (result)
		return result;
	if (options)
		lkp_copy_out(&lkp_options_shape, options, &own_options);
	return lkp_copy_out(&lkp_event_shape, event, &own_event);
}
