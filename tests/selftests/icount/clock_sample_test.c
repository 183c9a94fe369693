// SPDX-License-Identifier: GPL-2.0
/* Sampling on the clocks: one sample for each period of members' time on each CPU. */
#include <sys/resource.h>

#include "../helpers/icount.h"
#include "../helpers/sample.h"
#include "../helpers/test.h"

SUITE(clock_sample);

static __u64 time_of_reaped_children(void)
{
	struct rusage usage;

	must(!getrusage(RUSAGE_CHILDREN, &usage));
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

/* A period that ends as the last member leaves a CPU has no sample. */
static void check_samples_on(struct __test_metadata *_metadata, struct rings *rings, int cpu,
			     __u64 period, pid_t member)
{
	__u64 periods = family_slot(&rings->family, cpu).event[0].value / period;
	__u64 odd_periods = 0, strangers = 0;

	rings_forget(rings);
	ring_drain(rings, cpu, SIZE_MAX);
	for_each_record_of(PERF_RECORD_SAMPLE, record, rings) {
		odd_periods += record_as(kinperf_sample, record)->period != period;
		strangers += record->pid != (__u32)member;
	}
	EXPECT_BETWEEN("samples on a CPU", rings_count(rings, PERF_RECORD_SAMPLE),
		       periods - !!periods, periods);
	EXPECT_COUNT("samples that are not one period", odd_periods, 0);
	EXPECT_COUNT("samples of outsiders", strangers, 0);
}

static void check_sampling(struct __test_metadata *_metadata, struct kinperf_event clock,
			   __u64 period, void (*work)(void))
{
	struct family family;
	struct rings rings;
	struct child child;
	__u64 used;
	int native;

	NEED_ICOUNT();
	/* A teardown on another CPU would take from the clock that all share. */
	ASSERT_TRUE(no_family_is_left());
	/* So that only sampling sets the timer. */
	family = FAMILY(EVENTS(clock), .ring_size = LARGE_RING,
			.publish_interval = KINPERF_MAX_PUBLISH_INTERVAL);
	rings = rings_of(&family);
	if (child_fork(&child)) {
		work();
		outsider_await_burst();
		_exit(0);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	native = native_open(SOFTWARE(TASK_CLOCK), child.pid);
	used = time_of_reaped_children();
	child_finish(&child);
	used = time_of_reaped_children() - used;

	EXPECT_BETWEEN("counted time", family_count(&family, 0),
		       native_read(native).value / 100 * 99, used / 100 * 101);
	for (int i = 0; i < nr_online_cpus(); i++)
		check_samples_on(_metadata, &rings, online_cpu(i), period, child.pid);
}

static void spin_and_sleep(void)
{
	for (int i = 0; i < 10; i++) {
		must(!move_to_cpu(online_cpu(i % 2)));
		spin(15 * MS);
		sleep_ms(5);
	}
}

CASE(clock_sample, cpu_clock_by_period)
{
	check_sampling(_metadata, SOFTWARE(CPU_CLOCK, .sample_period = 2 * MS), 2 * MS,
		       spin_and_sleep);
}

CASE(clock_sample, task_clock_by_frequency)
{
	check_sampling(_metadata,
		       SOFTWARE(TASK_CLOCK, .sample_period = 400, .flags = KINPERF_EVENT_FREQUENCY),
		       SECOND / 400, spin_and_sleep);
}

static void *spin_briefly(void *unused)
{
	spin(MS);
	return NULL;
}

static void run_brief_threads(void)
{
	must(!move_to_cpu(online_cpu(1)));
	for (int i = 0; i < 80; i++)
		thread_join(thread_start(spin_briefly, NULL));
}

CASE(clock_sample, tasks_shorter_than_a_period_add_up)
{
	check_sampling(_metadata, SOFTWARE(CPU_CLOCK, .sample_period = 4 * MS), 4 * MS,
		       run_brief_threads);
}

/* The module never sets its timer as short as this period, so the timer is late each time. */
CASE(clock_sample, a_late_sample_stands_for_all_the_periods_that_ended)
{
	const __u64 period = 1000;
	__u64 sampled = 0, out_of_step = 0;
	struct family family;
	struct rings rings;

	NEED_ICOUNT();
	stop_throttling();
	must(!move_to_cpu(online_cpu(1)));
	family = FAMILY(EVENTS(SOFTWARE(CPU_CLOCK, .sample_period = period)),
			.sample_parts = KINPERF_SAMPLE_TOTALS, .ring_size = LARGE_RING,
			.flags = KINPERF_CREATE_DISABLED);
	rings = rings_of(&family);
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	family_enable(&family);
	spin(2 * MS);
	family_disable(&family);

	rings_drain(&rings);
	for_each_record_of(PERF_RECORD_SAMPLE, record, &rings) {
		__u64 counted = parse_sample(record, KINPERF_SAMPLE_TOTALS, 0).totals[0];

		sampled += record_as(kinperf_sample, record)->period;
		out_of_step += sampled != counted / period * period;
	}
	EXPECT_BETWEEN("samples", rings.delivered, 100, sampled / period / 2);
	EXPECT_COUNT("samples out of step with the clock", out_of_step, 0);
}

TEST_HARNESS_MAIN
