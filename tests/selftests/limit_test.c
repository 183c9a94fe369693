// SPDX-License-Identifier: GPL-2.0
/* Each limit allows its value, refuses one more with EDQUOT, and names itself. */
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "helpers/test.h"
#include "helpers/cgroup.h"
#include "helpers/sample.h"
#include "helpers/user.h"

#define RING_KB 64
#define CGROUP_ROOT "/sys/fs/cgroup"

#define CLOCK_HZ(hz) SOFTWARE(CPU_CLOCK, .sample_period = (hz), .flags = KINPERF_EVENT_FREQUENCY)
#define EXPECT_PAST(limit, value, ...) \
	expect_create_past(_metadata, REQUEST(__VA_ARGS__), KINPERF_LIMIT_##limit, value)

SUITE(limit);

static void expect_named(struct __test_metadata *_metadata, int result,
			 const struct kinperf_refusal *refusal, __u32 limit, __u32 value)
{
	EXPECT_EQ(-EDQUOT, result);
	EXPECT_COUNT("the limit named", refusal->limit, limit);
	EXPECT_COUNT("its value", refusal->value, value);
}

static void expect_create_past(struct __test_metadata *_metadata, struct kinperf_create *request,
			       __u32 limit, __u32 value)
{
	expect_named(_metadata, try_create(request), &request->refusal, limit, value);
}

static void expect_attach_past(struct __test_metadata *_metadata, struct family family,
			       pid_t target, __u32 limit, __u32 value)
{
	struct kinperf_attach request = { .size = sizeof(request), .target = target };

	expect_named(_metadata, try_ioctl(family.fd, KINPERF_IOC_ATTACH, &request),
		     &request.refusal, limit, value);
	EXPECT_EQ(0, request.joined);
}

static struct family plain_family(void)
{
	return FAMILY(EVENTS(USER_FAULTS));
}

static struct family family_with_rings(void)
{
	return FAMILY(EVENTS(USER_FAULTS), .ring_size = RING_KB * 1024);
}

static __u32 kb_a_family(void)
{
	return device_info().nr_cpus * RING_KB;
}

static pid_t idle_child(void)
{
	struct child child;

	if (user_child_fork(&child, USER))
		_exit(0);
	return child.pid;
}

/* Earlier tests' families are released a moment after they are closed. */
static void await_idle_module(void)
{
	must(eventually(read_number("", "/sys/module/kinperf/refcnt") == 0));
}

static void log_in(void)
{
	await_idle_module();
	grant_device_to_group();
	become_user(USER);
}

CASE(limit, families_a_user)
{
	struct family first;
	struct child other;

	set_parameter("max_user_families", 2);
	await_idle_module();
	grant_device_to_group();
	if (user_child_fork(&other, OTHER_USER))
		_exit(plain_family().fd < 0);
	for (int privileged = 0; privileged < 3; privileged++)
		plain_family();

	become_user(USER);
	first = plain_family();
	plain_family();
	EXPECT_COUNT("families in INFO", device_info().nr_families, 2);
	EXPECT_PAST(USER_FAMILIES, 2, EVENTS(USER_FAULTS));
	child_finish(&other);

	family_close(&first);
	EXPECT_TRUE(eventually(try_create(REQUEST(EVENTS(USER_FAULTS))) >= 0));
}

CASE(limit, user_namespace_brings_no_new_allowance)
{
	set_parameter("max_user_families", 1);
	log_in();
	plain_family();
	NEED(!unshare(CLONE_NEWUSER), "users may not create user namespaces here");
	EXPECT_PAST(USER_FAMILIES, 1, EVENTS(USER_FAULTS));
}

CASE(limit, locked_memory_a_user)
{
	const __u32 limit = 2 * kb_a_family();
	struct family first;

	set_parameter("max_user_locked_kb", limit);
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
	log_in();
	EXPECT_COUNT("lockable", device_info().lockable, limit * 1024);
	first = family_with_rings();
	EXPECT_COUNT("lockable beside one family", device_info().lockable, limit * 1024 / 2);
	family_with_rings();
	EXPECT_PAST(USER_LOCKED_KB, limit, EVENTS(USER_FAULTS), .ring_size = getpagesize());

	/* The pages stay as long as they are mapped, and so does the charge. */
	close(first.fd);
	outsider_await_burst();
	EXPECT_COUNT("lockable while mapped", device_info().lockable, 0);
	munmap(first.tails, first.map->tail_length);
	munmap((void *)first.map, first.map->length);
	EXPECT_TRUE(eventually(device_info().lockable == limit * 1024 / 2));
}

CASE(limit, lower_rlimit_memlock_applies_except_with_cap_ipc_lock)
{
	const rlim_t bytes = kb_a_family() * 1024;

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, bytes }));
	EXPECT_EQ(0,
		  close(try_create(REQUEST(EVENTS(USER_FAULTS), .ring_size = 2 * RING_KB * 1024))));
	log_in();
	EXPECT_PAST(USER_LOCKED_KB, kb_a_family(), EVENTS(USER_FAULTS),
		    .ring_size = 2 * RING_KB * 1024);
	family_with_rings();
}

