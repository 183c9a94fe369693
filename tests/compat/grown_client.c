// SPDX-License-Identifier: GPL-2.0
/*
 * A program of a later release, built with the grown headers, on today's module and library.
 * With the argument "grown" it checks instead that the module and the library know the new field.
 */
#include <fcntl.h>
#include <libkinperf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "client.h"

#define NR_EVENTS 2
#define TODAYS_SIZE(pointer) offsetof(typeof(*(pointer)), grown)

static int device;

/* The last byte, so that a check of only part of the excess misses it. */
static unsigned char *last_byte(void *sized, size_t size)
{
	return (unsigned char *)sized + size - 1;
}

/* Makes the call with the new field set, and then with it zero. Returns the second result. */
static int check_ioctl(int fd, unsigned long command, void *request, size_t size, size_t known)
{
	uint32_t *size_field = request;
	int result;

	*last_byte(request, size) = 1;
	CHECK_EQ(ERRNO_OF(ioctl(fd, command, request)), E2BIG);
	CHECK_EQ(*size_field, known);
	CHECK_EQ(*last_byte(request, size), 1);

	*last_byte(request, size) = 0;
	*size_field = size;
	result = ioctl(fd, command, request);
	REQUIRE(result >= 0);
	CHECK_EQ(*size_field, known);
	return result;
}

#define CHECK_IOCTL(fd, command, request) \
	check_ioctl(fd, command, request, sizeof(*(request)), TODAYS_SIZE(request))

static struct kinperf_event *new_events(void)
{
	struct kinperf_event *events = fenced(NR_EVENTS * sizeof(*events));

	events[0] = events[1] = (struct kinperf_event){
		.size = sizeof(*events),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
	};
	events[1].config = PERF_COUNT_SW_PAGE_FAULTS;
	events[1].flags = KINPERF_EVENT_EXCLUDE_KERNEL;
	return events;
}

static struct kinperf_create *new_request(struct kinperf_event *events)
{
	return SIZED(struct kinperf_create, .events = (uintptr_t)events, .nr_events = NR_EVENTS);
}

static uint64_t read_faults(int family, struct kinperf_totals *totals, size_t room)
{
	REQUIRE(read(family, totals, room) > 0);
	CHECK_EQ(totals->size, TODAYS_SIZE(totals));
	return ((struct kinperf_total *)((char *)totals + totals->size))[1].value;
}

static void check_counting(int family)
{
	size_t room = sizeof(struct kinperf_totals) + NR_EVENTS * sizeof(struct kinperf_total);
	struct kinperf_totals *totals = fenced(room);
	uint64_t before = read_faults(family, totals, room);

	touch_beside_outsider();
	CHECK_EQ(read_faults(family, totals, room) - before, NR_PAGES);
}

static void each_ioctl_takes_an_excess_only_if_it_is_zero(void)
{
	struct kinperf_create *request = new_request(new_events());
	struct kinperf_attach *attach = SIZED(struct kinperf_attach);
	struct kinperf_member *member = FENCED(struct kinperf_member);
	struct kinperf_members *members = SIZED(struct kinperf_members, .buffer = (uintptr_t)member,
						.buffer_size = sizeof(*member));
	struct kinperf_info *info = SIZED(struct kinperf_info);
	struct kinperf_sync *sync = SIZED(struct kinperf_sync);
	int family;

	CHECK_IOCTL(device, KINPERF_IOC_INFO, info);
	CHECK_EQ(info->abi_version, KINPERF_ABI_VERSION);
	family = CHECK_IOCTL(device, KINPERF_IOC_CREATE, request);
	CHECK_IOCTL(family, KINPERF_IOC_ATTACH, attach);
	CHECK_EQ(attach->joined, 1);
	CHECK_IOCTL(family, KINPERF_IOC_SYNC, sync);
	CHECK(sync->time);
	CHECK_IOCTL(family, KINPERF_IOC_MEMBERS, members);
	CHECK_EQ(members->nr_members, 1);
	CHECK_EQ(member->size, TODAYS_SIZE(member));
	CHECK_EQ(member->pid, getpid());
	check_counting(family);
	close(family);
}

static void describe_keeps_the_stride_of_the_caller(void)
{
	int family = ioctl(device, KINPERF_IOC_CREATE, new_request(new_events()));
	struct kinperf_event *events = fenced(NR_EVENTS * sizeof(*events));
	struct kinperf_create *description = new_request(events);

	events[0].size = sizeof(*events);
	CHECK_IOCTL(family, KINPERF_IOC_DESCRIBE, description);
	CHECK_EQ(description->nr_events, NR_EVENTS);
	CHECK_EQ(events[1].size, TODAYS_SIZE(events));
	CHECK_EQ(events[1].config, PERF_COUNT_SW_PAGE_FAULTS);
	close(family);
}

