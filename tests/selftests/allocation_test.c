// SPDX-License-Identifier: GPL-2.0
/* Fails each allocation and user copy in turn: an error or a reported gap, never a short count. */
#include <sched.h>
#include <sys/prctl.h>

#include "helpers/test.h"
#include "helpers/cgroup.h"
#include "helpers/pmu.h"
#include "helpers/sample.h"
#include "helpers/user.h"
#include "helpers/view.h"

#define DEBUGFS "/sys/kernel/debug/"
#define MOST_ALLOCATIONS 2000
#define PAGES 20
#define THREADS 3
/* Each turn creates a family, which takes seconds on an emulated debug kernel. */
#define TIMEOUT_S 900

static const struct {
	const char *path, *value;
} knobs[] = {
	{ "failslab/ignore-gfp-wait", "N" },	    { "failslab/verbose", "0" },
	{ "fail_page_alloc/ignore-gfp-wait", "N" }, { "fail_page_alloc/ignore-gfp-highmem", "N" },
	{ "fail_page_alloc/min-order", "0" },	    { "fail_page_alloc/verbose", "0" },
	{ "fail_usercopy/verbose", "0" },
};

FIXTURE(allocation)
{
	char saved[ARRAY_SIZE(knobs)][16];
};

FIXTURE_SETUP(allocation)
{
	NEED(!access(DEBUGFS "failslab", F_OK) && !access(KINPERF_DEVICE, F_OK),
	     "needs root, the module, and a kernel with fault injection");
	for (size_t i = 0; i < ARRAY_SIZE(knobs); i++) {
		read_text(self->saved[i], sizeof(self->saved[i]), DEBUGFS "%s", knobs[i].path);
		ASSERT_EQ(0, write_text(knobs[i].value, DEBUGFS "%s", knobs[i].path));
	}
	outsider_start();
}

FIXTURE_TEARDOWN_PARENT(allocation)
{
	cgroup_remove_all();
	core_pmu_unload();
	for (size_t i = 0; i < ARRAY_SIZE(knobs); i++)
		write_text(self->saved[i], DEBUGFS "%s", knobs[i].path);
}

static int fail_nth_file;

static void fail_nth(int nth)
{
	char text[16];

	fail_nth_file = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	must(write(fail_nth_file, text, snprintf(text, sizeof(text), "%d", nth)) > 0);
}

/* Whether the failure happened. Reading the file may meet it, in a copy of its own. */
static bool stop_failing(void)
{
	char left[16] = "";
	bool happened = pread(fail_nth_file, left, sizeof(left) - 1, 0) > 0 && left[0] == '0';

	while (pwrite(fail_nth_file, "0", 1, 0) != 1)
		must(errno == EFAULT);
	close(fail_nth_file);
	return happened;
}

static bool is_injected(int result)
{
	return result == -ENOMEM || result == -EFAULT;
}

enum {
	RSS = 3,
	WAITS
};

static struct kinperf_event events[WAITS + 1];

static struct kinperf_create demanding_request(void)
{
	events[0] = SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY);
	events[1] = SAMPLED_FAULTS(7);
	events[2] = SOFTWARE(TASK_CLOCK);
	events[RSS] = RESOURCE(RSS);
	events[WAITS] = RESOURCE(OFFCPU_TIME, .sample_period = 10 * MS);
	return *REQUEST(EVENT_ARRAY(events, ARRAY_SIZE(events)), .flags = KINPERF_CREATE_OWN_COUNTS,
			.ring_size = getpagesize(),
			.records = KINPERF_RECORDS_MEMBER | KINPERF_RECORDS_ARGUMENTS,
			.sample_parts = KINPERF_SAMPLE_USER_STACK, .stack_size = 64);
}

static struct family demanding_family(void)
{
	struct kinperf_create request = demanding_request();

	return family_create(&request);
}

/* It has idle threads, and at each step makes PAGES faults. */
static struct child start_target(void)
{
	struct child child;

	if (child_fork(&child)) {
		start_idle_threads(THREADS);
		for (;;) {
			touch_pages(PAGES);
			child_pause();
		}
	}
	child_step(&child);
	await_threads_asleep(child.pid);
	return child;
}

/* The kernel's batches make this rough, but an address space counts neither twice nor never. */
static bool has_size_of(const struct family *family, pid_t pid)
{
	const __u64 size = read_number(" ", "/proc/%d/statm", pid) * getpagesize();
	const __u64 rss = family_count(family, RSS);

	return rss > size / 2 && rss < size * 3 / 2;
}

static bool counts_right(struct family *family, struct child *target)
{
	bool right;

	family_attach(family, target->pid, KINPERF_SCOPE_TREE);
	child_step(target);
	right = family_count(family, 0) == PAGES && load(family->status->members) == 1 + THREADS &&
		has_size_of(family, target->pid) && family_count(family, WAITS);
	family_close(family);
	return right;
}

