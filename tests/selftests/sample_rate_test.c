// SPDX-License-Identifier: GPL-2.0
/* Which samples are left out: by the filters of a clock, and by throttling past the limit. */
#include "helpers/test.h"
#include "helpers/sample.h"

SUITE(sample_rate);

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
