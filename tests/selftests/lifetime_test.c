// SPDX-License-Identifier: GPL-2.0
/* The end of a family, of its members' memory, and of the module. */
#include <sched.h>
#include <sys/syscall.h>

#include "helpers/kcore.h"
#include "helpers/test.h"

#define LINGERER_PAGES 100
#define LINGERER_FILE_SIZE (24 << 20)

SUITE(hup);
SUITE(linger);
SUITE(module);

CASE(hup, comes_with_the_last_exit_and_is_for_good)
{
	struct child first = toucher_start(10), last = toucher_start(10);
	struct family family = FAMILY(EVENTS(USER_FAULTS));

	family_ask_for_sigio(&family);
	family_attach(&family, first.pid, KINPERF_SCOPE_THREAD);
	family_attach(&family, last.pid, KINPERF_SCOPE_THREAD);
	child_kill(&first);
	child_step(&last);
	EXPECT_EQ(0, family_poll(&family));
	EXPECT_FALSE(family.status->flags & KINPERF_STATUS_ENDED);

	child_kill(&last);
	EXPECT_EQ(POLLHUP, family_poll(&family));
	EXPECT_TRUE(sigio_comes());
	EXPECT_TRUE(family.status->flags & KINPERF_STATUS_ENDED);
	EXPECT_EQ(0, family.status->members);
	EXPECT_EQ(2, family.status->peak_members);
	EXPECT_EQ(-ESRCH, try_attach(&family, 0, KINPERF_SCOPE_THREAD));
	EXPECT_EQ(POLLHUP, family_poll(&family));
	EXPECT_COUNT("faults", family_count(&family, 0), 10);
}

CASE(hup, wakes_a_task_that_sleeps_in_poll)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_DISABLED);
	struct child child;

	if (child_fork(&child)) {
		await_asleep(getppid());
		_exit(0);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_release(&child);
	EXPECT_TRUE(family_await(&family, POLLHUP));
}

CASE(hup, members_run_on_when_their_family_is_closed)
{
	struct child child = toucher_start(25);
	struct family closed = FAMILY(EVENTS(USER_FAULTS)), kept = FAMILY(EVENTS(USER_FAULTS));

	family_attach(&closed, child.pid, KINPERF_SCOPE_THREAD);
	family_attach(&kept, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	family_close(&closed);
	child_step(&child);
	outsider_await_burst();
	child_step(&child);
	EXPECT_COUNT("faults", family_count(&kept, 0), 75);
}

/* Two members, of which one has a long way to go after its exit, on a CPU of its own. */
struct lingering {
	struct family family;
	struct child lingerer, last;
	int native_faults[2];
	__u64 released, left;
};

/* It is real-time, so that no switch publishes its counts while the kernel frees its file. */
static void prepare_and_linger(void)
{
	must(!move_to_cpu(online_cpu(1)));
	must(!fallocate(memfd_create("ballast", 0), 0, 0, LINGERER_FILE_SIZE));
	must(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 99 }));
	child_pause();
	touch_pages(LINGERER_PAGES);
	_exit(0);
}

/* Returns as soon as the lingerer is a member no more. */
static struct lingering start_lingering(void)
{
	struct lingering run;

	must(!move_to_cpu(online_cpu(0)));
	if (child_fork(&run.lingerer))
		prepare_and_linger();
	if (child_fork(&run.last))
		_exit(0);
	child_step(&run.lingerer);
	run.native_faults[0] = native_open(USER_FAULTS, run.lingerer.pid);
	run.native_faults[1] = native_open(USER_FAULTS, run.last.pid);
	run.family = FAMILY(EVENTS(USER_FAULTS, SOFTWARE(TASK_CLOCK)),
			    .publish_interval = KINPERF_MAX_PUBLISH_INTERVAL);
	family_attach(&run.family, run.lingerer.pid, KINPERF_SCOPE_THREAD);
	family_attach(&run.family, run.last.pid, KINPERF_SCOPE_THREAD);

	run.released = now();
	child_release(&run.lingerer);
	while (load(run.family.status->members) > 1) {
		must(now() < run.released + PATIENCE);
		relax();
	}
	run.left = now();
	return run;
}

/* Returns native perf's count of both members' faults. Looking too late fails no test. */
static __u64 finish_lingering(const struct lingering *run)
{
	bool was_late = waitpid(run->lingerer.pid, NULL, WNOHANG);

	printf("# looked %s the lingerer's end\n", was_late ? "after" : "before");
	if (!was_late)
		reap(run->lingerer.pid);
	return native_read(run->native_faults[0]).value + native_read(run->native_faults[1]).value;
}

