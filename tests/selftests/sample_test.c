// SPDX-License-Identifier: GPL-2.0
/* When samples are taken, of whom, and what their fixed part says. */
#include <sys/resource.h>

#include "helpers/test.h"
#include "helpers/sample.h"

SUITE(sample);

static void *touch_so_many(void *count)
{
	touch_pages((long)count);
	return NULL;
}

/* Processes and threads, on every CPU. */
static void start_faulting_tree(struct child *child, long pages_a_task)
{
	if (!child_fork(child))
		return;
	for (int i = 0; i < 4; i++) {
		if (fork_tied())
			continue;
		must(!move_to_cpu(online_cpu(i)));
		thread_join(thread_start(touch_so_many, (void *)pages_a_task));
		touch_pages(pages_a_task);
		_exit(0);
	}
	outsider_await_burst();
	while (wait(NULL) > 0)
		continue;
	_exit(0);
}

static size_t samples_of(const struct rings *rings, pid_t tid)
{
	size_t count = 0;

	for_each_record_of(PERF_RECORD_SAMPLE, record, rings)
		count += record->tid == (__u32)tid;
	return count;
}

/* The families overlap, and each keeps its own countdown. */
CASE(sample, n_faults_at_period_p_give_n_over_p_samples)
{
	const __u64 periods[] = { 1, 7, 31 };
	struct family families[ARRAY_SIZE(periods)];
	struct child child;
	__u64 faults;
	int native;

	start_faulting_tree(&child, 300);
	stop_throttling();
	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		families[i] = FAMILY(EVENTS(SAMPLED_FAULTS(periods[i])), .ring_size = LARGE_RING);
		family_attach(&families[i], child.pid, KINPERF_SCOPE_TREE);
	}
	native = native_open(USER_FAULTS, child.pid);
	child_finish(&child);
	faults = native_read(native).value;

	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		struct rings rings = rings_of(&families[i]);
		__u64 most = faults / periods[i];
		__u64 still_counting_down = periods[i] > 1 ? nr_online_cpus() - 1 : 0;

		printf("# %llu faults at period %llu\n", faults, periods[i]);
		EXPECT_BETWEEN("samples", rings_drain(&rings), most - still_counting_down, most);
		EXPECT_COUNT("of the outsider", samples_of(&rings, self->outsider), 0);
		EXPECT_EQ(rings.delivered * periods[i], sampled_amount(&rings, 0));
	}
}

CASE(sample, fixed_part_equals_native_perfs)
{
	const int pages = 20;
	char *first_page = reserve_pages(pages);
	struct perf_event_attr attr = native_attr(USER_FAULTS);
	struct perf_event_mmap_page *native_ring;
	struct rings rings, native;
	struct family family;
	struct child child;
	__u64 start = now();
	int equal = 0;

	if (child_fork(&child)) {
		must(!move_to_cpu(online_cpu(1)));
		touch_reserved(first_page, 0, pages);
		_exit(0);
	}
	stop_throttling();
	family = FAMILY(EVENTS(SOFTWARE(TASK_CLOCK), SAMPLED_FAULTS(1)), .ring_size = LARGE_RING);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	attr.sample_period = 1;
	native_ring = native_ring_open(attr, child.pid);
	child_finish(&child);
	rings_drain(&rings);
	native = native_records(native_ring);

	for (int i = 0; i < pages; i++) {
		const struct record *ours = find_fault(&rings, first_page + i * getpagesize());
		const struct record *theirs = find_fault(&native, first_page + i * getpagesize());
		struct kinperf_sample expected;

		ASSERT_TRUE(ours && theirs);
		ASSERT_TRUE(ours->time >= start && ours->time <= now());
		start = ours->time;
		expected = *record_as(kinperf_sample, theirs);
		expected.id = 2;
		expected.time = ours->time;
		equal += !memcmp(&expected, ours->header, sizeof(expected));
	}
	EXPECT_COUNT("equal samples", equal, pages);
}

CASE(sample, fault_samples_obey_the_filters)
{
	const __u16 modes[] = { PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL };
	struct family family;
	struct rings rings;
	struct child child;
	int natives[2], wrong_mode = 0;

	if (child_fork(&child)) {
		touch_pages(100);
		touch_pages_in_kernel(50);
		child_pause();
		_exit(0);
	}
	stop_throttling();
	family = FAMILY(EVENTS(SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY, .sample_period = 1),
			       SOFTWARE(PAGE_FAULTS, KERNEL_ONLY, .sample_period = 1)),
			.ring_size = LARGE_RING);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	natives[0] = native_open(SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY), child.pid);
	natives[1] = native_open(SOFTWARE(PAGE_FAULTS, KERNEL_ONLY), child.pid);
	child_step(&child);

	rings_drain(&rings);
	for_each_record(record, &rings)
		wrong_mode += record->header->misc != modes[record->id - 1];
	EXPECT_COUNT("user mode", sampled_amount(&rings, 0), native_read(natives[0]).value);
	EXPECT_COUNT("kernel mode", sampled_amount(&rings, 1), native_read(natives[1]).value);
	EXPECT_COUNT("in the wrong mode", wrong_mode, 0);
}

