// SPDX-License-Identifier: GPL-2.0
/* Sampling on the clocks, and throttling past the limit. */
#include "helpers/test.h"
#include "helpers/sample.h"

SUITE(sample_rate);

/*
 * Samples must add up to the counted time, less the period that each CPU has begun and what a
 * late timer still owed at the last exit.
 */
static void expect_cpu_time_sampled(struct __test_metadata *_metadata, struct kinperf_event clock,
				    __u64 period, void (*work)(void))
{
	struct family family = FAMILY(EVENTS(clock), .ring_size = LARGE_RING);
	struct rings rings = rings_of(&family);
	__u64 counted, odd_periods = 0, strangers = 0, start = now();
	struct child child;
	int native;

	if (child_fork(&child)) {
		work();
		outsider_await_burst();
		_exit(0);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	native = native_open(SOFTWARE(TASK_CLOCK), child.pid);
	child_finish(&child);
	counted = family_count(&family, 0);

	rings_drain(&rings);
	for_each_record_of(PERF_RECORD_SAMPLE, record, &rings) {
		const struct kinperf_sample *sample = record_as(kinperf_sample, record);

		odd_periods += !sample->period || sample->period % period;
		strangers += record->pid != (__u32)child.pid;
	}
	EXPECT_BETWEEN("counted time", counted, native_read(native).value * 3 / 4,
		       (now() - start) * nr_online_cpus());
	EXPECT_BETWEEN("sampled time", sampled_amount(&rings, 0),
		       counted * 9 / 10 - nr_online_cpus() * period, counted);
	EXPECT_BETWEEN("samples", rings.delivered, counted / period / 10, counted / period);
	EXPECT_COUNT("samples that are not whole periods", odd_periods, 0);
	EXPECT_COUNT("samples of outsiders", strangers, 0);
}

static void spin_and_sleep(void)
{
	for (int i = 0; i < 10; i++) {
		must(!move_to_cpu(online_cpu(i % 2)));
		spin(20 * MS);
		sleep_ms(5);
	}
}

CASE(sample_rate, cpu_clock_by_period)
{
	expect_cpu_time_sampled(_metadata, SOFTWARE(CPU_CLOCK, .sample_period = 2 * MS), 2 * MS,
				spin_and_sleep);
}

CASE(sample_rate, task_clock_by_frequency)
{
	expect_cpu_time_sampled(_metadata,
				SOFTWARE(TASK_CLOCK, .sample_period = 400,
					 .flags = KINPERF_EVENT_FREQUENCY),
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
	for (int i = 0; i < scaled(80, 1000); i++)
		thread_join(thread_start(spin_briefly, NULL));
}

CASE(sample_rate, tasks_shorter_than_a_clock_period_add_up)
{
	expect_cpu_time_sampled(_metadata, SOFTWARE(CPU_CLOCK, .sample_period = 10 * MS), 10 * MS,
				run_brief_threads);
}

CASE(sample_rate, clock_samples_obey_the_filters)
{
	const __u16 modes[] = { PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL };
	struct family family = FAMILY(EVENTS(SOFTWARE(CPU_CLOCK, USER_ONLY, .sample_period = MS),
					     SOFTWARE(CPU_CLOCK, KERNEL_ONLY, .sample_period = MS)),
				      .ring_size = LARGE_RING);
	struct rings rings = rings_of(&family);
	long samples[2] = {}, wrong_mode = 0;
	__u64 deadline = now() + PATIENCE;

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	while ((samples[0] < 20 || samples[1] < 20) && now() < deadline) {
		spin(2 * MS);
		touch_pages(100);
		rings_drain(&rings);
		for_each_record_of(PERF_RECORD_SAMPLE, record, &rings) {
			samples[record->id - 1]++;
			wrong_mode += record->header->misc != modes[record->id - 1];
		}
		rings_forget(&rings);
	}
	EXPECT_BETWEEN("user-mode samples", samples[0], 20, UINT64_MAX);
	EXPECT_BETWEEN("kernel-mode samples", samples[1], 20, UINT64_MAX);
	EXPECT_COUNT("in the wrong mode", wrong_mode, 0);
}

CASE(sample_rate, faults_past_the_limit_are_throttled_and_still_counted)
{
	const __u64 limit = 100, start = now();
	__u64 out_of_turn = 0, faults;
	bool throttled = false;
	struct family family;
	struct rings rings;
	struct child child;
	int native;

	if (child_fork(&child)) {
		must(!move_to_cpu(online_cpu(1)));
		for (;;) {
			child_pause();
			touch_pages(500);
		}
	}
	child_step(&child);
	set_parameter("max_sample_rate", limit);
	family = FAMILY(EVENTS(SOFTWARE(TASK_CLOCK), SAMPLED_FAULTS(1)), .ring_size = LARGE_RING);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	native = native_open(USER_FAULTS, child.pid);
	while (rings_count(&rings, PERF_RECORD_UNTHROTTLE) < 2 && now() < start + PATIENCE) {
		child_step(&child);
		rings_drain(&rings);
	}

	for_each_record(record, &rings) {
		out_of_turn += throttled != (record->type == PERF_RECORD_UNTHROTTLE);
		throttled = record->type == PERF_RECORD_THROTTLE;
		EXPECT_EQ(2, record->id);
		if (record->type != PERF_RECORD_SAMPLE) {
			EXPECT_EQ(2, record_as(throttle_record, record)->id);
			EXPECT_EQ(record->time, record_as(throttle_record, record)->time);
		}
	}
	faults = native_read(native).value;
	EXPECT_BETWEEN("UNTHROTTLE records", rings_count(&rings, PERF_RECORD_UNTHROTTLE), 2,
		       faults);
	EXPECT_COUNT("THROTTLE records", rings_count(&rings, PERF_RECORD_THROTTLE),
		     rings_throttles(&rings));
	EXPECT_COUNT("records out of turn", out_of_turn, 0);
	EXPECT_BETWEEN("samples", rings_count(&rings, PERF_RECORD_SAMPLE), 2,
		       limit + limit * (now() - start) / SECOND);
	EXPECT_COUNT("faults", family_count(&family, 1), faults);
}

TEST_HARNESS_MAIN
