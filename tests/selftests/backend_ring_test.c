// SPDX-License-Identifier: GPL-2.0
/* The backend's rings: their records beside native perf's, their rules, and many CPUs that feed one. */
#include <sched.h>
#include <sys/prctl.h>

#include "helpers/test.h"
#include "helpers/nmi.h"
#include "helpers/random.h"
#include "helpers/sample.h"
#include "helpers/view.h"

#define PAGES 100
#define WRITABLE (PROT_READ | PROT_WRITE)
#define EVERY_FAULT(...) FAULT_VIEW(.sample_period = 1, __VA_ARGS__)
#define ID_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)

SUITE(backend_ring);

/* The same event on both sides, on the one CPU that the child runs on. */
struct twins {
	int fd[NR_SIDES];
	struct view_ring *ring[NR_SIDES];
};

static struct twins open_twins(struct perf_event_attr *attr, pid_t pid, size_t nr_pages)
{
	struct twins twins;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(last_cpu(), &cpus);
	must(!sched_setaffinity(pid, sizeof(cpus), &cpus));
	for_each_side(side) {
		twins.fd[side] = view_on(side, attr, pid, last_cpu(), -1);
		twins.ring[side] = view_map(twins.fd[side], nr_pages);
	}
	return twins;
}

static void close_twins(const struct twins *twins)
{
	for_each_side(side) {
		view_unmap(twins->ring[side]);
		close(twins->fd[side]);
	}
}

/* Each side has its own ids, and reads the clock for itself. */
static bool is_same_word(__u64 ours, __u64 theirs, const __u64 ids[NR_SIDES], __u64 start)
{
	const __u64 end = now();

	return ours == theirs || (ours == ids[BACKEND] && theirs == ids[NATIVE]) ||
	       (ours >= start && ours <= end && theirs >= start && theirs <= end);
}

/* Returns how many records there were. They must be the same, word for word. */
static int compare_records(const struct twins *twins, __u64 start)
{
	const __u64 ids[] = { view_id(twins->fd[BACKEND]), view_id(twins->fd[NATIVE]) };
	const struct perf_event_header *ours, *theirs;
	int count = 0;

	for (; (theirs = view_take(twins->ring[NATIVE])); count++) {
		ours = view_take(twins->ring[BACKEND]);
		must(ours);
		for (size_t i = 0; i < theirs->size / sizeof(__u64); i++) {
			const __u64 our_word = ((const __u64 *)ours)[i],
				    their_word = ((const __u64 *)theirs)[i];

			if (is_same_word(our_word, their_word, ids, start))
				continue;
			printf("# word %zu of record %d, of type %u, is %#llx, and natively %#llx\n",
			       i, count, theirs->type, our_word, their_word);
			return -1;
		}
	}
	return view_take(twins->ring[BACKEND]) ? -1 : count;
}

CASE(backend_ring, samples_have_whichever_fields_are_asked_for)
{
	const __u64 fields = ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			     PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			     PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			     PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC;
	const __u64 registers = FAMILY(EVENTS(USER_FAULTS)).map->user_regs_mask;
	const struct child toucher = toucher_start(12);

	random_seed(choose_seed());
	for (long i = 0; i < scaled(25, 300); i++) {
		/* Deeper frames are libc's, which has no frame pointers. */
		struct perf_event_attr *attr =
			FAULT_VIEW(.sample_period = 1 + random_below(3),
				   .sample_type = random_word() & fields,
				   .sample_regs_user = (random_word() & registers) | 1,
				   .sample_stack_user = 8 + 8 * random_below(8),
				   .sample_max_stack = 1 + random_below(2),
				   .exclude_callchain_user = one_in(5), .use_clockid = 1,
				   .clockid = CLOCK_MONOTONIC);
		const struct twins twins = open_twins(attr, toucher.pid, 8);
		const __u64 start = now();

		child_step(&toucher);
		ASSERT_EQ(attr->sample_type & PERF_SAMPLE_PERIOD ? 12 : 12 / attr->sample_period,
			  compare_records(&twins, start));
		close_twins(&twins);
	}
}

