// SPDX-License-Identifier: GPL-2.0
/* Hardware counters that are taken away, before CREATE and in mid-run. */
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "helpers/ring.h"
#include "helpers/test.h"
#include "helpers/test_pmu.h"

#define ROUNDS 500000
#define PAGES 20

/* A software event, then three that each need a counter of the kind that a rival takes. */
#define NR_HARDWARE 3
#define NR_EVENTS (1 + NR_HARDWARE)
#define FOUR_EVENTS                                                                      \
	EVENTS(USER_FAULTS, HARDWARE(INSTRUCTIONS), HARDWARE(INSTRUCTIONS, KERNEL_ONLY), \
	       HARDWARE(INSTRUCTIONS, USER_ONLY))

SUITE(before_create);
SUITE(mid_run);

static void expect_refusal_on(struct __test_metadata *_metadata, struct kinperf_create *request,
			      int event, int cpu)
{
	EXPECT_EQ(-ENOSPC, try_create(request));
	EXPECT_EQ(event, request->refusal.event);
	EXPECT_EQ(cpu, request->refusal.cpu);
}

CASE(before_create, the_event_that_does_not_fit_is_named)
{
	int cpu = last_cpu(), all;

	NEED_PMU();
	ASSERT_TRUE(no_family_is_left());
	all = free_counters(cpu);
	for (int left = all; left >= 0; left--) {
		struct kinperf_create *request = REQUEST(FOUR_EVENTS);

		if (left < NR_HARDWARE) {
			expect_refusal_on(_metadata, request, 1 + left, cpu);
			EXPECT_COUNT("counters free afterwards", free_counters(cpu), left);
		} else if (left == NR_HARDWARE) {
			EXPECT_EQ(0, close(try_create(request)));
			ASSERT_TRUE(no_family_is_left());
		}
		rival_open(cpu, true);
	}
}

/* By then the other CPUs have a counter for each earlier event, and some for the refused one. */
CASE(before_create, a_refusal_on_one_cpu_frees_the_counters_of_all)
{
	int cpu = last_cpu(), all;

	NEED_PMU();
	NEED(nr_online_cpus() > 1, "needs two CPUs");
	ASSERT_TRUE(no_family_is_left());
	all = free_counters(online_cpu(0));
	for (int left = free_counters(cpu); left >= NR_HARDWARE; left--)
		rival_open(cpu, true);
	expect_refusal_on(_metadata, REQUEST(FOUR_EVENTS), NR_EVENTS - 1, cpu);
	EXPECT_COUNT("counters free on the first CPU", free_counters(online_cpu(0)), all);
	EXPECT_COUNT("on the last", free_counters(cpu), NR_HARDWARE - 1);
}

CASE(before_create, whichever_cpu_refuses_no_event_is_left_behind)
{
	struct kinperf_event event;
	struct family family;

	NEED_TEST_PMU(AWKWARD_PMU);
	event = test_pmu_event(AWKWARD_PMU);
	for (int i = 0; i < nr_online_cpus(); i++) {
		test_pmu_set(AWKWARD_PMU, "full_cpu", online_cpu(i));
		expect_refusal_on(_metadata, REQUEST(EVENTS(USER_FAULTS, event)), 1, online_cpu(i));
		ASSERT_EQ(0, test_pmu_get(AWKWARD_PMU, "nr_events"));
	}
	test_pmu_set(AWKWARD_PMU, "full_cpu", -1);
	family = FAMILY(EVENTS(USER_FAULTS, event));
	EXPECT_COUNT("events once there is room", test_pmu_get(AWKWARD_PMU, "nr_events"),
		     nr_online_cpus());
	family_close(&family);
	EXPECT_TRUE(test_pmu_unload(AWKWARD_PMU));
}

CASE(before_create, sampling_needs_a_second_counter)
{
	struct kinperf_create *sampled = REQUEST(
		EVENTS(HARDWARE(INSTRUCTIONS, .sample_period = 1000000)), .ring_size = 1 << 16);

	NEED_PMU();
	ASSERT_TRUE(no_family_is_left());
	for (int left = free_counters(last_cpu()); left > 1; left--)
		rival_open(last_cpu(), true);
	EXPECT_EQ(-ENOSPC, try_create(sampled));
	EXPECT_EQ(0, sampled->refusal.event);
	EXPECT_GE(try_create(REQUEST(EVENTS(HARDWARE(INSTRUCTIONS)))), 0);
}

struct scene {
	int cpu, nr_rivals, rivals[64];
	struct family family;
	struct rings rings;
	struct child child;
};

/* Pinned events are scheduled oldest first, so only rivals from before CREATE can evict. */
static void set_scene(struct scene *scene, int evicted, bool fill_ring)
{
	scene->cpu = last_cpu();
	must(no_family_is_left() && !move_to_cpu(scene->cpu));
	if (child_fork(&scene->child)) {
		for (;;) {
			for (int i = 0; fill_ring && i < getpagesize() / 32; i++)
				prctl(PR_SET_NAME, "filler");
			touch_pages(PAGES);
			run_loop(ROUNDS);
			child_pause();
		}
	}
	child_step(&scene->child);
	scene->nr_rivals = free_counters(scene->cpu) - NR_HARDWARE + evicted;
	for (int i = 0; i < scene->nr_rivals; i++)
		scene->rivals[i] = rival_open(scene->cpu, false);
	scene->family =
		FAMILY(FOUR_EVENTS, .ring_size = getpagesize(), .records = KINPERF_RECORDS_COMM);
	scene->rings = rings_of(&scene->family);
	family_attach(&scene->family, scene->child.pid, KINPERF_SCOPE_TREE);
	child_step(&scene->child);
}