struct outcomes {
	int tried, refused, wrong;
};

static void report(struct __test_metadata *_metadata, struct outcomes outcomes)
{
	EXPECT_BETWEEN("places that were failed", outcomes.tried - 1, 1, MOST_ALLOCATIONS - 2);
	EXPECT_BETWEEN("errors or reported gaps", outcomes.refused, 1, outcomes.tried);
	EXPECT_COUNT("wrong results", outcomes.wrong, 0);
}

#define for_each_failure(outcomes, happened) \
	for (bool happened = true; happened && ++(outcomes).tried < MOST_ALLOCATIONS;)

TEST_F_TIMEOUT(allocation, create_fails_cleanly_or_counts_right, TIMEOUT_S)
{
	struct child target = start_target();
	struct outcomes outcomes = {};
	int device = device_open();

	for_each_failure(outcomes, happened) {
		struct kinperf_create request = demanding_request();
		struct family family;
		int fd;

		fail_nth(outcomes.tried);
		fd = try_ioctl(device, KINPERF_IOC_CREATE, &request);
		happened = stop_failing();
		if (fd >= 0) {
			family = family_map(fd);
			outcomes.wrong += !counts_right(&family, &target);
		} else {
			outcomes.refused++;
			outcomes.wrong += !is_injected(fd);
		}
		/* Or CREATE would try again, in case the last family had the memory. */
		ASSERT_TRUE(no_family_is_left());
	}
	report(_metadata, outcomes);
}

/* As an ordinary user, whose CREATE also tries whether a counter is left. */
TEST_F_TIMEOUT(allocation, a_family_that_takes_turns_is_whole_or_leaves_no_counter, TIMEOUT_S)
{
	const struct kinperf_event sampled =
		HARDWARE(CPU_CYCLES, USER_ONLY, .sample_period = SECOND);
	const int device = device_open();
	struct outcomes outcomes = {};

	ASSERT_TRUE(pmu_provide());
	for_each_failure(outcomes, happened) {
		struct kinperf_holder entries[4];
		struct kinperf_holders holders = { sizeof(holders), sizeof(entries),
						   (uintptr_t)entries };
		struct kinperf_create *request = REQUEST(EVENTS(sampled, USER_INSTRUCTIONS),
							 SHARING, .ring_size = getpagesize());
		int fd, result;

		ASSERT_EQ(0, seteuid(0));
		ASSERT_TRUE(no_family_is_left());
		outcomes.wrong += test_pmu_get(CORE_PMU, "existing") > 0;
		ASSERT_EQ(0, seteuid(USER));
		must(!prctl(PR_SET_DUMPABLE, 1));

		fail_nth(outcomes.tried);
		fd = try_ioctl(device, KINPERF_IOC_CREATE, request);
		result = fd < 0 ? fd : try_ioctl(device, KINPERF_IOC_HOLDERS, &holders);
		happened = stop_failing();
		outcomes.refused += result < 0;
		outcomes.wrong += result ? !is_injected(result) : holders.nr_holders != 3;
		close(fd);
	}
	report(_metadata, outcomes);
}

/* Returns the leader's fd, or a negative errno. *@mapping is that of its ring, or MAP_FAILED. */
static int open_sampled_group(int device, pid_t pid, int *sibling, void **mapping)
{
	struct kinperf_perf_open request = { sizeof(request), pid, -1, -1,
					     (uintptr_t)FAULT_VIEW(.sample_period = 1, .task = 1) };
	const int leader = try_ioctl(device, KINPERF_IOC_PERF_OPEN, &request);

	request.attr = (uintptr_t)SOFTWARE_VIEW(PAGE_FAULTS_MIN);
	request.group_fd = leader;
	*sibling = leader < 0 ? leader : try_ioctl(device, KINPERF_IOC_PERF_OPEN, &request);
	*mapping = leader < 0 ? MAP_FAILED :
				mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
				     leader, 0);
	return leader;
}

TEST_F_TIMEOUT(allocation, an_ordinary_users_views_fail_cleanly_or_count_right, TIMEOUT_S)
{
	const int device = device_open();
	struct outcomes outcomes = {};
	struct child target;

	if (user_child_fork(&target, USER)) {
		for (;;) {
			touch_pages(PAGES);
			child_pause();
		}
	}
	child_step(&target);
	for_each_failure(outcomes, happened) {
		struct perf_event_mmap_page *page;
		int leader, sibling;

		ASSERT_TRUE(no_family_is_left());
		ASSERT_EQ(0, setegid(USER) ?: seteuid(USER));
		must(!prctl(PR_SET_DUMPABLE, 1));
		fail_nth(outcomes.tried);
		leader = open_sampled_group(device, target.pid, &sibling, (void **)&page);
		happened = stop_failing();
		ASSERT_EQ(0, seteuid(0));

		child_step(&target);
		outcomes.refused += sibling < 0 || page == MAP_FAILED;
		outcomes.wrong += leader < 0 ? !is_injected(leader) : view_value(leader) != PAGES;
		outcomes.wrong += sibling < 0 ? !is_injected(sibling) :
						view_value(sibling) != PAGES;
		if (page != MAP_FAILED) {
			outcomes.wrong += page->data_head !=
					  PAGES * sizeof(struct perf_event_header);
			munmap(page, 2 * getpagesize());
		}
		close(sibling);
		close(leader);
	}
	report(_metadata, outcomes);
}

