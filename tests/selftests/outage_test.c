// SPDX-License-Identifier: GPL-2.0
/* A CPU that comes back online, and whose counter then comes late or not at all. */
#include "helpers/ring.h"
#include "helpers/test.h"
#include "helpers/test_pmu.h"

#define CALLS 25

/* Counters are given back in this order, so the calls' waits behind the awkward one. */
enum {
	AWKWARD,
	GETPPID,
	CLOCK
};

SUITE(outage);

struct scene {
	int cpu, native_calls;
	struct family family;
	struct child member;
};

/* The member runs on a CPU that can go offline, and has been counted there for one step. */
static struct scene set_scene(void)
{
	struct scene scene = { .cpu = last_cpu() };

	must(no_family_is_left());
	if (child_fork(&scene.member)) {
		for (;;) {
			must(!move_to_cpu(scene.cpu));
			call_getppid(CALLS);
			outsider_await_burst();
			child_pause();
		}
	}
	scene.family =
		FAMILY(EVENTS(test_pmu_event(AWKWARD_PMU), getppid_calls(), SOFTWARE(TASK_CLOCK)),
		       .ring_size = getpagesize());
	family_attach(&scene.family, scene.member.pid, KINPERF_SCOPE_THREAD);
	scene.native_calls = native_open(getppid_calls(), scene.member.pid);
	child_step(&scene.member);
	return scene;
}

/* Setting the parameter waits for the first repair, which could otherwise meet the CPU online again. */
static void replug(int cpu)
{
	must(!set_cpu_online(cpu, false) && !exclude_cpus("\n") && !set_cpu_online(cpu, true));
}

/* The mapping, because read() fails once an event has. */
static __u64 time_on_cpu(const struct scene *scene)
{
	return family_slot(&scene->family, scene->cpu).time_enabled;
}

static __u64 gap_of(const struct scene *scene, int event)
{
	struct totals totals = family_mapped(&scene->family);

	return totals.time_enabled - totals.event[event].time_running;
}

static bool step_leaves_no_gap(const struct scene *scene, int event)
{
	__u64 before = gap_of(scene, event);

	child_step(&scene->member);
	return gap_of(scene, event) == before;
}

static __u64 calls_missed(const struct scene *scene)
{
	return native_read(scene->native_calls).value -
	       family_mapped(&scene->family).event[GETPPID].value;
}

CASE(outage, the_gap_is_the_time_until_the_counter_is_back)
{
	struct scene scene;
	__u64 start, missed;

	NEED(can_be_unplugged(last_cpu()), "needs a CPU that can go offline");
	NEED_TEST_PMU(AWKWARD_PMU);
	scene = set_scene();
	start = time_on_cpu(&scene);
	test_pmu_set(AWKWARD_PMU, "stall", true);
	replug(scene.cpu);
	child_step(&scene.member);
	child_step(&scene.member);
	test_pmu_set(AWKWARD_PMU, "stall", false);

	EXPECT_COUNT("calls missed", calls_missed(&scene), 2 * CALLS);
	EXPECT_COUNT("their gap", gap_of(&scene, GETPPID), time_on_cpu(&scene) - start);
	EXPECT_COUNT("the clock's gap", gap_of(&scene, CLOCK), 0);
	EXPECT_EQ(KINPERF_CAUSE_HOTPLUG, family_gap(&scene.family, scene.cpu, GETPPID)->causes);
	EXPECT_EQ(KINPERF_STATUS_GAP,
		  scene.family.status->flags & (KINPERF_STATUS_GAP | KINPERF_STATUS_FAILED));

	ASSERT_TRUE(eventually(step_leaves_no_gap(&scene, GETPPID)));
	missed = calls_missed(&scene);
	child_step(&scene.member);
	EXPECT_COUNT("calls missed since", calls_missed(&scene) - missed, 0);
	family_close(&scene.family);
	EXPECT_TRUE(test_pmu_unload(AWKWARD_PMU));
}

static void check_failure_is_reported(struct __test_metadata *_metadata, const struct scene *scene)
{
	const struct family *family = &scene->family;
	const struct kinperf_event_status *status = family_event_status(family, AWKWARD);
	struct rings rings = rings_of(family);
	struct totals totals;

	EXPECT_EQ(-ENODATA, try_read(family, &totals));
	EXPECT_TRUE(family_poll(family) & POLLERR);
	EXPECT_TRUE(sigio_comes());
	EXPECT_TRUE(family->status->flags & KINPERF_STATUS_FAILED);
	EXPECT_EQ(KINPERF_CAUSE_NO_COUNTER, status->causes & KINPERF_CAUSES_FAILED);
	EXPECT_EQ(status->causes, family_gap(family, scene->cpu, AWKWARD)->causes);
	EXPECT_EQ(scene->cpu, status->failed_cpu);

	rings_drain(&rings);
	EXPECT_COUNT("failure records", rings_count(&rings, KINPERF_RECORD_FAILURE), 1);
	for_each_record_of(KINPERF_RECORD_FAILURE, record, &rings) {
		EXPECT_EQ(AWKWARD, record_as(kinperf_failure_record, record)->event);
		EXPECT_EQ(KINPERF_CAUSE_NO_COUNTER,
			  record_as(kinperf_failure_record, record)->cause);
		EXPECT_EQ(scene->cpu, record->cpu);
	}
	family_ack(family);
	EXPECT_EQ(0, try_read(family, &totals));
}

CASE(outage, an_event_that_gets_no_counter_back_fails_for_good)
{
	struct family fresh;
	struct scene scene;
	__u64 start;

	NEED(can_be_unplugged(last_cpu()), "needs a CPU that can go offline");
	NEED_TEST_PMU(AWKWARD_PMU);
	scene = set_scene();
	start = time_on_cpu(&scene);
	family_ask_for_sigio(&scene.family);
	test_pmu_set(AWKWARD_PMU, "full_cpu", scene.cpu);
	replug(scene.cpu);
	ASSERT_TRUE(eventually(step_leaves_no_gap(&scene, GETPPID)));
	check_failure_is_reported(_metadata, &scene);

	/* A counter could be had now, but only a new family gets one. */
	test_pmu_set(AWKWARD_PMU, "full_cpu", -1);
	replug(scene.cpu);
	ASSERT_TRUE(eventually(step_leaves_no_gap(&scene, GETPPID)));
	fresh = FAMILY(EVENTS(test_pmu_event(AWKWARD_PMU)));
	family_attach(&fresh, scene.member.pid, KINPERF_SCOPE_THREAD);
	child_step(&scene.member);
	EXPECT_COUNT("the gap", gap_of(&scene, AWKWARD), time_on_cpu(&scene) - start);
	EXPECT_COUNT("failures", scene.family.status->failures, 1);
	EXPECT_GT(family_read(&fresh).event[0].time_running, 0);
	EXPECT_FALSE(fresh.status->flags & KINPERF_STATUS_GAP);

	family_close(&fresh);
	family_close(&scene.family);
	EXPECT_TRUE(test_pmu_unload(AWKWARD_PMU));
}

TEST_HARNESS_MAIN