static void map_rename_fork_and_exec(void)
{
	pid_t pid;

	must(mmap(NULL, getpagesize(), WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	must(!prctl(PR_SET_NAME, "renamed"));
	pid = fork_tied();
	if (!pid)
		execlp("true", "true", NULL);
	reap(pid);
	_exit(0);
}

CASE(backend_ring, other_records_equal_native_perfs)
{
	struct perf_event_attr *const attrs[] = {
		SOFTWARE_VIEW(DUMMY, .task = 1),
		SOFTWARE_VIEW(DUMMY, .comm = 1, .sample_id_all = 1),
		SOFTWARE_VIEW(DUMMY, .mmap = 1),
		SOFTWARE_VIEW(DUMMY, .mmap = 1, .mmap2 = 1, .mmap_data = 1, .comm = 1,
			      .sample_id_all = 1),
	};

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++) {
		const __u64 start = now();
		struct twins twins;
		struct child child;

		if (child_fork(&child))
			map_rename_fork_and_exec();
		attrs[i]->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID | PERF_SAMPLE_TID |
					PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
		attrs[i]->use_clockid = 1;
		attrs[i]->clockid = CLOCK_MONOTONIC;
		twins = open_twins(attrs[i], child.pid, 16);
		child_finish(&child);
		EXPECT_BETWEEN("equal records", compare_records(&twins, start), 3, 200);
		close_twins(&twins);
	}
}

CASE(backend_ring, time_is_by_the_clock_that_was_asked_for)
{
	const clockid_t clocks[] = { CLOCK_MONOTONIC_RAW, CLOCK_REALTIME, CLOCK_BOOTTIME,
				     CLOCK_TAI };
	const struct child toucher = toucher_start(1);

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		const int fd = view_open(EVERY_FAULT(.sample_type = PERF_SAMPLE_TIME,
						     .use_clockid = 1, .clockid = clocks[i]),
					 toucher.pid);
		struct view_ring *ring = view_map(fd, 1);
		const __u64 start = clock_ns(clocks[i]);

		child_step(&toucher);
		ASSERT_NE(NULL, view_take(ring));
		EXPECT_BETWEEN("the time", ring->record[1], start, clock_ns(clocks[i]));
	}
}

CASE(backend_ring, mapping_and_redirection_follow_perfs_rules)
{
	int results[NR_SIDES][8];

	for_each_side(side) {
		const int fd = view_on(side, EVERY_FAULT(.disabled = 1), 0, 0, -1),
			  other = view_on(side, EVERY_FAULT(.disabled = 1), 0, 0, -1);
		int *result = results[side];
		struct view_ring *ring;

		*result++ = view_poll(fd);
		*result++ = try_view_map(fd, 4, WRITABLE, MAP_SHARED, 0);
		*result++ = try_view_map(fd, 2, WRITABLE, MAP_PRIVATE, 0);
		*result++ = try_ioctl(other, PERF_EVENT_IOC_SET_OUTPUT, (void *)(long)fd);
		ring = view_map(fd, 2);
		*result++ = try_view_map(fd, 2, WRITABLE, MAP_SHARED, 0);
		*result++ = try_ioctl(other, PERF_EVENT_IOC_SET_OUTPUT, (void *)(long)fd) ?:
				    view_poll(other);
		*result++ = try_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (void *)(long)other);
		view_unmap(ring);
		*result++ = view_poll(other) + try_view_map(fd, 2, WRITABLE, MAP_SHARED, 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(results[0]); i++)
		EXPECT_COUNT("a step's result", abs(results[BACKEND][i]), abs(results[NATIVE][i]));
	EXPECT_EQ(-EOPNOTSUPP,
		  try_view_map(view_open(EVERY_FAULT(), 0), 2, PROT_READ, MAP_SHARED, 0));
}

CASE(backend_ring, a_full_ring_loses_and_reports_as_perfs_does)
{
	const struct child toucher = toucher_start(getpagesize() / 8);
	struct twins twins;

	stop_throttling();
	twins = open_twins(EVERY_FAULT(.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_TID),
			   toucher.pid, 1);
	for (int i = 0; i < 3; i++) {
		child_step(&toucher);
		EXPECT_BETWEEN("equal records", compare_records(&twins, now()), 100,
			       getpagesize() / 24 + 1);
	}
}

CASE(backend_ring, nothing_in_the_first_page_is_trusted)
{
	const struct child toucher = toucher_start(PAGES);
	struct view_ring *ring;
	__u64 head = 0;

	stop_throttling();
	ring = view_map(view_open(EVERY_FAULT(.sample_type = PERF_SAMPLE_ADDR), toucher.pid), 1);
	random_seed(choose_seed());
	for (int i = 0; i < 20; i++) {
		for (size_t word = 0; word < getpagesize() / sizeof(__u64); word++)
			((__u64 *)ring->page)[word] = random_word() >> random_below(64);
		ring->page->data_tail = i % 2 ? head : head + 8 + random_below(1 << 30) * 8;
		child_step(&toucher);
		/* A tail beyond the head makes the ring look full. */
		head += i % 2 ? 24 + PAGES * 16 : 0;
		ASSERT_TRUE(!(i % 2) || head == ring->page->data_head);
	}
}