CASE(limit, events_a_family)
{
	set_parameter("max_family_events", 2);
	FAMILY(EVENTS(USER_FAULTS, USER_FAULTS));
	EXPECT_PAST(FAMILY_EVENTS, 2, EVENTS(USER_FAULTS, USER_FAULTS, USER_FAULTS));
}

CASE(limit, sampled_events_a_family)
{
	set_parameter("max_sampled_events", 1);
	FAMILY(EVENTS(SAMPLED_FAULTS(10), USER_FAULTS), .ring_size = 65536);
	EXPECT_PAST(SAMPLED_EVENTS, 1, EVENTS(SAMPLED_FAULTS(10), SAMPLED_FAULTS(20)),
		    .ring_size = 65536);
}

static void fill_task(struct __test_metadata *_metadata, pid_t task, int limit)
{
	for (int i = 0; i < limit; i++) {
		struct family family = plain_family();

		EXPECT_EQ(1, try_attach(&family, task, KINPERF_SCOPE_THREAD));
	}
	expect_attach_past(_metadata, plain_family(), task, KINPERF_LIMIT_TASK_FAMILIES, limit);
}

/* So a user cannot hide a task from root by filling it first. */
CASE(limit, families_a_task_are_counted_apart_for_the_privileged)
{
	pid_t task = idle_child();
	struct child user;

	set_parameter("max_task_families", 3);
	grant_device_to_group();
	if (user_child_fork(&user, USER)) {
		fill_task(_metadata, task, 3);
		child_pause();
		_exit(0);
	}
	child_step(&user);
	fill_task(_metadata, task, 3);
	child_finish(&user);
}

CASE(limit, counters_in_all_are_shared_and_limited)
{
	struct kinperf_create *first = REQUEST(EVENTS(SOFTWARE(PAGE_FAULTS_MIN)));
	struct kinperf_create *past =
		REQUEST(EVENTS(SOFTWARE(PAGE_FAULTS_MIN), SOFTWARE(PAGE_FAULTS_MAJ)));

	set_parameter("max_counters", 1);
	ASSERT_TRUE(eventually(try_create(first) >= 0));
	EXPECT_GE(try_create(first), 0);
	expect_create_past(_metadata, past, KINPERF_LIMIT_COUNTERS, 1);
	EXPECT_EQ(1, past->refusal.event);
}

CASE(limit, sample_rate)
{
	set_parameter("max_sample_rate", 500);
	FAMILY(EVENTS(CLOCK_HZ(500), SOFTWARE(TASK_CLOCK, .sample_period = 2 * MS)),
	       .ring_size = SMALL_RING);
	EXPECT_PAST(SAMPLE_RATE, 500, EVENTS(CLOCK_HZ(501)), .ring_size = SMALL_RING);
	EXPECT_PAST(SAMPLE_RATE, 500, EVENTS(SOFTWARE(TASK_CLOCK, .sample_period = 2 * MS - 1)),
		    .ring_size = SMALL_RING);
}

CASE(limit, shortest_publish_interval)
{
	set_parameter("min_publish_us", 2000);
	FAMILY(EVENTS(USER_FAULTS), .publish_interval = 2 * MS);
	EXPECT_PAST(PUBLISH_US, 2000, EVENTS(USER_FAULTS), .publish_interval = 2 * MS - 1);
}

CASE(limit, members_in_all)
{
	pid_t tasks[] = { idle_child(), idle_child(), idle_child() };
	struct family family;

	await_idle_module();
	set_parameter("max_members", 2);
	family = plain_family();
	EXPECT_TRUE(eventually(try_attach(&family, tasks[0], KINPERF_SCOPE_THREAD) == 1));
	EXPECT_TRUE(eventually(try_attach(&family, tasks[1], KINPERF_SCOPE_THREAD) == 1));
	expect_attach_past(_metadata, family, tasks[2], KINPERF_LIMIT_MEMBERS, 2);
}

/* Each task is already in a family of its own, so each makes a new combination. */
CASE(limit, overlaps_a_family)
{
	pid_t tasks[] = { idle_child(), idle_child(), idle_child() };
	struct family family;

	set_parameter("max_family_overlaps", 2);
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		family = plain_family();
		family_attach(&family, tasks[i], KINPERF_SCOPE_THREAD);
	}
	family = plain_family();
	EXPECT_EQ(1, try_attach(&family, tasks[0], KINPERF_SCOPE_THREAD));
	EXPECT_EQ(1, try_attach(&family, tasks[1], KINPERF_SCOPE_THREAD));
	expect_attach_past(_metadata, family, tasks[2], KINPERF_LIMIT_FAMILY_OVERLAPS, 2);
}