CASE(sample, none_is_taken_while_disabled)
{
	char *pages = reserve_pages(3);
	struct family family;
	struct rings rings;

	stop_throttling();
	family = FAMILY(EVENTS(SAMPLED_FAULTS(1), SOFTWARE(CPU_CLOCK, .sample_period = MS)),
			.ring_size = LARGE_RING, .flags = KINPERF_CREATE_DISABLED);
	rings = rings_of(&family);
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	touch_reserved(pages, 0, 1);
	spin(10 * MS);
	EXPECT_COUNT("samples before ENABLE", rings_drain(&rings), 0);

	family_enable(&family);
	touch_reserved(pages, 1, 1);
	family_disable(&family);
	rings_drain(&rings);
	EXPECT_NE(NULL, find_fault(&rings, pages + getpagesize()));

	touch_reserved(pages, 2, 1);
	spin(10 * MS);
	EXPECT_COUNT("samples after DISABLE", rings_drain(&rings), 0);
}

CASE(sample, events_that_are_only_counted_are_refused)
{
	const struct kinperf_event events[] = {
		SOFTWARE(CONTEXT_SWITCHES, .sample_period = 1),
		SOFTWARE(CPU_MIGRATIONS, .sample_period = 1),
		EVENT(PERF_TYPE_TRACEPOINT, tracepoint_id("sched/sched_wakeup"),
		      .sample_period = 1),
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct kinperf_create *request =
			REQUEST(EVENTS(USER_FAULTS, events[i]), .ring_size = SMALL_RING);

		EXPECT_EQ(-EOPNOTSUPP, try_create(request));
		EXPECT_EQ(1, request->refusal.event);
	}
	EXPECT_EQ(-EINVAL,
		  try_create(REQUEST(EVENTS(SAMPLED_FAULTS(1ULL << 62)), .ring_size = SMALL_RING)));
}

struct stretch {
	char *pages;
	long first, count;
};

static void *touch_stretch(void *argument)
{
	const struct stretch *stretch = argument;

	touch_reserved(stretch->pages, stretch->first, stretch->count);
	return NULL;
}

/* Each task lives for less than a period, and the even ones do three times the work. */
CASE(sample, short_lived_tasks_are_sampled_in_proportion)
{
	const long tasks = 400, period = 37, most_pages = 30, stride = most_pages + 1;
	char *pages = reserve_pages(tasks * stride);
	struct family family = FAMILY(EVENTS(SAMPLED_FAULTS(period)), .ring_size = LARGE_RING);
	struct rings rings = rings_of(&family);
	long samples[2] = {};

	must(!move_to_cpu(online_cpu(1)));
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	for (long i = 0; i < tasks; i++) {
		struct stretch stretch = { pages, i * stride, i % 2 ? most_pages / 3 : most_pages };

		thread_join(thread_start(touch_stretch, &stretch));
	}
	family_disable(&family);

	rings_drain(&rings);
	for_each_record_of(PERF_RECORD_SAMPLE, record, &rings) {
		__u64 offset = record_as(kinperf_sample, record)->address - (uintptr_t)pages;
		__u64 task = offset / getpagesize() / stride;

		if (task < tasks)
			samples[task % 2]++;
	}
	ASSERT_GT(samples[0], 0);
	EXPECT_NEAR("samples", samples[0] + samples[1], tasks * most_pages * 2 / 3 / period, 20);
	EXPECT_NEAR("per cent in the busier tasks", 100 * samples[0] / (samples[0] + samples[1]),
		    75, 5);
}

static pthread_barrier_t all_started;

static void *touch_when_all_started(void *tid)
{
	*(pid_t *)tid = gettid();
	pthread_barrier_wait(&all_started);
	touch_pages(1);
	return NULL;
}

CASE(sample, thousand_threads_sample_themselves_with_32_fds)
{
	enum {
		THREADS = 1000
	};
	static pthread_t threads[THREADS];
	static pid_t tids[THREADS];
	struct family family;
	struct rings rings;
	int sampled = 0;

	stop_throttling();
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 32, 32 }));
	family = FAMILY(EVENTS(SAMPLED_FAULTS(1)), .ring_size = 2 * LARGE_RING);
	rings = rings_of(&family);
	family_attach(&family, 0, KINPERF_SCOPE_PROCESS);
	pthread_barrier_init(&all_started, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		threads[i] = thread_start(touch_when_all_started, &tids[i]);
	for (int i = 0; i < THREADS; i++)
		thread_join(threads[i]);
	family_disable(&family);

	rings_drain(&rings);
	for (int i = 0; i < THREADS; i++)
		sampled += !!samples_of(&rings, tids[i]);
	EXPECT_COUNT("threads with samples", sampled, THREADS);
}

TEST_HARNESS_MAIN