static void enable_rivals(const struct scene *scene)
{
	for (int i = 0; i < scene->nr_rivals; i++)
		must(!ioctl(scene->rivals[i], PERF_EVENT_IOC_ENABLE, 0));
}

static void check_failure_records(struct __test_metadata *_metadata, struct scene *scene,
				  int evicted)
{
	int reports[NR_EVENTS] = {};

	rings_drain(&scene->rings);
	for_each_record(record, &scene->rings) {
		const struct kinperf_failure_record *failure =
			record_as(kinperf_failure_record, record);

		if (record->type != KINPERF_RECORD_FAILURE)
			continue;
		ASSERT_LT((__u32)failure->event, NR_EVENTS);
		EXPECT_EQ(KINPERF_CAUSE_EVICTED, failure->cause);
		EXPECT_EQ(scene->cpu, record->cpu);
		reports[failure->event]++;
	}
	for (int event = 0; event < NR_EVENTS; event++)
		EXPECT_EQ(event >= NR_EVENTS - evicted, reports[event]);
}

static void check_eviction(struct __test_metadata *_metadata, int evicted, bool fill_ring)
{
	const __u32 flags = KINPERF_STATUS_FAILED | KINPERF_STATUS_GAP;
	struct totals before, mapped, after;
	struct scene scene;
	struct family *family = &scene.family;

	NEED_PMU();
	set_scene(&scene, evicted, fill_ring);
	before = family_read(family);
	ASSERT_EQ(fill_ring, rings_lost(&scene.rings) > 0);
	ASSERT_EQ(0, family->status->flags & flags);
	family_ask_for_sigio(family);

	enable_rivals(&scene);
	child_step(&scene.child);
	EXPECT_EQ(-ENODATA, try_read(family, &after));
	EXPECT_TRUE(family_poll(family) & POLLERR);
	EXPECT_TRUE(sigio_comes());
	EXPECT_COUNT("failures", family->status->failures, evicted);
	check_failure_records(_metadata, &scene, evicted);

	mapped = family_mapped(family);
	family_ack(family);
	after = family_read(family);
	EXPECT_EQ(0, memcmp(&mapped, &after, sizeof(after)));
	EXPECT_FALSE(family_poll(family) & POLLERR);
	EXPECT_EQ(flags, family->status->flags & flags);
	EXPECT_EQ(2 * PAGES, after.event[0].value);
	for (int event = 0; event < NR_EVENTS; event++) {
		const struct kinperf_event_status *status = family_event_status(family, event);
		bool failed = event >= NR_EVENTS - evicted;

		EXPECT_EQ(failed ? KINPERF_CAUSE_EVICTED : 0, status->causes);
		EXPECT_EQ(status->causes, family_gap(family, scene.cpu, event)->causes);
		EXPECT_EQ(failed ? scene.cpu : -1, status->failed_cpu);
		EXPECT_EQ(failed, after.event[event].value == before.event[event].value);
		EXPECT_GT(after.event[event].value, 0);
		EXPECT_COUNT("time running", after.event[event].time_running,
			     failed ? before.time_enabled : after.time_enabled);
	}
}

CASE(mid_run, one_event_fails_with_the_ring_empty)
{
	check_eviction(_metadata, 1, false);
}

CASE(mid_run, one_event_fails_with_the_ring_full)
{
	check_eviction(_metadata, 1, true);
}

CASE(mid_run, several_events_fail_with_the_ring_empty)
{
	check_eviction(_metadata, NR_HARDWARE, false);
}

CASE(mid_run, several_events_fail_with_the_ring_full)
{
	check_eviction(_metadata, NR_HARDWARE, true);
}

CASE(mid_run, a_failed_event_stays_failed_and_a_new_family_gets_a_fresh_counter)
{
	const int failed = NR_EVENTS - 1;
	struct totals renewed;
	struct family fresh;
	struct scene scene;
	__u64 stuck;

	NEED_PMU();
	set_scene(&scene, 1, false);
	stuck = family_count(&scene.family, failed);
	enable_rivals(&scene);
	child_step(&scene.child);
	for (int i = 0; i < scene.nr_rivals; i++)
		close(scene.rivals[i]);
	family_ack(&scene.family);
	family_disable(&scene.family);
	family_enable(&scene.family);

	fresh = FAMILY(FOUR_EVENTS);
	family_attach(&fresh, scene.child.pid, KINPERF_SCOPE_TREE);
	child_step(&scene.child);
	renewed = family_read(&fresh);
	EXPECT_COUNT("the failed event", family_count(&scene.family, failed), stuck);
	EXPECT_GE(renewed.event[failed].value, 2 * ROUNDS);
	EXPECT_COUNT("the fresh one's time running", renewed.event[failed].time_running,
		     renewed.time_enabled);
}

TEST_HARNESS_MAIN