CASE(limit, overlaps_a_user)
{
	pid_t tasks[] = { idle_child(), idle_child(), idle_child() };
	struct family first, second, third;

	set_parameter("max_family_overlaps", 2);
	log_in();
	first = plain_family();
	second = plain_family();
	third = plain_family();
	EXPECT_EQ(1, try_attach(&first, tasks[0], KINPERF_SCOPE_THREAD));
	EXPECT_EQ(1, try_attach(&second, tasks[1], KINPERF_SCOPE_THREAD));
	expect_attach_past(_metadata, third, tasks[2], KINPERF_LIMIT_FAMILY_OVERLAPS, 2);
	family_close(&first);
	EXPECT_EQ(1, try_attach(&third, tasks[2], KINPERF_SCOPE_THREAD));
}

CASE(limit, overlaps_that_outlast_two_families_closed_together_still_count)
{
	pid_t tasks[] = { idle_child(), idle_child(), idle_child(), idle_child() };
	struct family families[3];

	set_parameter("max_family_overlaps", 3);
	log_in();
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		families[i] = plain_family();
		family_attach(&families[i], tasks[0], KINPERF_SCOPE_THREAD);
	}
	/* All three overlaps become the middle family alone, and the user pays for that once. */
	family_close(&families[0]);
	family_close(&families[2]);
	for (int i = 1; i < 3; i++) {
		const struct family family = plain_family();

		EXPECT_EQ(1, try_attach(&family, tasks[i], KINPERF_SCOPE_THREAD));
	}
	expect_attach_past(_metadata, plain_family(), tasks[3], KINPERF_LIMIT_FAMILY_OVERLAPS, 3);
}

static bool had_memory_controller;

static bool memory_cgroup_create(void)
{
	char controllers[256] = "";

	read_text(controllers, sizeof(controllers), CGROUP_ROOT "/cgroup.subtree_control");
	had_memory_controller = strstr(controllers, "memory");
	return !write_text("+memory", CGROUP_ROOT "/cgroup.subtree_control") && cgroup_create();
}

static void memory_cgroup_remove(void)
{
	cgroup_remove();
	if (!had_memory_controller)
		write_text("-memory", CGROUP_ROOT "/cgroup.subtree_control");
}

static long long charged_kb(void)
{
	return read_number("", CGROUP_ROOT "/kinperf-selftest/memory.current") / 1024;
}

CASE(limit, rings_are_charged_to_the_creators_cgroup)
{
	const long long ring_kb = 4096, total_kb = device_info().nr_cpus * ring_kb;
	/* Each CPU charges in batches of 64 pages. */
	const long long slack_kb = nr_online_cpus() * 64LL * getpagesize() / 1024 + 512;
	struct child creator;
	long long before;

	NEED(memory_cgroup_create(), "needs cgroup2 with the memory controller");
	if (child_fork(&creator)) {
		int fd = try_create(REQUEST(EVENTS(USER_FAULTS), .ring_size = ring_kb * 1024));

		child_pause();
		must(!close(fd));
		child_pause();
		_exit(0);
	}
	cgroup_enter(creator.pid);
	before = charged_kb();
	child_step(&creator);
	EXPECT_NEAR("KiB charged", charged_kb() - before, total_kb, slack_kb);
	child_step(&creator);
	EXPECT_TRUE(eventually(charged_kb() - before < slack_kb));

	child_finish(&creator);
	memory_cgroup_remove();
}

static long long charged_slab(void)
{
	return read_number("slab_unreclaimable ", CGROUP_ROOT "/kinperf-selftest/memory.stat");
}

static bool is_preempt_rt(void)
{
	struct utsname kernel;

	must(!uname(&kernel));
	return strstr(kernel.version, "PREEMPT_RT");
}

CASE(limit, own_counts_of_births_are_charged_to_the_cgroup)
{
	/* PREEMPT_RT takes 512 from a reserve that CREATE paid for, before a worker refills it. */
	const bool has_reserve = is_preempt_rt();
	const int threads = has_reserve ? 530 : 64, families = has_reserve ? 16 : 32;
	struct kinperf_event events[DISTINCT_EVENTS];
	const long long own_counts = threads * families * ARRAY_SIZE(events) * sizeof(__u64);
	long long before, bare_threads;
	struct child member;

	NEED(memory_cgroup_create(), "needs cgroup2 with the memory controller");
	list_distinct_events(events);
	if (child_fork(&member)) {
		must(!move_to_cpu(online_cpu(0)));
		start_idle_threads(threads);
		child_pause();
		for (int i = 0; i < families; i++) {
			struct family family = FAMILY(EVENT_ARRAY(events, ARRAY_SIZE(events)),
						      .flags = KINPERF_CREATE_OWN_COUNTS);

			family_attach(&family, 0, KINPERF_SCOPE_THREAD);
		}
		child_pause();
		start_idle_threads(threads);
		child_pause();
		_exit(0);
	}
	cgroup_enter(member.pid);
	before = charged_slab();
	child_step(&member);
	bare_threads = charged_slab() - before;
	child_step(&member);
	before = charged_slab();
	child_step(&member);

	/* memory.stat lags. */
	EXPECT_TRUE(eventually(charged_slab() - before >= bare_threads + own_counts));
	TH_LOG("%lld bytes for bare threads, %lld for members", bare_threads,
	       charged_slab() - before);
	child_finish(&member);
	memory_cgroup_remove();
}

TEST_HARNESS_MAIN