CASE(linger, mapped_totals_are_final_at_hup)
{
	struct totals mapped, read;
	struct lingering run;

	NEED(nr_online_cpus() > 1, "needs two CPUs");
	run = start_lingering();
	child_release(&run.last);
	ASSERT_TRUE(family_await(&run.family, POLLHUP));
	mapped = family_mapped(&run.family);

	EXPECT_COUNT("mapped faults", mapped.event[0].value, finish_lingering(&run));
	EXPECT_GE(mapped.event[0].value, LINGERER_PAGES);
	read = family_read(&run.family);
	EXPECT_EQ(0, memcmp(&mapped, &read, sizeof(read)));
}

CASE(linger, read_has_all_of_a_member_once_it_has_left)
{
	struct lingering run;
	struct totals early;

	NEED(nr_online_cpus() > 1, "needs two CPUs");
	run = start_lingering();
	early = family_read(&run.family);

	EXPECT_COUNT("faults", early.event[0].value, finish_lingering(&run));
	EXPECT_GE(early.event[0].value, LINGERER_PAGES);
	EXPECT_COUNT("task-clock afterwards", family_count(&run.family, 1), early.event[1].value);
}

CASE(linger, time_after_the_exit_is_not_counted)
{
	struct lingering run;
	__u64 slack;

	NEED(nr_online_cpus() > 1, "needs two CPUs");
	run = start_lingering();
	finish_lingering(&run);
	/* The two clocks differ a little, and the lingering would add twice this. */
	slack = (now() - run.left) / 2;
	EXPECT_BETWEEN("task-clock", family_count(&run.family, 1), 1,
		       run.left - run.released + slack);
}

static bool module_is_unused(void)
{
	return eventually(read_number("", "/sys/module/kinperf/refcnt") == 0);
}

CASE(module, cannot_be_removed_while_a_family_is_open_or_mapped)
{
	int fd, page = getpagesize();
	void *mapping;

	ASSERT_TRUE(module_is_unused());
	fd = try_create(REQUEST(EVENTS(USER_FAULTS)));
	ASSERT_EQ(-EWOULDBLOCK, unload_module("kinperf"));
	mapping = mmap(NULL, page, PROT_READ, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, mapping);
	close(fd);
	outsider_await_burst();
	ASSERT_EQ(-EWOULDBLOCK, unload_module("kinperf"));
	munmap(mapping, page);
	EXPECT_TRUE(module_is_unused());
}

CASE(module, can_be_removed_straight_after_a_close_and_loaded_again)
{
	int image = open(getenv("KINPERF_KO") ?: "", O_RDONLY);
	struct child child = toucher_start(20);

	NEED(image >= 0, "needs the module's file in KINPERF_KO");
	for (int round = 0; round < scaled(1, 20); round++) {
		struct family family = FAMILY(EVENTS(USER_FAULTS, SOFTWARE(PAGE_FAULTS_MIN)));

		family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
		child_step(&child);
		EXPECT_EQ(20, family_count(&family, 0));
		family_close(&family);
		ASSERT_TRUE(eventually(!unload_module("kinperf")));
		child_step(&child);
		EXPECT_NE(0, access(KINPERF_DEVICE, F_OK));
		ASSERT_EQ(0, syscall(SYS_finit_module, image, "", 0));
	}
}

static const char *const hooks[] = {
	"__tracepoint_sched_wakeup",
	"__tracepoint_rss_stat",
	"__tracepoint_sched_switch",
	"__tracepoint_task_newtask",
	"__tracepoint_sched_process_exit",
	"__tracepoint_sched_process_exec",
	"__tracepoint_task_rename",
	"__tracepoint_sched_migrate_task",
	"__tracepoint_sys_enter",
#ifdef __x86_64__
	"__tracepoint_page_fault_user",
	"__tracepoint_page_fault_kernel",
#endif
	"perf_swevent_enabled",
};

/* A static key begins with its count of users. A tracepoint's key follows a pointer. */
static int hooks_in_use(const __u64 *addresses)
{
	const int last = ARRAY_SIZE(hooks) - 1, key_size = 16;
	int used = 0;

	for (int i = 0; i < last; i++)
		used += !!kernel_int_at(addresses[i] + sizeof(void *));
	for (int event = 0; event < PERF_COUNT_SW_DUMMY; event++)
		used += !!kernel_int_at(addresses[last] + event * key_size);
	return used;
}

