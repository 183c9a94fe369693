// SPDX-License-Identifier: GPL-2.0
/* HOLDERS: who holds which hardware counter, and what an ordinary user sees of that. */
#include <sched.h>

#include "helpers/test.h"
#include "helpers/pmu.h"

#define MOST 16
#define UNTOUCHED 0x5a

PMU_SUITE(holders);

struct list {
	__u32 count;
	struct kinperf_holder entries[MOST];
};

#define HOLDERS(buffer_, bytes) \
	((struct kinperf_holders){ sizeof(struct kinperf_holders), bytes, (uintptr_t)(buffer_) })

static struct list list_as(uid_t user)
{
	struct list list = {};
	struct kinperf_holders request = HOLDERS(list.entries, sizeof(list.entries));

	must(!try_device_call_as(user, KINPERF_IOC_HOLDERS, &request));
	must(request.stride == sizeof(list.entries[0]) && request.nr_holders <= MOST);
	list.count = request.nr_holders;
	return list;
}

/* The one entry that is this but for its counter's number, or NULL. */
static const struct kinperf_holder *find(const struct list *list, struct kinperf_holder wanted)
{
	const struct kinperf_holder *found = NULL;

	wanted.size = sizeof(wanted);
	for (__u32 i = 0; i < list->count; i++) {
		wanted.counter = list->entries[i].counter;
		if (memcmp(&wanted, &list->entries[i], sizeof(wanted)) != 0)
			continue;
		if (found)
			return NULL;
		found = &list->entries[i];
	}
	return found;
}

static struct kinperf_holder holder(uid_t user, enum kinperf_claim claim,
				    struct kinperf_event event)
{
	return (struct kinperf_holder){ .claim = claim,
					.uid = user,
					.pid = getpid(),
					.type = event.type,
					.event_flags = event.flags,
					.config = { event.config },
					.sample_period = event.sample_period };
}

static struct kinperf_holder hidden(enum kinperf_claim claim)
{
	return (struct kinperf_holder){ .flags = KINPERF_HOLDER_HIDDEN, .claim = claim };
}

static void open_one_of_each_claim(void)
{
	FAMILY(EVENTS(USER_FAULTS, getppid_calls(), pmu_events()[0]));
	FAMILY_OF(USER, EVENTS(pmu_events()[1]));
	FAMILY_OF(OTHER_USER, EVENTS(pmu_events()[2]), SHARING);
}

CASE(holders, root_sees_each_claim)
{
	struct list list;

	EXPECT_EQ(0, list_as(0).count);
	open_one_of_each_claim();
	list = list_as(0);
	ASSERT_EQ(3, list.count);
	EXPECT_NE(NULL, find(&list, holder(0, KINPERF_CLAIM_PINNED, pmu_events()[0])));
	EXPECT_NE(NULL, find(&list, holder(USER, KINPERF_CLAIM_FLEXIBLE, pmu_events()[1])));
	EXPECT_NE(NULL, find(&list, holder(OTHER_USER, KINPERF_CLAIM_TURNS, pmu_events()[2])));
	for (int i = 0; i < 3; i++)
		EXPECT_NE(list.entries[i].counter, list.entries[(i + 1) % 3].counter);
	if (core_pmu_is_loaded())
		EXPECT_COUNT("pinned events, by the PMU", test_pmu_get(CORE_PMU, "pinned"),
			     nr_online_cpus());
}

CASE(holders, a_user_sees_only_the_claims_of_others)
{
	struct list list;

	open_one_of_each_claim();
	list = list_as(USER);
	ASSERT_EQ(3, list.count);
	EXPECT_NE(NULL, find(&list, hidden(KINPERF_CLAIM_PINNED)));
	EXPECT_NE(NULL, find(&list, holder(USER, KINPERF_CLAIM_FLEXIBLE, pmu_events()[1])));
	EXPECT_NE(NULL, find(&list, hidden(KINPERF_CLAIM_TURNS)));
}