TEST_F_TIMEOUT(allocation, attach_can_be_repeated_and_harms_no_other_family, TIMEOUT_S)
{
	struct family other = demanding_family();
	struct child target = start_target();
	struct outcomes outcomes = {};

	family_attach(&other, target.pid, KINPERF_SCOPE_TREE);
	for_each_failure(outcomes, happened) {
		struct family family = demanding_family();
		int joined;

		fail_nth(outcomes.tried);
		joined = try_attach(&family, target.pid, KINPERF_SCOPE_TREE);
		happened = stop_failing();
		outcomes.refused += joined < 0;
		outcomes.wrong += joined != 1 + THREADS && !is_injected(joined);
		outcomes.wrong += !counts_right(&family, &target);
	}
	report(_metadata, outcomes);
	EXPECT_COUNT("the other family's faults", family_count(&other, 0), outcomes.tried * PAGES);
}

TEST_F_TIMEOUT(allocation, attach_to_a_cgroup_can_be_repeated, TIMEOUT_S)
{
	struct child target = start_target();
	struct outcomes outcomes = {};
	int cgroup;

	ASSERT_TRUE(cgroup_create());
	cgroup = cgroup_open(".");
	cgroup_move(cgroup, target.pid);
	for_each_failure(outcomes, happened) {
		struct family family =
			FAMILY(EVENTS(USER_FAULTS, RESOURCE(RSS), RESOURCE(SLEEP_TIME)),
			       .flags = KINPERF_CREATE_OWN_COUNTS);
		int joined;

		fail_nth(outcomes.tried);
		joined = try_attach_cgroup(&family, cgroup);
		happened = stop_failing();
		outcomes.refused += joined < 0;
		outcomes.wrong += joined != 1 + THREADS && !is_injected(joined);
		family_attach_cgroup(&family, cgroup);
		child_step(&target);
		outcomes.wrong += family_count(&family, 0) != PAGES;
		family_close(&family);
	}
	report(_metadata, outcomes);
}

TEST_F_TIMEOUT(allocation, move_fails_or_is_counted_or_is_reported_lost, TIMEOUT_S)
{
	struct family by_pid = FAMILY(EVENTS(USER_FAULTS));
	struct outcomes outcomes = {};
	int inside, outside, procs;

	ASSERT_TRUE(cgroup_create());
	inside = cgroup_open("inside");
	outside = cgroup_open("outside");
	procs = openat(inside, "cgroup.procs", O_WRONLY);
	family_attach(&by_pid, 0, KINPERF_SCOPE_THREAD);
	for_each_failure(outcomes, happened) {
		struct family family =
			FAMILY(EVENTS(USER_FAULTS, RESOURCE(RSS), RESOURCE(SLEEP_TIME)),
			       .flags = KINPERF_CREATE_OWN_COUNTS);
		const __u64 before = family_count(&by_pid, 0);
		struct totals totals;
		bool has_moved;

		family_attach_cgroup(&family, inside);
		fail_nth(outcomes.tried);
		has_moved = write(procs, "0", 1) == 1;
		happened = stop_failing();
		touch_pages(PAGES);
		cgroup_move(outside, 0);

		if (try_read(&family, &totals) == -ENODATA) {
			outcomes.refused++;
		} else {
			outcomes.refused += !has_moved;
			outcomes.wrong += has_moved != (totals.event[0].value >= PAGES);
		}
		outcomes.wrong += load(family.status->members) != 0 ||
				  load(family.status->rss) != 0;
		outcomes.wrong += family_count(&by_pid, 0) < before + PAGES;
		family_close(&family);
	}
	report(_metadata, outcomes);
}

