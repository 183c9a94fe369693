// SPDX-License-Identifier: LGPL-2.1-or-later
/* From an event and options to the perf_event_attr with which perf does the same. */
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "newer_perf.h"
#include "error.h"
#include "events.h"
#include "fields.h"
#include "sized.h"

/* Groups and pinning are the caller's to arrange with perf. */
#define EVENT_FLAGS (LKP_FILTERS | LKP_GUEST_ONLY | KINPERF_EVENT_FREQUENCY | KINPERF_EVENT_GROUPED)
#define CREATE_FLAGS                                                                           \
	(KINPERF_CREATE_DISABLED | KINPERF_CREATE_ENABLE_ON_EXEC | KINPERF_CREATE_OWN_COUNTS | \
	 KINPERF_CREATE_SHARE_PMU)
#define RECORDS (KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM | KINPERF_RECORDS_MMAP)
#define CHAINS (KINPERF_SAMPLE_KERNEL_CHAIN | KINPERF_SAMPLE_USER_CHAIN)
#define SAMPLE_PARTS (KINPERF_SAMPLE_TOTALS | CHAINS | KINPERF_SAMPLE_USER_STACK)

/* The name of a field that no attr can express, or NULL. */
static const char *inexpressible(const struct kinperf_event *event,
				 const struct kinperf_options *options)
{
	if (event->type == KINPERF_TYPE_TOOL || event->type == KINPERF_TYPE_RESOURCE)
		return "event's type";
	if (event->flags & ~EVENT_FLAGS)
		return "event's flags";
	if (event->reserved)
		return "event's reserved";
	if (options->flags & ~CREATE_FLAGS)
		return "options' flags";
	if (options->follow > KINPERF_FOLLOW_NONE)
		return "options' follow";
	if (options->records & ~RECORDS)
		return "options' records";
	if (options->sample_parts & ~SAMPLE_PARTS)
		return "options' sample_parts";
	return options->reserved ? "options' reserved" : NULL;
}

static void put_event(struct perf_event_attr *attr, const struct kinperf_event *event)
{
	attr->type = event->type;
	attr->config = event->config;
	attr->config1 = event->config1;
	attr->config2 = event->config2;
	attr->sample_period = event->sample_period;
	attr->freq = !!(event->flags & KINPERF_EVENT_FREQUENCY);
	attr->exclude_user = !!(event->flags & KINPERF_EVENT_EXCLUDE_USER);
	attr->exclude_kernel = event->flags & KINPERF_EVENT_EXCLUDE_KERNEL &&
			       !lkp_kernel_filter_differs(event);
	attr->exclude_hv = attr->exclude_user || attr->exclude_kernel;
	attr->exclude_guest = !(event->flags & KINPERF_EVENT_WITH_GUEST);
	attr->exclude_host = !!(event->flags & KINPERF_EVENT_EXCLUDE_HOST);
}

static void put_record_format(struct perf_event_attr *attr)
{
	attr->sample_type = KINPERF_PERF_SAMPLE_TYPE;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

static void put_sample_parts(struct perf_event_attr *attr, const struct kinperf_options *options)
{
	const uint32_t parts = options->sample_parts;

	if (parts & KINPERF_SAMPLE_TOTALS) {
		attr->sample_type |= PERF_SAMPLE_READ;
		attr->read_format = PERF_FORMAT_GROUP;
	}
	if (parts & CHAINS) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->exclude_callchain_kernel = !(parts & KINPERF_SAMPLE_KERNEL_CHAIN);
		attr->exclude_callchain_user = !(parts & KINPERF_SAMPLE_USER_CHAIN);
	}
	if (parts & KINPERF_SAMPLE_USER_STACK) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = LKP_USER_REGS;
	}
	attr->sample_stack_user = options->stack_size;
}

static void put_options(struct perf_event_attr *attr, const struct kinperf_options *options)
{
	attr->enable_on_exec = !!(options->flags & KINPERF_CREATE_ENABLE_ON_EXEC);
	attr->disabled = options->flags & KINPERF_CREATE_DISABLED || attr->enable_on_exec;
	attr->inherit_stat = !!(options->flags & KINPERF_CREATE_OWN_COUNTS);
	attr->inherit = options->follow != KINPERF_FOLLOW_NONE;
	lkp_exchange_inherit_thread(attr, options->follow == KINPERF_FOLLOW_THREADS);
	attr->task = !!(options->records & KINPERF_RECORDS_TASK);
	attr->comm = attr->comm_exec = !!(options->records & KINPERF_RECORDS_COMM);
	attr->mmap = attr->mmap2 = !!(options->records & KINPERF_RECORDS_MMAP);
	attr->watermark = !!options->watermark;
	attr->wakeup_watermark = options->watermark;
	put_sample_parts(attr, options);
}

static int copy_out(void *attr, struct perf_event_attr *whole, size_t size,
		    struct kinperf_error *error)
{
	char field[LKP_FIELD_NAME_SIZE];

	if (lkp_find_set_field(whole, size, sizeof(*whole), field))
		return lkp_fail(error, EMSGSIZE,
				"an attr of %zu bytes has no room for %s; use a larger one", size,
				field);
	whole->size = size;
	memset(attr, 0, size);
	memcpy(attr, whole, MIN(size, sizeof(*whole)));
	return 0;
}

int kinperf_event_to_attr(const struct kinperf_event *event, const struct kinperf_options *options,
			  struct perf_event_attr *attr, struct kinperf_error *error)
{
	struct kinperf_options own_options = {};
	struct perf_event_attr whole = {};
	struct kinperf_event own_event;
	const int size = lkp_attr_size(attr, error);
	int result = size < 0 ? size : lkp_copy_in(&lkp_event_shape, &own_event, event, error);
	const char *field;

	if (!result && options)
		result = lkp_copy_in(&lkp_options_shape, &own_options, options, error);
	if (result)
		return result;
	field = inexpressible(&own_event, &own_options);
	if (field)
		return lkp_fail(
			error, EOPNOTSUPP,
			"a perf_event_attr cannot express the %s; leave out what only kinperf has",
			field);
	put_event(&whole, &own_event);
	if (own_event.sample_period || own_options.records || own_options.sample_parts)
		put_record_format(&whole);
	if (options)
		put_options(&whole, &own_options);
	return copy_out(attr, &whole, size, error);
}