CASE(holders, families_that_share_a_counter_have_one_number)
{
	struct family first = FAMILY_OF(USER, EVENTS(USER_INSTRUCTIONS));
	struct list list;

	FAMILY_OF(OTHER_USER, EVENTS(USER_INSTRUCTIONS));
	list = list_as(0);
	ASSERT_EQ(2, list.count);
	EXPECT_EQ(list.entries[0].counter, list.entries[1].counter);
	family_close(&first);
	ASSERT_TRUE(eventually(list_as(0).count == 1));
	EXPECT_EQ(OTHER_USER, list_as(0).entries[0].uid);
}

CASE(holders, a_sampled_event_has_two_counters)
{
	const struct kinperf_event sampled =
		HARDWARE(CPU_CYCLES, USER_ONLY, .sample_period = 1000003);
	struct list list;

	FAMILY(EVENTS(sampled), SHARING, .ring_size = getpagesize());
	list = list_as(0);
	ASSERT_EQ(2, list.count);
	EXPECT_NE(NULL, find(&list, holder(0, KINPERF_CLAIM_PINNED, USER_CYCLES)));
	EXPECT_NE(NULL, find(&list, holder(0, KINPERF_CLAIM_PINNED, sampled)));
}

CASE(holders, a_creator_outside_the_callers_pid_namespace_has_no_pid)
{
	pid_t pid;

	FAMILY(EVENTS(USER_INSTRUCTIONS));
	pid = fork_tied();
	if (!pid) {
		must(!unshare(CLONE_NEWPID));
		pid = fork_tied();
		must(pid || (list_as(0).count == 1 && !list_as(0).entries[0].pid));
		if (pid)
			reap(pid);
		_exit(0);
	}
	reap(pid);
	EXPECT_EQ(getpid(), list_as(0).entries[0].pid);
}

CASE(holders, a_short_buffer_gets_whole_entries_and_the_full_number)
{
	const size_t stride = sizeof(struct kinperf_holder);
	unsigned char buffer[4 * sizeof(struct kinperf_holder)];
	const int device = device_open();

	open_one_of_each_claim();
	for (size_t bytes = 0; bytes <= sizeof(buffer); bytes += stride / 2) {
		struct kinperf_holders request = HOLDERS(buffer, bytes);
		const size_t written = stride * (bytes / stride < 3 ? bytes / stride : 3);

		memset(buffer, UNTOUCHED, sizeof(buffer));
		ASSERT_EQ(0, try_ioctl(device, KINPERF_IOC_HOLDERS, &request));
		EXPECT_EQ(3, request.nr_holders);
		for (size_t at = 0; at < written; at += stride)
			EXPECT_EQ(stride, buffer[at]);
		for (size_t at = written; at < sizeof(buffer); at++)
			ASSERT_EQ(UNTOUCHED, buffer[at]);
	}
}

CASE(holders, checks_its_request)
{
	const struct family family = FAMILY(EVENTS(USER_INSTRUCTIONS));
	struct kinperf_holders request = HOLDERS(NULL, 0);
	const int device = device_open();

	EXPECT_EQ(0, try_ioctl(device, KINPERF_IOC_HOLDERS, &request));
	EXPECT_EQ(-ENOTTY, try_ioctl(family.fd, KINPERF_IOC_HOLDERS, &request));
	EXPECT_EQ(-EFAULT, try_ioctl(device, KINPERF_IOC_HOLDERS, NULL));
	EXPECT_EQ(-EFAULT, try_ioctl(device, KINPERF_IOC_HOLDERS, &HOLDERS(8, UINT32_MAX)));
	request.size = KINPERF_FIRST_SIZE_HOLDERS - sizeof(__u64);
	EXPECT_EQ(-EINVAL, try_ioctl(device, KINPERF_IOC_HOLDERS, &request));
}

TEST_HARNESS_MAIN
