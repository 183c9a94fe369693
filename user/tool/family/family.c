// SPDX-License-Identifier: GPL-2.0
#include "family.h"

#include <string.h>
#include <unistd.h>

#include "util/message.h"
#include "diagnosis.h"
#include "rings.h"

static _Noreturn void cannot_start(const struct kinperf_error *error)
{
	die("%s", diagnose(error));
}

const struct kinperf_info *module_info(void)
{
	static struct kinperf_info info;
	struct kinperf_error error;

	if (!info.size) {
		info.size = sizeof(info);
		if (kinperf_query(&info, &error) < 0)
			cannot_start(&error);
	}
	return &info;
}

struct kinperf_family *family_create(const struct kinperf_events *events,
				     struct kinperf_options *options)
{
	const uint32_t wanted = options->ring_size;
	struct kinperf_family *family;
	struct kinperf_error error;

	options->size = sizeof(*options);
	options->min_ring_size = wanted ? sysconf(_SC_PAGESIZE) : 0;
	rings_leave_room(options);
	family = kinperf_create(events, options, &error);
	if (!family && error.refusal.limit == KINPERF_LIMIT_USER_LOCKED_KB)
		die("%s%s", error.message, rings_describe_holder());
	if (!family)
		cannot_start(&error);
	kinperf_get_options(family, options);
	rings_note_size(wanted, options->ring_size);
	return family;
}

void family_read_totals(struct kinperf_family *family, struct kinperf_total *totals,
			uint64_t *time_enabled)
{
	const int result = kinperf_read_partial(family, totals, time_enabled);

	if (result < 0)
		die("cannot read the counts: %s; see 'dmesg' for the cause", strerror(-result));
}

const struct perf_event_header *family_next_record(struct kinperf_family *family)
{
	const struct perf_event_header *record;
	const int result = kinperf_read_record(family, &record);

	if (result < 0)
		die("cannot read the records: %s; see 'dmesg' for the cause", strerror(-result));
	return record;
}

struct kinperf_status family_status(const struct kinperf_family *family)
{
	struct kinperf_status status = { .size = sizeof(status) };

	kinperf_get_status(family, &status);
	return status;
}

void family_visit_members(struct kinperf_family *family, kinperf_member_fn *visit, void *context)
{
	const int result = kinperf_list_members(family, visit, context);

	if (result < 0)
		die("cannot list the members: %s; free some memory, and try again",
		    strerror(-result));
}
