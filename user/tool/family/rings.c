// SPDX-License-Identifier: GPL-2.0
#include "rings.h"

#include <inttypes.h>
#include <unistd.h>

#include "util/message.h"

struct lost_record {
	struct perf_event_header header;
	uint64_t id;
	uint64_t count;
};

uint32_t ring_size_of(const struct given_option *option)
{
	const uint32_t page_size = sysconf(_SC_PAGESIZE);
	const uint64_t wanted = option_size(option, page_size, KINPERF_MAX_RING_SIZE);
	uint32_t size = page_size;

	if (!wanted)
		die("%s: a ring cannot be empty; give pages, or a size such as 1M", option->flag);
	while (size < wanted)
		size *= 2;
	if (size != wanted)
		print_note("%s: rounded up to %" PRIu32 " KiB, a power of two of pages",
			   option->flag, size / 1024);
	return size;
}

uint64_t lost_count(const struct perf_event_header *record)
{
	return ((const struct lost_record *)record)->count;
}

void warn_of_lost_records(uint64_t lost)
{
	if (lost)
		print_warning("%" PRIu64 " record%s did not fit in the rings; raise -m", lost,
			      plural(lost));
}

void warn_of_failure(const struct kinperf_family *family, const struct perf_event_header *record)
{
	const struct kinperf_failure_record *failure = (const void *)record;
	const char *cause = kinperf_cause_text(failure->cause);

	if (failure->event < 0)
		print_warning("%s", cause);
	else
		print_warning("'%s' has just failed on CPU %" PRIu32 ": %s",
			      kinperf_events_name(kinperf_family_events(family), failure->event),
			      kinperf_record_trailer(record)->cpu, cause);
}
