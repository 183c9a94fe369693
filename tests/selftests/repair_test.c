// SPDX-License-Identifier: GPL-2.0
/* The repair of counters after one CPU's hotplug must leave those of the other CPUs alone. */
#include <sys/ioctl.h>

#include "helpers/test.h"
#include "helpers/holdup.h"
#include "../modules/pmu_holdup.h"

#define POKES 20

HOLDUP_SUITE(repair);

static void poke(int times)
{
	while (times--)
		test_module_set(PMU_HOLDUP, "poke", true);
}

/* Older than kinperf's event on that CPU, so that perf schedules it in first. */
static int lingerer_open(int cpu)
{
	struct perf_event_attr attr = native_attr(EVENT(holdup_pmu_type(), LINGERS_IN_ADD));
	int fd;

	attr.pinned = 1;
	attr.disabled = 1;
	fd = try_native_open(&attr, -1, cpu);
	must(fd >= 0);
	return fd;
}

/*
 * The repair is held up as it gives the replugged CPU a new event. A member on a later CPU then
 * makes perf reschedule there, which lets the repair go on while that CPU's event is inactive.
 */
CASE(repair, takes_no_event_for_dead_that_perf_is_only_rescheduling)
{
	const int replugged = online_cpu(1), busy_cpus[] = { online_cpu(2), online_cpu(3) };
	int lingerers[ARRAY_SIZE(busy_cpus)], *chosen = shared_memory(sizeof(*chosen));
	struct family family;
	struct totals totals;
	struct child member;

	NEED(nr_online_cpus() > 3 && !set_cpu_online(replugged, true),
	     "needs four CPUs, and hotplug");
	NEED_TEST_MODULE(PMU_HOLDUP);
	for (size_t i = 0; i < ARRAY_SIZE(busy_cpus); i++)
		lingerers[i] = lingerer_open(busy_cpus[i]);
	if (child_fork(&member)) {
		must(!move_to_cpu(busy_cpus[*chosen]));
		poke(POKES);
		must(!ioctl(lingerers[*chosen], PERF_EVENT_IOC_ENABLE, 0));
		poke(POKES);
		_exit(0);
	}
	family = FAMILY(EVENTS(EVENT(holdup_pmu_type(), HELD_IN_CREATION)));
	family_attach(&family, member.pid, KINPERF_SCOPE_THREAD);

	ASSERT_EQ(0, set_cpu_online(replugged, false));
	holdup_begin(PMU_HOLDUP);
	ASSERT_EQ(0, set_cpu_online(replugged, true));
	ASSERT_TRUE(holdup_is_reached(PMU_HOLDUP));
	/* The repair must not be on the CPU that lingers. */
	*chosen = test_module_get(PMU_HOLDUP, "holding_cpu") == busy_cpus[0];
	poke(POKES);
	child_finish(&member);
	must(!move_to_cpu(busy_cpus[*chosen]));
	poke(POKES);

	totals = family_read(&family);
	EXPECT_COUNT("repairs during the rescheduling", test_module_get(PMU_HOLDUP, "overlaps"), 1);
	EXPECT_COUNT("the member's pokes", totals.event[0].value, 2 * POKES);
	EXPECT_COUNT("time running", totals.event[0].time_running, totals.time_enabled);
	EXPECT_EQ(0, family_event_status(&family, 0)->causes);
	EXPECT_FALSE(family.status->flags & KINPERF_STATUS_GAP);
}

TEST_HARNESS_MAIN
