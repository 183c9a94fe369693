// SPDX-License-Identifier: GPL-2.0
/* Callers and modules of the first release. Their structs are on the heap, where ASan guards them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake_module.h"
#include "tap.h"

/* Not inlined, or UBSan would object to a struct that is shorter than its type. */
static __attribute__((noinline)) void *new_struct(uint32_t size)
{
	uint32_t *start = calloc(1, size);

	*start = size;
	return start;
}

static void options_of_the_first_size_lack_the_later_fields(void)
{
	struct kinperf_options *first = new_struct(KINPERF_FIRST_SIZE_OPTIONS), whole;
	struct kinperf_family *family;

	fake_reset();
	first->stack_size = 64;
	family = kinperf_open("faults,cs", first, NULL);
	if (CHECK(family)) {
		CHECK_EQ(kinperf_nr_events(family), 2);
		memset(&whole, 0xff, sizeof(whole));
		whole.size = sizeof(whole);
		CHECK_EQ(kinperf_get_options(family, &whole), 0);
		CHECK(whole.stack_size == 64 && !whole.min_ring_size);
		first->stack_size = 0;
		CHECK_EQ(kinperf_get_options(family, first), 0);
		CHECK(first->stack_size == 64 && first->size == KINPERF_FIRST_SIZE_OPTIONS);
		first->size--;
		CHECK_EQ(kinperf_get_options(family, first), -EINVAL);
		CHECK(!kinperf_open("faults", first, NULL) && errno == EINVAL);
	}
	kinperf_close(family);
	free(first);
}

static void an_event_is_copied_out_and_set_back(void)
{
	struct kinperf_event *event = new_struct(KINPERF_FIRST_SIZE_EVENT);
	struct kinperf_events *events = kinperf_events_new();

	fake_reset();
	kinperf_events_parse(events, "cs,faults:u", NULL);
	CHECK_EQ(kinperf_events_get(events, 1, event), 0);
	CHECK(event->config == PERF_COUNT_SW_PAGE_FAULTS &&
	      event->flags == KINPERF_EVENT_EXCLUDE_KERNEL);
	event->sample_period = 10;
	CHECK_EQ(kinperf_events_at(events, 1)->sample_period, 0);
	CHECK_EQ(kinperf_events_set(events, 1, event), 0);
	CHECK(!strcmp(kinperf_events_name(events, 1), "faults:u"));
	kinperf_close(kinperf_create(events, NULL, NULL));
	CHECK(!fake.events[0].sample_period && fake.events[1].sample_period == 10);

	CHECK_EQ(kinperf_events_get(events, 2, event), -EINVAL);
	CHECK_EQ(kinperf_events_set(events, 2, event), -EINVAL);
	event->size--;
	CHECK_EQ(kinperf_events_get(events, 0, event), -EINVAL);
	CHECK_EQ(kinperf_events_set(events, 0, event), -EINVAL);
	CHECK_EQ(kinperf_events_at(events, 0)->sample_period, 0);
	kinperf_events_free(events);
	free(event);
}

static void an_event_in_place_may_be_copied_or_overwritten_whole(void)
{
	struct kinperf_event *copy = new_struct(KINPERF_FIRST_SIZE_EVENT);
	struct kinperf_events *events = kinperf_events_new();

	fake_reset();
	kinperf_events_parse(events, "cs,faults", NULL);
	memcpy(copy, kinperf_events_at(events, 1), KINPERF_FIRST_SIZE_EVENT);
	CHECK_EQ(copy->size, KINPERF_FIRST_SIZE_EVENT);
	CHECK_EQ(kinperf_events_add(events, copy, "again"), 0);
	/* The first element's size would be the stride of the module's array. */
	copy->size = 0;
	memcpy(kinperf_events_at(events, 0), copy, KINPERF_FIRST_SIZE_EVENT);
	kinperf_close(kinperf_create(events, NULL, NULL));
	CHECK_EQ(fake.created.nr_events, 3);
	for (int i = 0; i < 3; i++) {
		CHECK_EQ(fake.events[i].size, sizeof(fake.events[i]));
		CHECK_EQ(fake.events[i].config, PERF_COUNT_SW_PAGE_FAULTS);
	}
	kinperf_events_free(events);
	free(copy);
}

static void a_status_ends_where_the_module_says(void)
{
	struct kinperf_status status = { .size = sizeof(status) };
	struct kinperf_family *family;

	fake_reset();
	family = fake_family(1, 0, 0);
	fake.status->size = offsetof(struct kinperf_status, born);
	fake.status->peak_members = 3;
	fake.status->born = 4;
	CHECK_EQ(kinperf_get_status(family, &status), 0);
	CHECK(status.peak_members == 3 && !status.born);
	kinperf_close(family);
}

int main(void)
{
	RUN(options_of_the_first_size_lack_the_later_fields);
	RUN(an_event_is_copied_out_and_set_back);
	RUN(an_event_in_place_may_be_copied_or_overwritten_whole);
	RUN(a_status_ends_where_the_module_says);
	return tap_done();
}
