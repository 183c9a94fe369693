// SPDX-License-Identifier: GPL-2.0
/* What an ordinary user cannot do to the PMU's other users, and what nobody holds for nothing. */
#include <sched.h>
#include <sys/ioctl.h>

#include "helpers/test.h"
#include "helpers/pmu.h"
#include "helpers/sample.h"

#define PERIOD 2000000
#define SAMPLED_CYCLES HARDWARE(CPU_CYCLES, USER_ONLY, .sample_period = PERIOD)

PMU_SUITE(neighbour);
PMU_SUITE(unwanted);

/* As KVM holds a guest's counters. */
static int pin_to_task(struct kinperf_event event, pid_t pid)
{
	struct perf_event_attr attr = native_attr(event);
	int fd;

	attr.pinned = 1;
	fd = try_native_open(&attr, pid, -1);
	must(fd >= 0);
	return fd;
}

/* Returns how many requests were refused. Those that were not stay open for a while. */
static int ask_for_everything(const struct looper *looper)
{
	struct kinperf_create *const requests[] = {
		REQUEST(EVENT_ARRAY(pmu_events(), 1)),
		REQUEST(EVENT_ARRAY(pmu_events(), USER_EVENTS)),
		REQUEST(EVENTS(SAMPLED_CYCLES), .ring_size = SMALL_RING),
		REQUEST(EVENT_ARRAY(pmu_events(), USER_EVENTS), SHARING),
		REQUEST(EVENTS(USER_INSTRUCTIONS, SAMPLED_CYCLES), SHARING,
			.ring_size = SMALL_RING),
	};
	int refused = 0;

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		const int fd = try_create_as(USER, requests[i]);
		struct family family;

		must(fd >= 0 || fd == -ENOSPC);
		refused += fd < 0;
		if (fd < 0)
			continue;
		family = family_map(fd);
		family_attach(&family, looper->child.pid, KINPERF_SCOPE_TREE);
		sleep_ms(40);
		family_disable(&family);
		family_enable(&family);
		family_close(&family);
	}
	return refused;
}

/* The pinned events have every counter. Their task runs in one pass, and sleeps in the other. */
CASE(neighbour, events_pinned_to_a_task_survive_an_ordinary_user)
{
	const struct looper looper = looper_start(USER);
	const int room = pmu_room();
	int pinned[PMU_EVENTS];
	struct family family;

	for (int i = 0; i < room; i++)
		pinned[i] = pin_to_task(pmu_events()[i], looper.child.pid);
	EXPECT_BETWEEN("refusals while it sleeps", ask_for_everything(&looper), 1, 4);
	ASSERT_TRUE(no_family_is_left());
	family = FAMILY_OF(USER, EVENT_ARRAY(pmu_events(), 2));
	family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
	looper_run(&looper, 1);
	looper_release(&looper, INT32_MAX);
	EXPECT_BETWEEN("refusals while it runs", ask_for_everything(&looper), 1, 5);

	for (int i = 0; i < room; i++) {
		struct native_count count;

		ASSERT_EQ(sizeof(count), read(pinned[i], &count, sizeof(count)));
		EXPECT_GT(count.time_enabled, 0);
		EXPECT_COUNT("time running", count.time_running, count.time_enabled);
	}
}

/* What the test above must be able to see. */
CASE(neighbour, roots_counters_outrank_events_pinned_to_a_task)
{
	const struct looper looper = looper_start(0);
	const int room = pmu_room();
	const int pinned = pin_to_task(USER_INSTRUCTIONS, looper.child.pid);
	struct native_count count;

	FAMILY(EVENT_ARRAY(pmu_events(), room));
	looper_run(&looper, 1);
	EXPECT_EQ(0, read(pinned, &count, sizeof(count)));
}

static void check_evicted(struct __test_metadata *_metadata, const struct family *family,
			  const struct totals *before)
{
	struct totals after;

	EXPECT_EQ(-ENODATA, try_read(family, &after));
	family_ack(family);
	after = family_read(family);
	EXPECT_EQ(KINPERF_CAUSE_EVICTED, family_event_status(family, 0)->causes);
	EXPECT_EQ(last_cpu(), family_event_status(family, 0)->failed_cpu);
	EXPECT_GT(after.time_enabled, before->time_enabled);
	EXPECT_COUNT("the value", after.event[0].value, before->event[0].value);
	EXPECT_COUNT("its time running", after.event[0].time_running, before->time_enabled);
}

CASE(neighbour, a_users_counter_that_a_cpus_events_displace_fails)
{
	const struct looper looper = looper_start(USER);
	const int all = free_counters(last_cpu());
	const struct family family = FAMILY_OF(USER, EVENTS(USER_INSTRUCTIONS));
	struct totals before;
	int rivals[64];

	family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
	looper_run(&looper, 1);
	before = family_read(&family);
	for (int i = 0; i < all; i++)
		rivals[i] = rival_open(last_cpu(), true);
	looper_run(&looper, 1);
	for (int i = 0; i < all; i++)
		close(rivals[i]);
	looper_run(&looper, 1);
	check_evicted(_metadata, &family, &before);
}