CASE(module, has_no_probe_and_no_counter_while_no_family_is_open)
{
	__u64 addresses[ARRAY_SIZE(hooks)];
	struct family family;

	NEED(kernel_addresses(hooks, addresses, ARRAY_SIZE(hooks)),
	     "needs /proc/kcore, and data in /proc/kallsyms");
	device_open();
	ASSERT_TRUE(eventually(!hooks_in_use(addresses)));

	family = FAMILY(EVENTS(SOFTWARE(PAGE_FAULTS), SOFTWARE(PAGE_FAULTS_MIN),
			       SOFTWARE(CPU_MIGRATIONS), getppid_calls()));
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	EXPECT_BETWEEN("hooks in use with a family", hooks_in_use(addresses), 5, 20);
	family_close(&family);
	EXPECT_TRUE(eventually(!hooks_in_use(addresses)));

	EXPECT_EQ(-ENOENT,
		  try_create(REQUEST(EVENTS(SOFTWARE(PAGE_FAULTS_MIN), EVENT(100000, 0)))));
	EXPECT_TRUE(eventually(!hooks_in_use(addresses)));
}

/* The first two of the hooks are those of waits and of levels. */
static bool probes_are(const __u64 *addresses, bool for_waits, bool for_levels)
{
	return !!kernel_int_at(addresses[0] + sizeof(void *)) == for_waits &&
	       !!kernel_int_at(addresses[1] + sizeof(void *)) == for_levels;
}

CASE(module, follows_waits_and_memory_only_for_a_family_that_asks)
{
	struct family plain, waits, levels;
	__u64 addresses[ARRAY_SIZE(hooks)];

	NEED(kernel_addresses(hooks, addresses, ARRAY_SIZE(hooks)),
	     "needs /proc/kcore, and data in /proc/kallsyms");
	ASSERT_TRUE(eventually(probes_are(addresses, false, false)));
	plain = FAMILY(EVENTS(USER_FAULTS, RESOURCE(USER_CLOCK)));
	family_attach(&plain, 0, KINPERF_SCOPE_THREAD);
	EXPECT_TRUE(probes_are(addresses, false, false));
	waits = FAMILY(EVENTS(RESOURCE(SLEEP_TIME)));
	family_attach(&waits, 0, KINPERF_SCOPE_THREAD);
	EXPECT_TRUE(probes_are(addresses, true, false));
	levels = FAMILY(EVENTS(RESOURCE(RSS)));
	family_attach(&levels, 0, KINPERF_SCOPE_THREAD);
	family_close(&waits);
	EXPECT_TRUE(eventually(probes_are(addresses, false, true)));

	/* All the probes now go together, while the outsider wakes and faults. */
	waits = FAMILY(EVENTS(RESOURCE(SLEEP_TIME)));
	family_close(&plain);
	family_close(&waits);
	family_close(&levels);
	EXPECT_TRUE(eventually(!hooks_in_use(addresses)));
}

static long long kernel_kb(void)
{
	return read_number("SUnreclaim:", "/proc/meminfo") +
	       read_number("VmallocUsed:", "/proc/meminfo");
}

CASE(module, holds_thirty_thousand_members_and_returns_their_memory)
{
	const int tasks = 30000, events = DISTINCT_EVENTS;
	struct kinperf_event list[events];
	long long before, during;
	struct member *members;
	struct family family;
	struct child child;

	NEED(scaled(false, true), "needs KINPERF_SCALE=full");
	NEED(read_number("MemAvailable:", "/proc/meminfo") > 2500000, "needs 2.5 GB of memory");
	NEED(read_number("", "/proc/sys/kernel/threads-max") > tasks + 500, "needs 30,000 threads");
	if (child_fork(&child)) {
		start_idle_threads(tasks / 2 - 1);
		child_pause();
		start_idle_threads(tasks / 2);
		child_pause();
	}
	/* Own counts of many events make the members' memory stand out from the rest. */
	list_distinct_events(list);
	child_step(&child);
	family = FAMILY(EVENT_ARRAY(list, events), .flags = KINPERF_CREATE_OWN_COUNTS);
	EXPECT_COUNT("adopted", try_attach(&family, child.pid, KINPERF_SCOPE_TREE), tasks / 2);
	child_step(&child);
	EXPECT_COUNT("members", family.status->members, tasks);
	EXPECT_COUNT("listed", family_members(&family, 1000, &members), tasks);
	EXPECT_EQ(0, family.status->failures);
	family_close(&family);

	/* The tasks' own memory dwarfs the members', so it is measured while they stay alive. */
	ASSERT_TRUE(no_family_is_left());
	before = kernel_kb();
	family = FAMILY(EVENT_ARRAY(list, events), .flags = KINPERF_CREATE_OWN_COUNTS);
	EXPECT_COUNT("adopted", try_attach(&family, child.pid, KINPERF_SCOPE_TREE), tasks);
	during = kernel_kb();
	family_close(&family);
	EXPECT_GT(during - before, tasks * events * (int)sizeof(__u64) / 1024 / 2);
	EXPECT_TRUE(eventually(kernel_kb() - before < (during - before) / 4));
	TH_LOG("kernel KiB: %lld before, %lld with members, %lld after", before, during,
	       kernel_kb());
	child_kill(&child);
}

TEST_HARNESS_MAIN
