// SPDX-License-Identifier: GPL-2.0
/* Suspend and resume. A guest's shared files hang afterwards, so this runs with --tmpfs. */
#include "../helpers/steady.h"

SUITE(suspend);

CASE(suspend, counts_are_exact_or_their_gap_is_reported_and_counting_resumes)
{
	int cycles = scaled(2, 10);
	struct steady steady;

	/* In this mode the kernel goes all the way down but for the firmware, and comes back. */
	NEED(!write_text("core", "/sys/power/pm_test"), "needs CONFIG_PM_DEBUG");
	ASSERT_EQ(0, write_text("0", "/sys/module/suspend/parameters/pm_test_delay"));
	steady_start(&steady);
	steady_run(&steady);
	for (int i = 0; i < cycles; i++) {
		EXPECT_EQ(0, write_text("mem", "/sys/power/state"));
		steady_await_progress(&steady);
	}
	EXPECT_EQ(0, write_text("none", "/sys/power/pm_test"));

	steady_stop_and_check(_metadata, &steady, KINPERF_CAUSE_SUSPEND | KINPERF_CAUSE_HOTPLUG);
	EXPECT_COUNT("CPU changes", steady.family.status->cpu_changes,
		     2 * cycles * (nr_online_cpus() - 1));
	steady_check_every_cpu_counts(_metadata, &steady);
}

TEST_HARNESS_MAIN
