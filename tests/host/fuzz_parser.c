// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include <libkinperf.h>

static void check_one_line(const char *text)
{
	assert(*text);
	for (; *text; text++)
		assert((unsigned char)*text >= ' ' && *text != 0x7f);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kinperf_events *events = kinperf_events_new();
	char *text = strndup((const char *)data, size);
	struct kinperf_error error;
	int added;

	kinperf_events_parse(events, "cs", NULL);
	added = kinperf_events_parse(events, text, &error);
	free(text);
	assert(added && kinperf_events_count(events) == (added < 0 ? 1 : 1 + (size_t)added));
	if (added < 0) {
		assert(error.code == -added && strpbrk(error.message, ";?"));
		check_one_line(error.message);
	}

	kinperf_events_restrict_to_user(events);
	assert(!kinperf_events_restrict_to_user(events));
	for (; kinperf_events_count(events); kinperf_events_remove(events, 0)) {
		uint32_t flags = kinperf_events_at(events, 0)->flags;

		check_one_line(kinperf_events_name(events, 0));
		assert(!(flags & KINPERF_EVENT_EXCLUDE_USER &&
			 flags & KINPERF_EVENT_EXCLUDE_KERNEL));
	}
	kinperf_events_free(events);
	return 0;
}