static void create_refuses_an_event_with_the_new_field_set(void)
{
	struct kinperf_event *events = new_events();
	struct kinperf_create *request = new_request(events);

	*last_byte(&events[1], sizeof(*events)) = 1;
	CHECK_EQ(ERRNO_OF(ioctl(device, KINPERF_IOC_CREATE, request)), E2BIG);
	CHECK_EQ(request->refusal.event, 1);
}

static void the_library_takes_an_excess_only_if_it_is_zero(void)
{
	struct kinperf_options *options = SIZED(struct kinperf_options, .grown = { 1 });
	struct kinperf_error *error = FENCED(struct kinperf_error);
	struct kinperf_event *events = new_events();
	struct kinperf_events *list = kinperf_events_new();
	struct kinperf_family *family;

	*last_byte(&events[1], sizeof(*events)) = 1;
	CHECK_EQ(kinperf_events_add(list, &events[1], "faults"), -E2BIG);
	CHECK_EQ(kinperf_event_probe(&events[1], error), -E2BIG);
	*last_byte(&events[1], sizeof(*events)) = 0;
	CHECK_EQ(kinperf_event_probe(&events[1], error), 0);
	CHECK_EQ(kinperf_events_add(list, &events[0], "clock"), 0);
	CHECK_EQ(kinperf_events_add(list, &events[1], "faults"), 0);

	CHECK(!kinperf_create(list, options, error));
	CHECK_EQ(error->code, E2BIG);
	options->grown[0] = 0;
	family = kinperf_create(list, options, error);
	REQUIRE(family && !kinperf_join(family, error));
	check_counting(kinperf_fd(family));
	kinperf_close(family);
	kinperf_events_free(list);
}

static void the_library_zeroes_the_outputs_that_it_does_not_know(void)
{
	struct kinperf_sample_parts *parts = SIZED(struct kinperf_sample_parts, .grown = { 1 });
	struct kinperf_status *status = SIZED(struct kinperf_status, .grown = { 1 });
	struct kinperf_info *info = SIZED(struct kinperf_info, .grown = { 1 });
	struct kinperf_sample sample = { .header = { PERF_RECORD_SAMPLE, 0, sizeof(sample) } };
	struct kinperf_family *family = kinperf_open("page-faults", NULL, NULL);

	REQUIRE(family && !kinperf_join(family, NULL));
	CHECK_EQ(kinperf_query(info, NULL), 0);
	CHECK_EQ(info->abi_version, KINPERF_ABI_VERSION);
	CHECK_EQ(info->grown[0], 0);
	CHECK_EQ(kinperf_get_status(family, status), 0);
	CHECK_EQ(status->members, 1);
	CHECK_EQ(status->grown[0], 0);
	CHECK_EQ(kinperf_parse_sample(family, &sample, parts), 0);
	CHECK_EQ(parts->grown[0], 0);
	kinperf_close(family);
}

/* Without this, a build that had not grown would pass every other test. */
static void the_module_and_the_library_have_grown(void)
{
	struct kinperf_options *options = SIZED(struct kinperf_options, .grown = { 1 });
	struct kinperf_family *family = kinperf_open("page-faults", options, NULL);
	struct kinperf_info *info = SIZED(struct kinperf_info);

	REQUIRE(family);
	CHECK_EQ(kinperf_layout(family)->size, sizeof(struct kinperf_mapping));
	CHECK_EQ(ERRNO_OF(ioctl(device, KINPERF_IOC_INFO, info)), 0);
	CHECK_EQ(info->size, sizeof(*info));
	kinperf_close(family);
}

int main(int argc, char **argv)
{
	device = open(KINPERF_DEVICE, O_RDWR | O_CLOEXEC);
	REQUIRE(device >= 0);
	if (argc == 2 && !strcmp(argv[1], "grown")) {
		RUN_FENCED(the_module_and_the_library_have_grown);
		return tap_done();
	}
	RUN_FENCED(each_ioctl_takes_an_excess_only_if_it_is_zero);
	RUN_FENCED(describe_keeps_the_stride_of_the_caller);
	RUN_FENCED(create_refuses_an_event_with_the_new_field_set);
	RUN_FENCED(the_library_takes_an_excess_only_if_it_is_zero);
	RUN_FENCED(the_library_zeroes_the_outputs_that_it_does_not_know);
	return tap_done();
}
