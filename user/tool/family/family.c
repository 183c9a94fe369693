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

struct kinperf_family *family_try(const struct kinperf_events *events,
				  struct kinperf_options *options, struct kinperf_error *error)
{
	const uint32_t wanted = options->ring_size;
	struct kinperf_family *family;

	options->size = sizeof(*options);
	options->min_ring_size = wanted ? sysconf(_SC_PAGESIZE) : 0;
	rings_leave_room(options);
	family = kinperf_create(events, options, error);
	if (!family)
		return NULL;
	kinperf_get_options(family, options);
	rings_note_size(wanted, options->ring_size);
	return family;
}

_Noreturn void family_give_up(const struct kinperf_error *error)
{
	if (error->refusal.limit == KINPERF_LIMIT_USER_LOCKED_KB)
		die("%s%s", error->message, rings_describe_holder());
	cannot_start(error);
}

struct kinperf_family *family_create(const struct kinperf_events *events,
				     struct kinperf_options *options)
{
	struct kinperf_error error;
	struct kinperf_family *family = family_try(events, options, &error);

	if (!family)
		family_give_up(&error);
	return family;
}

bool family_shares_pmu(const struct kinperf_family *family)
{
	struct kinperf_options options = { .size = sizeof(options) };

	kinperf_get_options(family, &options);
	return options.flags & KINPERF_CREATE_SHARE_PMU;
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