/* It is back on the PMU at both ends of the member's run, so its state alone tells nothing. */
CASE(neighbour, a_users_counter_that_is_displaced_for_a_while_is_not_short_in_silence)
{
	const struct looper looper = looper_start(USER);
	const int all = free_counters(last_cpu());
	const struct family family = FAMILY_OF(USER, EVENTS(USER_INSTRUCTIONS));
	struct totals totals;
	int rivals[64];

	for (int i = 0; i < all; i++)
		rivals[i] = rival_open(last_cpu(), false);
	family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
	looper_release(&looper, INT32_MAX);
	looper_await(&looper, 10 * MS);
	for (int i = 0; i < all; i++)
		must(!ioctl(rivals[i], PERF_EVENT_IOC_ENABLE, 0));
	looper_await(&looper, 10 * MS);
	for (int i = 0; i < all; i++)
		close(rivals[i]);
	looper_await(&looper, 20 * MS);
	EXPECT_EQ(-ENODATA, try_read(&family, &totals));
	EXPECT_EQ(KINPERF_CAUSE_EVICTED, family_event_status(&family, 0)->causes);
}

CASE(neighbour, a_user_must_leave_the_last_counter)
{
	const int room = pmu_room();
	struct kinperf_create *all = REQUEST(EVENT_ARRAY(pmu_events(), room));
	struct kinperf_create *last = REQUEST(EVENT_ARRAY(pmu_events() + room - 1, 1));

	EXPECT_EQ(-ENOSPC, try_create_as(USER, all));
	EXPECT_EQ(KINPERF_REASON_LAST_COUNTER, all->reason);
	EXPECT_EQ(room - 1, all->refusal.event);

	FAMILY_OF(USER, EVENT_ARRAY(pmu_events(), room - 1));
	EXPECT_EQ(-ENOSPC, try_create_as(USER, last));
	EXPECT_EQ(KINPERF_REASON_LAST_COUNTER, last->reason);
	EXPECT_GE(try_create_as(USER, REQUEST(EVENT_ARRAY(pmu_events(), 1))), 0)
	TH_LOG("a counter that exists takes no room");
	EXPECT_GE(try_create_as(OTHER_USER, last), 0)
	TH_LOG("it was left for others");
}

CASE(neighbour, a_subordinate_id_is_no_other_user)
{
	const int room = pmu_room(), device = device_open();
	struct kinperf_create *last = REQUEST(EVENT_ARRAY(pmu_events() + room - 1, 1));
	struct child child;

	FAMILY_OF(USER, EVENT_ARRAY(pmu_events(), room - 1));
	if (child_fork(&child)) {
		become_user(USER);
		must(!unshare(CLONE_NEWUSER));
		child_pause();
		must(!setresuid(0, 0, 0));
		must(try_ioctl(device, KINPERF_IOC_CREATE, last) == -ENOSPC);
		must(last->reason == KINPERF_REASON_LAST_COUNTER);
		_exit(0);
	}
	child_step(&child);
	must(!write_text("0 61005 1", "/proc/%d/uid_map", child.pid));
	child_finish(&child);
}

CASE(neighbour, a_user_may_make_a_quarter_of_all_counters)
{
	struct kinperf_create *fifth = REQUEST(EVENT_ARRAY(pmu_events() + 4, 1), SHARING);
	struct kinperf_create *many = REQUEST(EVENT_ARRAY(pmu_events(), USER_EVENTS), SHARING);

	set_parameter("max_counters", 16);
	EXPECT_EQ(-EDQUOT, try_create_as(USER, many));
	EXPECT_EQ(4, many->refusal.event)
	TH_LOG("it must be refused before it has more, even for a moment");
	FAMILY_OF(USER, EVENT_ARRAY(pmu_events(), 4), SHARING);
	EXPECT_GE(try_create_as(USER, REQUEST(EVENT_ARRAY(pmu_events(), 4), SHARING)), 0);
	EXPECT_EQ(-EDQUOT, try_create_as(USER, fifth));
	EXPECT_EQ(KINPERF_LIMIT_COUNTERS, fifth->refusal.limit);
	EXPECT_EQ(4, fifth->refusal.value);
	EXPECT_EQ(-EDQUOT, try_create_as(USER, REQUEST(EVENTS(USER_INSTRUCTIONS))))
	TH_LOG("a steady one counts too, since it stays when it is evicted");
	EXPECT_GE(try_create_as(OTHER_USER, fifth), 0);
	EXPECT_GE(try_create(REQUEST(EVENT_ARRAY(pmu_events(), PMU_EVENTS), SHARING)), 0);
}

/* Only the test PMU can confirm it. */
static bool pmu_is_empty(void)
{
	struct kinperf_holders holders = { .size = sizeof(holders) };

	must(!try_device_call_as(0, KINPERF_IOC_HOLDERS, &holders));
	return !holders.nr_holders && test_pmu_get(CORE_PMU, "existing") <= 0;
}

