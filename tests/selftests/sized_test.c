// SPDX-License-Identifier: GPL-2.0
/* Callers whose structs are longer than the module's, and DESCRIBE, which fills an array of them. */
#include "helpers/test.h"

#define UNTOUCHED 0x5a5a5a5a5a5a5a5aULL

SUITE(sized);

static void expect_size_comes_back(struct __test_metadata *_metadata, const char *name, int fd,
				   unsigned long command, __u32 known)
{
	const __u32 sizes[] = { known + sizeof(__u64), getpagesize() + sizeof(__u64) };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		__u64 *words = calloc(1, sizes[i]);

		*(__u32 *)words = sizes[i];
		words[known / sizeof(__u64)] = UNTOUCHED;
		EXPECT_EQ(-E2BIG, try_ioctl(fd, command, words));
		EXPECT_COUNT(name, *(__u32 *)words, known);
		EXPECT_EQ(UNTOUCHED, words[known / sizeof(__u64)]);
		free(words);
	}
}

#define EXPECT_SIZE_COMES_BACK(fd, call, type) \
	expect_size_comes_back(_metadata, #call, fd, KINPERF_IOC_##call, sizeof(struct type))

static struct family family_for_every_call(void)
{
	return FAMILY(EVENTS(RESOURCE(RSS), RESOURCE(OFFCPU_TIME, .sample_period = MS)),
		      .ring_size = getpagesize());
}

CASE(sized, a_struct_that_is_refused_as_too_long_says_how_much_was_known)
{
	const struct family family = family_for_every_call();
	const int device = device_open();

	EXPECT_SIZE_COMES_BACK(device, INFO, kinperf_info);
	EXPECT_SIZE_COMES_BACK(device, CREATE, kinperf_create);
	EXPECT_SIZE_COMES_BACK(device, HOLDERS, kinperf_holders);
	EXPECT_SIZE_COMES_BACK(device, PERF_OPEN, kinperf_perf_open);
	EXPECT_SIZE_COMES_BACK(device, PERF_STATE, kinperf_perf_state);
	EXPECT_SIZE_COMES_BACK(family.fd, ATTACH, kinperf_attach);
	EXPECT_SIZE_COMES_BACK(family.fd, SYNC, kinperf_sync);
	EXPECT_SIZE_COMES_BACK(family.fd, MEMBERS, kinperf_members);
	EXPECT_SIZE_COMES_BACK(family.fd, DESCRIBE, kinperf_create);
	EXPECT_SIZE_COMES_BACK(family.fd, TAKE_PEAK, kinperf_peak);
	EXPECT_SIZE_COMES_BACK(family.fd, SAMPLE_WAITS, kinperf_waits);
}

CASE(sized, take_peak_and_sample_waits_check_their_requests)
{
	const unsigned long commands[] = { KINPERF_IOC_TAKE_PEAK, KINPERF_IOC_SAMPLE_WAITS };
	const struct family family = family_for_every_call();
	const struct family without =
		FAMILY(EVENTS(RESOURCE(OFFCPU_TIME), SOFTWARE(TASK_CLOCK, .sample_period = MS)),
		       .ring_size = getpagesize());

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		/* Both begin with a size and a reserved field, and have two words in all. */
		__u32 plain[6] = { 16 }, longer[6] = { 24 }, shorter[6] = { 8 };
		__u32 reserved[6] = { 16, 1 };

		EXPECT_EQ(0, try_ioctl(family.fd, commands[i], plain));
		EXPECT_EQ(0, try_ioctl(family.fd, commands[i], longer));
		EXPECT_EQ(16, longer[0]);
		EXPECT_EQ(-EINVAL, try_ioctl(family.fd, commands[i], shorter));
		EXPECT_EQ(-EINVAL, try_ioctl(family.fd, commands[i], reserved));
		EXPECT_EQ(-EFAULT, try_ioctl(family.fd, commands[i], NULL));
		EXPECT_EQ(-EOPNOTSUPP, try_ioctl(without.fd, commands[i], plain));
		EXPECT_EQ(-ENOTTY, try_ioctl(device_open(), commands[i], plain));
	}
}

CASE(sized, describe_gives_back_what_was_created)
{
	const struct kinperf_event events[] = {
		SOFTWARE(TASK_CLOCK, .flags = KINPERF_EVENT_FREQUENCY, .sample_period = 99),
		SOFTWARE(PAGE_FAULTS, .flags = KINPERF_EVENT_GROUPED | KINPERF_EVENT_WITH_GUEST),
	};
	struct kinperf_create created = *REQUEST(
		EVENT_ARRAY(events, 2), .flags = KINPERF_CREATE_DISABLED | KINPERF_CREATE_SHARE_PMU,
		.follow = KINPERF_FOLLOW_THREADS, .publish_interval = 3 * MS,
		.records = KINPERF_RECORDS_COMM, .sample_parts = KINPERF_SAMPLE_USER_STACK,
		.ring_size = 16 * getpagesize(), .watermark = 512, .stack_size = 64);
	const struct family family = family_create(&created);
	struct {
		struct kinperf_event event;
		__u64 excess;
	} copies[3] = { { { sizeof(copies[0]) }, UNTOUCHED }, { .excess = UNTOUCHED } };
	struct kinperf_create described = { sizeof(described) };

	EXPECT_TRUE(device_info().features & KINPERF_FEATURE_DESCRIBE);
	ASSERT_EQ(0, try_ioctl(family.fd, KINPERF_IOC_DESCRIBE, &described));
	created.events = 0;
	EXPECT_EQ(0, memcmp(&created, &described, sizeof(created)));

	described = *REQUEST(EVENT_ARRAY(copies, 1));
	EXPECT_EQ(-EMSGSIZE, try_ioctl(family.fd, KINPERF_IOC_DESCRIBE, &described));
	EXPECT_EQ(2, described.nr_events);

	described.nr_events = 3;
	ASSERT_EQ(0, try_ioctl(family.fd, KINPERF_IOC_DESCRIBE, &described));
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(0, memcmp(&events[i], &copies[i].event, sizeof(events[i])));
		EXPECT_EQ(UNTOUCHED, copies[i].excess);
	}
	EXPECT_EQ(0, copies[2].event.size);

	copies[0].event.size = KINPERF_FIRST_SIZE_EVENT - sizeof(__u64);
	EXPECT_EQ(-EINVAL, try_ioctl(family.fd, KINPERF_IOC_DESCRIBE, &described));
	EXPECT_EQ(-EINVAL, try_ioctl(family.fd, KINPERF_IOC_DESCRIBE, REQUEST(.reserved = 1)));
	EXPECT_EQ(-EFAULT, try_ioctl(family.fd, KINPERF_IOC_DESCRIBE, REQUEST(EVENT_ARRAY(8, 2))));
}

TEST_HARNESS_MAIN
