// SPDX-License-Identifier: GPL-2.0
/* A family from an fd alone. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "fake_module.h"
#include "tap.h"

static struct kinperf_error error;

static int lowest_free_fd(void)
{
	const int fd = dup(1);

	close(fd);
	return fd;
}

static void it_has_the_creators_events_options_and_totals(void)
{
	const struct kinperf_options options = {
		.size = sizeof(options),
		.flags = KINPERF_CREATE_OWN_COUNTS,
		.publish_interval = 12345678,
		.follow = KINPERF_FOLLOW_THREADS,
		.records = KINPERF_RECORDS_COMM,
		.sample_parts = KINPERF_SAMPLE_USER_STACK,
		.ring_size = getpagesize(),
		.watermark = 100,
		.stack_size = 64,
	};
	struct kinperf_options seen = { .size = sizeof(seen) };
	struct kinperf_event event = { .size = sizeof(event) };
	struct kinperf_family *created, *received;
	struct kinperf_total totals[2];

	fake_reset();
	created = kinperf_open("cs,faults/period=5,name=mine/u", &options, &error);
	received = kinperf_from_fd(kinperf_fd(created), &error);
	kinperf_close(created);
	if (!CHECK(received))
		return;
	CHECK_EQ(fcntl(kinperf_fd(received), F_GETFD), FD_CLOEXEC);
	CHECK_EQ(kinperf_get_options(received, &seen), 0);
	CHECK(!memcmp(&seen, &options, sizeof(seen)));
	CHECK_EQ(kinperf_nr_events(received), 2);
	CHECK_EQ(kinperf_events_get(kinperf_family_events(received), 1, &event), 0);
	CHECK(!memcmp(&event, &fake.events[1], sizeof(event)));
	CHECK(!strcmp(kinperf_events_name(kinperf_family_events(received), 1), "page-faults:u"));
	fake_values(1)[1] = 17;
	CHECK_EQ(kinperf_read_mapped(received, totals, NULL), 0);
	CHECK_EQ(totals[1].value, 17);
	CHECK_EQ(kinperf_kill(received, SIGTERM, &error), -EPERM);
	CHECK_HAS(error.message, "the process that created it");
	kinperf_close(received);
}

static void check_refused(int fd, int code, const char *words)
{
	const int next_fd = lowest_free_fd();

	CHECK(!kinperf_from_fd(fd, NULL) && errno == code);
	CHECK(!kinperf_from_fd(fd, &error) && error.code == code);
	CHECK_HAS(error.message, words);
	CHECK_EQ(lowest_free_fd(), next_fd);
}

static void each_refusal_names_its_cause(void)
{
	struct kinperf_family *family;

	fake_reset();
	family = fake_family(2, 0, 0);
	check_refused(-1, EBADF, "fd -1 is not a family's");
	check_refused(1, EBADF, "fd 1 is not a family's");
	fake.newer_event_field = 1;
	check_refused(fake.fd, E2BIG, "update the library");
	fake.lacks_describe = true;
	check_refused(fake.fd, ENOTTY, "load it again");
	kinperf_close(family);
}

int main(void)
{
	RUN(it_has_the_creators_events_options_and_totals);
	RUN(each_refusal_names_its_cause);
	return tap_done();
}