CASE(unwanted, a_family_that_has_ended_holds_no_counter)
{
	const int all = free_counters(last_cpu());
	struct looper looper = looper_start(USER);
	const struct family families[] = {
		FAMILY(EVENTS(USER_INSTRUCTIONS, SAMPLED_CYCLES), .ring_size = LARGE_RING),
		FAMILY_OF(USER, EVENTS(USER_INSTRUCTIONS)),
		FAMILY(EVENTS(USER_INSTRUCTIONS), SHARING),
	};
	struct totals final[ARRAY_SIZE(families)];

	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		family_attach(&families[i], looper.child.pid, KINPERF_SCOPE_TREE);
	looper_run(&looper, 1);
	EXPECT_FALSE(pmu_is_empty());
	child_kill(&looper.child);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		ASSERT_TRUE(family_await(&families[i], POLLHUP));
		final[i] = family_mapped(&families[i]);
	}

	EXPECT_TRUE(eventually(pmu_is_empty()));
	EXPECT_TRUE(eventually(free_counters(last_cpu()) == all));
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		const struct totals totals = family_read(&families[i]);

		EXPECT_GT(totals.event[0].value, 0);
		EXPECT_EQ(0, memcmp(&final[i], &totals, sizeof(totals)));
		EXPECT_FALSE(families[i].status->flags & KINPERF_STATUS_FAILED);
	}
}

static __u64 interrupts_in_a_step(const struct looper *looper)
{
	const __u64 before = pmu_interrupts();

	looper_run(looper, 1);
	return pmu_interrupts() - before;
}

static void expect_samples(struct __test_metadata *_metadata, const struct looper *looper,
			   struct rings *rings)
{
	rings_drain(rings);
	rings_forget(rings);
	EXPECT_GT(interrupts_in_a_step(looper), 0);
	rings_drain(rings);
	EXPECT_GT(rings_count(rings, PERF_RECORD_SAMPLE), 0);
	EXPECT_FALSE(rings->family.status->flags & (KINPERF_STATUS_GAP | KINPERF_STATUS_FAILED));
}

CASE(unwanted, a_sampler_rests_before_attach_and_while_disabled)
{
	const struct looper looper = looper_start(USER);

	for (uid_t user = 0; user <= USER; user += USER) {
		struct family family =
			FAMILY_OF(user, EVENTS(SAMPLED_CYCLES), .ring_size = 1 << 16);
		struct rings rings = rings_of(&family);

		EXPECT_COUNT("interrupts before ATTACH", interrupts_in_a_step(&looper), 0);
		family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
		expect_samples(_metadata, &looper, &rings);
		family_disable(&family);
		EXPECT_COUNT("after DISABLE", interrupts_in_a_step(&looper), 0);
		family_enable(&family);
		expect_samples(_metadata, &looper, &rings);
		family_close(&family);
		ASSERT_TRUE(no_family_is_left());
	}
}

CASE(unwanted, a_sampler_that_two_families_have_rests_only_with_both)
{
	const struct looper looper = looper_start(0);
	const struct family first = FAMILY(EVENTS(SAMPLED_CYCLES), .ring_size = LARGE_RING,
					   .flags = KINPERF_CREATE_DISABLED);
	const struct family second = FAMILY(EVENTS(SAMPLED_CYCLES), .ring_size = LARGE_RING);
	struct rings rings = rings_of(&second);

	family_attach(&first, looper.child.pid, KINPERF_SCOPE_TREE);
	EXPECT_COUNT("interrupts for one created disabled", interrupts_in_a_step(&looper), 0);
	family_attach(&second, looper.child.pid, KINPERF_SCOPE_TREE);
	family_enable(&first);
	family_disable(&first);
	expect_samples(_metadata, &looper, &rings);
	family_disable(&second);
	EXPECT_COUNT("with both disabled", interrupts_in_a_step(&looper), 0);
}

CASE(unwanted, a_sampler_whose_counter_went_while_it_rested_fails)
{
	const struct looper looper = looper_start(USER);
	const struct family family = FAMILY_OF(USER, EVENTS(SAMPLED_CYCLES), .ring_size = 1 << 16);
	struct totals totals;

	family_attach(&family, looper.child.pid, KINPERF_SCOPE_TREE);
	family_disable(&family);
	/* They leave one counter, and a sampled event needs two. */
	for (int i = pmu_room() - 1; i > 0; i--) {
		struct perf_event_attr attr = native_attr(pmu_events()[i - 1]);

		attr.pinned = 1;
		ASSERT_GE(try_native_open(&attr, -1, last_cpu()), 0);
	}
	family_enable(&family);
	looper_run(&looper, 1);
	EXPECT_EQ(-ENODATA, try_read(&family, &totals));
	EXPECT_TRUE(family_event_status(&family, 0)->causes & KINPERF_CAUSES_FAILED);
}

TEST_HARNESS_MAIN