CASE(backend_ring, readers_are_woken_by_count_and_by_watermark)
{
	struct perf_event_attr *const attrs[] = { EVERY_FAULT(.wakeup_events = 25),
						  EVERY_FAULT(.watermark = 1,
							      .wakeup_watermark = 200) };
	const struct child toucher = toucher_start(10);

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++) {
		const struct twins twins = open_twins(attrs[i], toucher.pid, 1);
		int wakeups = 0;

		for (int step = 0; step < 6; step++) {
			int native;

			child_step(&toucher);
			native = view_poll(twins.fd[NATIVE]);
			EXPECT_EQ(native, view_poll(twins.fd[BACKEND]));
			wakeups += native == POLLIN;
		}
		EXPECT_COUNT("wake-ups", wakeups, 2);
		close_twins(&twins);
	}
}

CASE(backend_ring, a_sleeper_on_the_owner_is_woken_for_a_redirected_event)
{
	const struct child toucher = toucher_start(PAGES);
	const int owner = view_open(SOFTWARE_VIEW(DUMMY), toucher.pid),
		  writer = view_open(EVERY_FAULT(.wakeup_events = 1, .sample_type = PERF_SAMPLE_ID),
				     toucher.pid);
	struct view_ring *ring = view_map(owner, 1);
	struct pollfd entry = { owner, POLLIN };
	const pid_t sleeper = getpid();

	view_control(writer, PERF_EVENT_IOC_SET_OUTPUT, owner);
	if (!fork_tied()) {
		await_asleep(sleeper);
		child_release(&toucher);
		_exit(0);
	}
	ASSERT_EQ(1, poll(&entry, 1, -1));
	ASSERT_NE(NULL, view_take(ring));
	EXPECT_EQ(view_id(writer), ring->record[1]);
}

static int count_records(struct view_ring *ring)
{
	int count = 0;

	while (view_take(ring))
		count++;
	return count;
}

CASE(backend_ring, period_and_disable_act_at_once)
{
	const struct child toucher = toucher_start(PAGES);
	const int fd = view_open(FAULT_VIEW(.sample_period = 50), toucher.pid);
	struct view_ring *ring = view_map(fd, 1);
	const struct twins unused = open_twins(FAULT_VIEW(), toucher.pid, 1);

	child_step(&toucher);
	EXPECT_COUNT("samples", count_records(ring), 2);
	view_control(fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)(__u64[]){ 5 });
	child_step(&toucher);
	EXPECT_COUNT("with a shorter period", count_records(ring), 20);
	/* The other event keeps the family enabled. */
	view_control(fd, PERF_EVENT_IOC_DISABLE, 0);
	child_step(&toucher);
	EXPECT_COUNT("while disabled", count_records(ring), 0);
	EXPECT_COUNT("faults", view_value(fd), 2 * PAGES);
	close_twins(&unused);
}

/* It has a child on each CPU, which makes @pages faults. */
static struct child start_spread_tree(long pages)
{
	struct child root;

	if (child_fork(&root)) {
		for (int i = 0; i < nr_online_cpus(); i++) {
			if (fork_tied())
				continue;
			must(!move_to_cpu(online_cpu(i)));
			for (long left = pages; left > 0; left -= 10) {
				touch_pages(10);
				relax();
			}
			_exit(0);
		}
		while (wait(NULL) > 0)
			;
		_exit(0);
	}
	return root;
}

CASE(backend_ring, one_ring_and_one_signal_serve_the_whole_tree)
{
	struct perf_event_attr *attr =
		EVERY_FAULT(.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_CPU);
	struct child root = start_spread_tree(PAGES);
	const int fd = view_open(attr, root.pid), native = view_on(NATIVE, attr, root.pid, -1, -1);
	struct view_ring *ring = view_map(fd, 64);
	int nr_samples = 0, on_cpu[CPU_SETSIZE] = {};
	siginfo_t signal;
	sigset_t wanted;

	EXPECT_EQ(-EINVAL, try_view_map(native, 2, WRITABLE, MAP_SHARED, 0));
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	sigprocmask(SIG_BLOCK, &wanted, NULL);
	must(!fcntl(fd, F_SETOWN, getpid()) && !fcntl(fd, F_SETSIG, SIGUSR1) &&
	     !fcntl(fd, F_SETFL, O_ASYNC));
	child_finish(&root);
	for (; view_take(ring); nr_samples++)
		on_cpu[(__u32)ring->record[2]] += (pid_t)ring->record[1] != root.pid;
	EXPECT_COUNT("samples", nr_samples, view_value(native));
	for (int i = 0; i < nr_online_cpus(); i++)
		EXPECT_GE(on_cpu[online_cpu(i)], PAGES);
	ASSERT_EQ(SIGUSR1, sigtimedwait(&wanted, &signal, &(struct timespec){ PATIENCE / SECOND }));
	EXPECT_EQ(fd, signal.si_fd);
}

