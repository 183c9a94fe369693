// SPDX-License-Identifier: GPL-2.0
/* When kinperf_wait_budget() returns: never early, and at most two publish intervals late. */
#include <sched.h>
#include <sys/param.h>

#include "../helpers/icount.h"
#include "../helpers/library.h"

SUITE(library_budget);

/* So that the budget runs out at every stage of the module's timer and of the library's. */
#define PHASES 16

static void become_real_time(int cpu, int priority)
{
	must(!move_to_cpu(cpu));
	must(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }));
}

/* The member's CPU time past the budget when the wait returns, by perf's clock. */
static __s64 lateness(__u64 interval, __u64 budget, __u64 waiters_delay)
{
	struct kinperf_family *family = OPEN("task-clock", .publish_interval = interval);
	struct child spinner;
	__u64 used;
	int native;

	/* On a CPU of its own and never switched out, so that only the module's timer publishes. */
	if (child_fork(&spinner)) {
		become_real_time(online_cpu(1), 1);
		child_pause();
		for (;;) {
			run_loop(1000);
			relax();
		}
	}
	child_step(&spinner);
	native = native_open(SOFTWARE(TASK_CLOCK), spinner.pid);
	attach(family, &spinner);
	must(!kinperf_set_budget(family, 0, budget));
	child_release(&spinner);
	usleep(waiters_delay / 1000);
	must(kinperf_wait_budget(family, -1, NULL) == 1);
	used = native_read(native).value;

	child_kill(&spinner);
	close(native);
	kinperf_close(family);
	return used - budget;
}

static void check_lateness(struct __test_metadata *_metadata, __u64 interval)
{
	__s64 least = INT64_MAX, most = INT64_MIN;

	NEED_ICOUNT();
	NEED(nr_online_cpus() > 1, "needs a CPU for the member and one for the waiter");
	become_real_time(online_cpu(0), 2);
	for (int phase = 0; phase < PHASES; phase++) {
		const __s64 late = lateness(interval, 2 * interval + phase * interval / PHASES,
					    phase * 7 % PHASES * interval / PHASES);

		least = MIN(least, late);
		most = MAX(most, late);
	}
	EXPECT_GT(least, 0);
	/* Much less would mean that no phase met the mapping at its oldest. */
	EXPECT_BETWEEN("the worst lateness", most, interval / 2, 2 * interval);
}

CASE(library_budget, is_seen_in_time_at_the_default_interval)
{
	check_lateness(_metadata, KINPERF_DEFAULT_PUBLISH_INTERVAL);
}

CASE(library_budget, is_seen_in_time_at_a_shorter_interval)
{
	check_lateness(_metadata, 2 * MS);
}

TEST_HARNESS_MAIN
