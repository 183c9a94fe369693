// SPDX-License-Identifier: GPL-2.0
/* What the library tries again by itself, and that it gives up. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fake_module.h"
#include "tap.h"

static struct kinperf_error error;

static void attach_follows_a_growing_tree_and_adds_up_who_joined(void)
{
	struct kinperf_attached attached;
	struct kinperf_family *family;

	fake_reset();
	family = fake_family(1, 0, 0);
	fake.attach_retries = 5;
	CHECK_EQ(kinperf_attach(family, 42, KINPERF_SCOPE_TREE, &attached, &error), 0);
	CHECK_EQ(attached.joined, 6);
	CHECK_EQ(attached.denied, 2);
	fake.attach_retries = 1;
	CHECK_EQ(kinperf_attach_pidfd(family, 42, KINPERF_SCOPE_TREE, NULL, &error), 0);

	fake.attach_retries = 1000;
	CHECK_EQ(kinperf_attach(family, 42, KINPERF_SCOPE_TREE, &attached, &error), -EAGAIN);
	CHECK_EQ(attached.joined, 1000 - fake.attach_retries);
	CHECK_HAS(error.message, "grew faster");
	kinperf_close(family);
}

static void a_partial_read_acknowledges_failures_or_takes_the_mapping(void)
{
	struct kinperf_family *family;
	struct kinperf_total total = {};

	fake_reset();
	family = fake_family(1, 0, 0);
	fake.status->flags = KINPERF_STATUS_FAILED;
	fake_values(1)[0] = 7;
	fake.new_failures = 3;
	CHECK_EQ(kinperf_read(family, &total, NULL), -ENODATA);
	CHECK_EQ(kinperf_read_partial(family, &total, NULL), 1);
	CHECK_EQ(total.value, 7);
	CHECK_EQ(fake.new_failures, 0);

	fake_values(1)[0] = 9;
	fake.new_failures = 1000;
	CHECK_EQ(kinperf_read_partial(family, &total, NULL), 1);
	CHECK_EQ(total.value, 9);
	CHECK(fake.new_failures > 0);

	close(fake.fd);
	fake.fd = -1;
	CHECK_EQ(kinperf_read_partial(family, &total, NULL), -EBADF);
	kinperf_close(family);
}

/* Asks for rings of 64 pages. Returns the pages that it got, or a negative errno. */
static int pages_granted(uint32_t min_ring_size)
{
	const uint32_t page = getpagesize();
	struct kinperf_options options = {
		.size = sizeof(options),
		.ring_size = 64 * page,
		.watermark = 16 * page,
		.min_ring_size = min_ring_size,
	};
	struct kinperf_family *family = kinperf_open("faults", &options, &error);

	if (!family)
		return -errno;
	CHECK_EQ(kinperf_get_options(family, &options), 0);
	CHECK_EQ(options.ring_size, fake.created.ring_size);
	CHECK_EQ(options.watermark, fake.created.watermark);
	CHECK_EQ(options.watermark, options.ring_size / 4);
	kinperf_close(family);
	return options.ring_size / page;
}

static void rings_are_halved_only_on_request_and_only_so_far(void)
{
	const uint32_t page = getpagesize();

	fake_reset();
	CHECK_EQ(pages_granted(page), 64);
	fake.lockable_ring = 5 * page;
	CHECK_EQ(pages_granted(0), -EDQUOT);
	CHECK_EQ(pages_granted(page), 4);
	CHECK_EQ(pages_granted(4 * page), 4);
	CHECK_EQ(pages_granted(8 * page), -EDQUOT);

	fake.least_ring = 8 * page;
	CHECK_EQ(pages_granted(page), -EDQUOT);
	CHECK_HAS(error.message, "max_user_locked_kb");
	fake.least_ring = 0;
	fake.lockable_ring = page - 1;
	CHECK_EQ(pages_granted(1), -EDQUOT);
}

int main(void)
{
	RUN(attach_follows_a_growing_tree_and_adds_up_who_joined);
	RUN(a_partial_read_acknowledges_failures_or_takes_the_mapping);
	RUN(rings_are_halved_only_on_request_and_only_so_far);
	return tap_done();
}