/* Returns an error, or 0 for the right answer and 1 for a wrong one. */
static int ask_everything(const struct family *family)
{
	struct member entries[2 * THREADS];
	struct kinperf_members page = { sizeof(page), sizeof(entries), (uintptr_t)entries };
	struct kinperf_waits waits = { sizeof(waits) };
	struct kinperf_peak peak = { sizeof(peak) };
	const struct kinperf_mapping *map;
	struct totals totals;
	int error, wrong;

	error = try_read(family, &totals) ?: try_ioctl(family->fd, KINPERF_IOC_MEMBERS, &page);
	error = error ?: try_ioctl(family->fd, KINPERF_IOC_TAKE_PEAK, &peak);
	error = error ?: try_ioctl(family->fd, KINPERF_IOC_SAMPLE_WAITS, &waits);
	if (error)
		return error;
	map = mmap(NULL, family->map->length, PROT_READ, MAP_SHARED, family->fd, 0);
	if (map == MAP_FAILED)
		return -errno;
	wrong = memcmp(map, family->map, sizeof(*map)) != 0 || totals.event[0].value != PAGES ||
		page.nr_members != 1 + THREADS || peak.rss < totals.event[RSS].value;
	munmap((void *)map, family->map->length);
	return wrong;
}

TEST_F_TIMEOUT(allocation, calls_on_a_family_fail_or_answer_in_full, TIMEOUT_S)
{
	struct family family = demanding_family();
	struct child target = start_target();
	struct outcomes outcomes = {};

	family_attach(&family, target.pid, KINPERF_SCOPE_TREE);
	child_step(&target);
	for_each_failure(outcomes, happened) {
		int result;

		fail_nth(outcomes.tried);
		result = ask_everything(&family);
		happened = stop_failing();
		outcomes.refused += result < 0;
		outcomes.wrong += result && !is_injected(result);
	}
	report(_metadata, outcomes);
}

static int touch_and_end(void *unused)
{
	touch_pages(PAGES);
	return 0;
}

/* Returns its pid, to be reaped, or -1. */
static pid_t run_toucher(void)
{
	static char stack[64 * 1024] __attribute__((aligned(16)));

	return clone(touch_and_end, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
}

TEST_F_TIMEOUT(allocation, birth_fails_or_is_counted_or_is_reported_lost, TIMEOUT_S)
{
	struct family keeps_probes = demanding_family();
	struct outcomes outcomes = {};

	for_each_failure(outcomes, happened) {
		struct family family = demanding_family();
		struct totals totals;
		pid_t pid;

		family_attach(&family, 0, KINPERF_SCOPE_THREAD);
		fail_nth(outcomes.tried);
		pid = run_toucher();
		happened = stop_failing();
		if (pid > 0)
			reap(pid);

		if (pid < 0 || try_read(&family, &totals) == -ENODATA)
			outcomes.refused++;
		else
			outcomes.wrong += totals.event[0].value < PAGES ||
					  load(family.status->born) != 1;
		outcomes.wrong += load(family.status->members) != 1;
		family_close(&family);
	}
	report(_metadata, outcomes);
	family_close(&keeps_probes);
}

/* Fails each allocation of a birth in turn. Returns how many births the user's families lost. */
static int sweep_births_as_user(struct __test_metadata *_metadata, const struct family *roots)
{
	struct outcomes outcomes = {};

	for_each_failure(outcomes, happened) {
		/* A new family has no spare own counts, so the birth must allocate them. */
		struct family users =
			FAMILY(EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_OWN_COUNTS);
		__u64 born = load(roots->status->born), faults = family_count(roots, 0);
		pid_t pid;

		ASSERT_FALSE(users.status->flags & KINPERF_STATUS_PRIVILEGED);
		family_attach(&users, 0, KINPERF_SCOPE_THREAD);
		fail_nth(outcomes.tried);
		pid = run_toucher();
		happened = stop_failing();
		if (pid > 0) {
			reap(pid);
			ASSERT_EQ(0, load(roots->status->lost_tasks));
			EXPECT_EQ(born + 1, load(roots->status->born));
			EXPECT_GE(family_count(roots, 0), faults + PAGES);
			EXPECT_EQ(1, load(users.status->born) + load(users.status->lost_tasks));
			outcomes.refused += load(users.status->lost_tasks);
		}
		EXPECT_EQ(1, load(roots->status->members));
		EXPECT_EQ(1, load(users.status->members));
		family_close(&users);
	}
	return outcomes.refused;
}

TEST_F_TIMEOUT(allocation, birth_that_a_users_family_loses_still_joins_roots, TIMEOUT_S)
{
	struct family roots = FAMILY(EVENTS(USER_FAULTS));
	int lost = 0;

	/* An exit leaves this CPU a spare member, so own counts are all that the module allocates. */
	must(!move_to_cpu(online_cpu(0)));
	family_attach(&roots, 0, KINPERF_SCOPE_THREAD);
	reap(run_toucher());
	grant_device_to_group();
	become_user(USER);

	/* The kernel's own allocations vary in number, so a sweep can step over the module's. */
	for (int sweep = 0; sweep < 10 && !lost; sweep++)
		lost = sweep_births_as_user(_metadata, &roots);
	EXPECT_BETWEEN("births that the user's families lost", lost, 1, MOST_ALLOCATIONS);
}

TEST_HARNESS_MAIN
