// SPDX-License-Identifier: GPL-2.0
/* Hardware events while there are counters to be had. These run wherever there is a PMU. */
#include "helpers/ring.h"
#include "helpers/test.h"

#define ROUNDS 5000000
#define USER_INSTRUCTIONS HARDWARE(INSTRUCTIONS, USER_ONLY)

SUITE(hardware);

/* QEMU's CPUs share one instruction count, so each also counts the others' work. */
static bool instructions_are_exact(void)
{
	return !getenv("KINPERF_LANE") || nr_online_cpus() == 1;
}

static void *loop_in_thread(void *unused)
{
	run_loop(ROUNDS);
	return NULL;
}

CASE(hardware, instructions_of_a_known_loop_over_threads_and_children)
{
	const __u64 known = 3 * 2 * 2 * (2ULL * ROUNDS);
	struct family family;
	struct child child;
	__u64 counted;
	int oracle;

	NEED_PMU();
	NEED(instructions_are_exact(), "needs a real PMU, or one emulated CPU");
	if (child_fork(&child)) {
		for (int i = 0; i < 3; i++) {
			pid_t pid = fork_tied();
			pthread_t thread = thread_start(loop_in_thread, NULL);

			run_loop(ROUNDS);
			thread_join(thread);
			if (!pid)
				_exit(0);
			reap(pid);
		}
		_exit(0);
	}
	family = FAMILY(EVENTS(USER_INSTRUCTIONS));
	oracle = native_open(USER_INSTRUCTIONS, child.pid);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_release(&child);
	run_loop(4 * ROUNDS);
	reap(child.pid);

	counted = family_count(&family, 0);
	EXPECT_NEAR("instructions:u, against arithmetic", counted, known, known / 1000);
	EXPECT_NEAR("against native perf", counted, native_read(oracle).value, known / 1000);
}

static struct child start_looper(void)
{
	struct child child;

	if (child_fork(&child)) {
		for (;;) {
			run_loop(ROUNDS);
			child_pause();
		}
	}
	return child;
}

CASE(hardware, twenty_families_count_in_full_where_native_perf_multiplexes)
{
	struct kinperf_event events[] = { USER_INSTRUCTIONS, HARDWARE(INSTRUCTIONS),
					  HARDWARE(CPU_CYCLES), HARDWARE(CPU_CYCLES, USER_ONLY) };
	__u64 enabled = 0, running = 0;
	struct family families[20];
	struct totals first;
	struct child child;
	int natives[20 * 4];

	NEED_PMU();
	child = start_looper();
	for (int i = 0; i < 20; i++) {
		families[i] = FAMILY(EVENT_ARRAY(events, 4));
		family_attach(&families[i], child.pid, KINPERF_SCOPE_TREE);
	}
	child_step(&child);
	first = family_read(&families[0]);
	EXPECT_GE(first.event[0].value, 2 * ROUNDS);
	for (int i = 0; i < 20; i++) {
		struct totals totals = family_read(&families[i]);

		EXPECT_EQ(0, memcmp(&first, &totals, sizeof(first)));
		family_close(&families[i]);
	}
	for (int i = 0; i < 4; i++) {
		EXPECT_GT(first.event[i].value, 0);
		EXPECT_COUNT("time running", first.event[i].time_running, first.time_enabled);
	}

	ASSERT_TRUE(no_family_is_left());
	for (int i = 0; i < 20 * 4; i++)
		natives[i] = native_open(events[i % 4], child.pid);
	child_step(&child);
	for (int i = 0; i < 20 * 4; i++) {
		enabled += native_read(natives[i]).time_enabled;
		running += native_read(natives[i]).time_running;
	}
	EXPECT_BETWEEN("native perf's percent running", 100 * running / enabled, 1, 50);
}

CASE(hardware, a_counter_is_shared_and_released_with_the_last_family)
{
	int cpu = online_cpu(nr_online_cpus() - 1), all;
	struct family first, last;

	NEED_PMU();
	ASSERT_TRUE(no_family_is_left());
	all = free_counters(cpu);
	first = FAMILY(EVENTS(USER_INSTRUCTIONS));
	last = FAMILY(EVENTS(USER_FAULTS, USER_INSTRUCTIONS, USER_INSTRUCTIONS));
	EXPECT_COUNT("free counters with two families", free_counters(cpu), all - 1);
	family_close(&first);
	await_teardowns();
	EXPECT_COUNT("with one", free_counters(cpu), all - 1);
	family_close(&last);
	ASSERT_TRUE(no_family_is_left());
	EXPECT_COUNT("with none", free_counters(cpu), all);
}

extern char __start_long_loop[], __stop_long_loop[], __start_short_loop[], __stop_short_loop[];

/* The same loop twice, each in a section whose bounds the linker names. */
#define DEFINE_LOOP(name)                                                        \
	static __attribute__((noinline, section(#name))) void run_##name(long n) \
	{                                                                        \
		while (n--)                                                      \
			asm volatile("");                                        \
	}
#define IS_IN(name, ip) ((ip) >= (uintptr_t)__start_##name && (ip) < (uintptr_t)__stop_##name)

DEFINE_LOOP(long_loop)
DEFINE_LOOP(short_loop)

CASE(hardware, samples_of_cycles_find_a_three_to_one_split)
{
	const __u64 period = 1000003;
	__u64 in_long = 0, in_short = 0, foreign = 0;
	struct family family;
	struct rings rings;
	struct child child;

	NEED_PMU();
	if (child_fork(&child)) {
		/* Long, since an emulated PMU may hold an overflow back until the next tick. */
		run_long_loop(240000000);
		run_short_loop(80000000);
		_exit(0);
	}
	family =
		FAMILY(EVENTS(HARDWARE(CPU_CYCLES, .sample_period = period)), .ring_size = 1 << 19);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_release(&child);
	run_short_loop(50000000);
	reap(child.pid);

	rings_drain(&rings);
	for_each_record(record, &rings) {
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		in_long += IS_IN(long_loop, record_as(kinperf_sample, record)->ip);
		in_short += IS_IN(short_loop, record_as(kinperf_sample, record)->ip);
		foreign += record->tid != (__u32)child.pid;
	}
	TH_LOG("%llu and %llu samples, of %llu cycles", in_long, in_short,
	       family_count(&family, 0));
	ASSERT_GE(in_long + in_short, 100);
	EXPECT_NEAR("percent in the long loop", 100 * in_long / (in_long + in_short), 75, 5);
	EXPECT_COUNT("samples of outsiders", foreign, 0);
}

TEST_HARNESS_MAIN