CASE(backend_ring, a_sample_has_the_whole_trees_totals_as_a_group)
{
	struct perf_event_attr *attr =
		EVERY_FAULT(.sample_type = PERF_SAMPLE_READ,
			    .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID);
	struct view_ring *ring;
	struct child parent;
	int leader, sibling;
	__u64 nr_samples = 0;

	ASSERT_EQ(0, move_to_cpu(last_cpu()));
	if (child_fork(&parent)) {
		const pid_t pid = fork_tied();

		if (!pid)
			call_getppid(30);
		else
			reap(pid);
		touch_pages(PAGES);
		_exit(0);
	}
	EXPECT_EQ(-EINVAL, try_view_on(NATIVE, attr, parent.pid, -1, -1));
	leader = view_open(attr, parent.pid);
	sibling = view_on(BACKEND, ATTR(PERF_TYPE_TRACEPOINT, getppid_calls().config), parent.pid,
			  -1, leader);
	ring = view_map(leader, 16);
	child_finish(&parent);
	while (view_take(ring)) {
		ASSERT_EQ(2, ring->record[1]);
		/* Where a counter sees the fault, it may do so just after the sampler. */
		ASSERT_LE(++nr_samples - ring->record[2], 1);
		ASSERT_EQ(view_id(sibling), ring->record[5]);
	}
	EXPECT_BETWEEN("samples", nr_samples, 2 * PAGES, 3 * PAGES);
	EXPECT_COUNT("the child's calls, in its parent's last sample", ring->record[4],
		     view_read(leader).word[3]);
	EXPECT_GE(ring->record[4], 30);
}

/* Each record is whole, and each fault is a sample or is counted as lost. */
static void check_many_writers(struct __test_metadata *_metadata, bool with_nmis)
{
	const __u64 fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID;
	struct child root = start_spread_tree(scaled(2000, 50000));
	const int fd = view_open(
		EVERY_FAULT(.sample_type = fields, .read_format = PERF_FORMAT_LOST), root.pid);
	const __u64 id = view_id(fd);
	struct view_ring *ring = view_map(fd, 2);
	__u64 nr_samples = 0, nr_others = 0, nr_lost = 0;
	const struct perf_event_header *record;
	bool has_ended = false;

	if (with_nmis) {
		const struct kinperf_event nmi = nmi_samples();
		struct perf_event_attr *attr = ATTR(nmi.type, nmi.config,
						    .sample_period = nmi.sample_period,
						    .sample_type = fields);

		attr->exclude_kernel = 0;
		view_control(view_open(attr, root.pid), PERF_EVENT_IOC_SET_OUTPUT, fd);
	}
	child_release(&root);
	while (!has_ended) {
		has_ended = view_poll(fd) & POLLHUP;
		while ((record = view_take(ring))) {
			const __u64 *words = words_of(record);

			if (record->type == PERF_RECORD_LOST) {
				nr_lost += words[1];
				continue;
			}
			ASSERT_EQ(PERF_RECORD_SAMPLE, record->type);
			ASSERT_TRUE(record->size == 32 && words[0] == words[1] &&
				    words[1] == words[2]);
			nr_samples += words[0] == id;
			nr_others += words[0] != id;
		}
		relax();
	}
	reap(root.pid);
	printf("# %llu samples of faults, %llu of NMIs, and %llu reported as lost\n", nr_samples,
	       nr_others, nr_lost);
	EXPECT_EQ(with_nmis, !!nr_others);
	EXPECT_GT(nr_samples, 0);
	EXPECT_COUNT("samples and losses", nr_samples + view_read(fd).word[1], view_value(fd));
}

CASE(backend_ring, many_cpus_feed_one_ring)
{
	stop_throttling();
	check_many_writers(_metadata, false);
}

CASE(backend_ring, nmis_feed_it_too)
{
	pid_t checker;

	NEED(nmi_pmu_load(), NMI_NEEDS);
	stop_throttling();
	/* In a child, whose exit closes the events. */
	checker = fork_tied();
	if (!checker) {
		check_many_writers(_metadata, true);
		_exit(0);
	}
	reap(checker);
	must(no_family_is_left());
	nmi_pmu_unload();
}

TEST_HARNESS_MAIN
