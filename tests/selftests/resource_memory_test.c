// SPDX-License-Identifier: GPL-2.0
/* The levels rss and peak-rss, against /proc/PID/statm. */
#include <sched.h>
#include <sys/syscall.h>

#include "helpers/test.h"
#include "helpers/holder.h"
#include "helpers/resource.h"
#include "helpers/sample.h"
#include "helpers/tree.h"

#define LEVEL_EVENTS EVENTS(RESOURCE(RSS), RESOURCE(PEAK_RSS))

enum {
	RSS,
	PEAK
};

SUITE(resource_memory);

static __u64 resident(pid_t pid)
{
	return read_number(" ", "/proc/%d/statm", pid) * getpagesize();
}

static __u64 high_water_mark(pid_t pid)
{
	return read_number("VmHWM:", "/proc/%d/status", pid) * 1024;
}

/*
 * The kernel's error for one address space: each CPU may hold back 32 anonymous pages and 32 of files.
 * Processes here stay on one CPU.
 */
#define BATCH (64ULL * getpagesize())

/* Before Linux 6.2 a thread holds back 64 faults, even from statm, until it unmaps or exits. */
static void settle_own_size(void)
{
	touch_pages(1);
}

/* The same without a page fault: the kernel fills the mapping in one call. */
static char *populate(__u64 size)
{
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	must(pages != MAP_FAILED);
	return pages;
}

/* Pins the caller and its children, beside an outsider whose size keeps changing. */
static void prepare(void)
{
	if (!fork_tied()) {
		for (;;) {
			char *pages = hold(2 * MB);

			sleep_ms(20);
			munmap(pages, 2 * MB);
			sleep_ms(20);
		}
	}
	must(!move_to_cpu(last_cpu()));
}

static __u64 take_peak(const struct family *family)
{
	struct kinperf_peak peak = { .size = sizeof(peak) };

	must(!try_ioctl(family->fd, KINPERF_IOC_TAKE_PEAK, &peak));
	return peak.rss;
}

static void run_three_at_once_and_five_in_turn(__u64 size)
{
	struct child children[3];

	for (int i = 0; i < 3; i++) {
		children[i] = holder_start(size);
		child_step(&children[i]);
	}
	for (int i = 0; i < 3; i++)
		child_kill(&children[i]);
	for (int i = 0; i < 5; i++) {
		const pid_t pid = fork_tied();

		if (!pid)
			_exit(!populate(size));
		reap(pid);
	}
}

static __u64 peak_of_three_and_five(struct __test_metadata *_metadata, __u64 size)
{
	const struct family family = FAMILY(LEVEL_EVENTS);
	struct child root;

	if (child_fork(&root)) {
		run_three_at_once_and_five_in_turn(size);
		_exit(0);
	}
	family_attach(&family, root.pid, KINPERF_SCOPE_TREE);
	child_finish(&root);
	EXPECT_COUNT("rss at the end", family_count(&family, RSS), 0);
	return family_count(&family, PEAK);
}

CASE(resource_memory, peak_is_what_members_held_at_once)
{
	__u64 idle;

	prepare();
	idle = peak_of_three_and_five(_metadata, getpagesize());
	EXPECT_NEAR("the peak's rise", peak_of_three_and_five(_metadata, 20 * MB) - idle, 60 * MB,
		    3 * MB);
}

CASE(resource_memory, levels_follow_statm_in_read_the_status_and_members)
{
	const struct family family = FAMILY(LEVEL_EVENTS, WITH_OWN_COUNTS);
	struct child children[2];
	struct member member;
	__u64 sizes[2];

	prepare();
	for (int i = 0; i < 2; i++)
		children[i] = holder_start((4 + 2 * i) * MB);
	/* One is adopted with its memory, and the other takes it as a member. */
	child_step(&children[0]);
	for (int i = 0; i < 2; i++)
		family_attach(&family, children[i].pid, KINPERF_SCOPE_TREE);
	EXPECT_NEAR("rss on adoption", family_count(&family, RSS),
		    resident(children[0].pid) + resident(children[1].pid), 2 * BATCH);
	child_step(&children[1]);
	for (int i = 0; i < 2; i++)
		sizes[i] = resident(children[i].pid);
	EXPECT_NEAR("rss", family_count(&family, RSS), sizes[0] + sizes[1], 2 * BATCH);

	child_step(&children[1]);
	EXPECT_NEAR("rss after a release", family_count(&family, RSS),
		    sizes[0] + resident(children[1].pid), 2 * BATCH);
	EXPECT_NEAR("the peak", family_count(&family, PEAK), sizes[0] + sizes[1], 2 * BATCH);
	EXPECT_COUNT("rss in the status", load(family.status->rss), family_count(&family, RSS));
	EXPECT_COUNT("the peak there", load(family.status->peak_rss), family_count(&family, PEAK));
	EXPECT_EQ(0, family_mapped(&family).event[RSS].value);
	EXPECT_EQ(0, family_mapped(&family).event[PEAK].value);
	for (int i = 0; i < 2; i++) {
		member = family_member(&family, children[i].pid);
		EXPECT_NEAR("own rss", member.counts[RSS], resident(children[i].pid), BATCH);
		EXPECT_NEAR("own peak", member.counts[PEAK], sizes[i], BATCH);
	}
}

static int pause_and_end(void *unused)
{
	child_pause();
	return 0;
}

static void *pause_in_thread(void *unused)
{
	child_pause();
	return NULL;
}

CASE(resource_memory, threads_and_a_vforks_child_count_once)
{
	static char stack[64 * 1024] __attribute__((aligned(16)));
	const struct family family = FAMILY(LEVEL_EVENTS, WITH_OWN_COUNTS);
	struct member *members;
	struct child child;

	prepare();
	if (child_fork(&child)) {
		hold(8 * MB);
		start_idle_threads(2);
		child_pause();
		start_idle_threads(2);
		reap(clone(pause_and_end, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD,
			   NULL));
		child_pause();
		_exit(0);
	}
	child_step(&child);
	ASSERT_EQ(3, family_attach(&family, child.pid, KINPERF_SCOPE_TREE));
	EXPECT_NEAR("with adopted threads", family_count(&family, RSS), resident(child.pid), BATCH);

	child_step(&child);
	ASSERT_EQ(6, family_members(&family, 8, &members));
	EXPECT_NEAR("with a vfork's child", family_count(&family, RSS), resident(child.pid), BATCH);
	for (int i = 0; i < 6; i++) {
		const bool borrows = members[i].task.pid != child.pid;

		EXPECT_NEAR(borrows ? "the child's own" : "a thread's own", members[i].counts[RSS],
			    borrows ? 0 : resident(child.pid), borrows ? 0 : BATCH);
	}
	child_step(&child);
	EXPECT_NEAR("after that child", family_count(&family, RSS), resident(child.pid), BATCH);
	EXPECT_NEAR("the peak", family_count(&family, PEAK), resident(child.pid), BATCH);
	child_finish(&child);
	EXPECT_COUNT("at the end", family_count(&family, RSS), 0);
}

static int wait_for_signal(void *unused)
{
	return pause();
}

CASE(resource_memory, borrowed_address_space_outlives_its_creator)
{
	static char stack[64 * 1024] __attribute__((aligned(16)));
	const struct family family = FAMILY(LEVEL_EVENTS, WITH_OWN_COUNTS);
	struct member *members;
	struct child child;
	pid_t heir;

	prepare();
	if (child_fork(&child)) {
		hold(8 * MB);
		child_pause();
		must(clone(wait_for_signal, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL) > 0);
		_exit(0);
	}
	child_step(&child);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_release(&child);
	reap(child.pid);
	ASSERT_EQ(1, family_members(&family, 8, &members));
	heir = members[0].task.pid;
	EXPECT_NEAR("the family's", family_count(&family, RSS), resident(heir), BATCH);
	EXPECT_NEAR("the heir's own", members[0].counts[RSS], resident(heir), BATCH);
	kill(heir, SIGKILL);
}

static int pause_and_exec(void *unused)
{
	child_pause();
	execl("/proc/self/exe", "small", "--stop", NULL);
	_exit(1);
}

CASE(resource_memory, vforks_child_brings_no_memory_of_an_outsider)
{
	static char stack[64 * 1024] __attribute__((aligned(16)));
	const struct family family = FAMILY(LEVEL_EVENTS);
	struct child parent;
	pid_t child;

	prepare();
	if (child_fork(&parent)) {
		hold(8 * MB);
		child = clone(pause_and_exec, stack + sizeof(stack),
			      CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
		must(waitpid(child, NULL, WUNTRACED) == child);
		child_pause();
	}
	child_step(&parent);
	child = read_number("", "/proc/%d/task/%d/children", parent.pid, parent.pid);
	family_attach(&family, child, KINPERF_SCOPE_TREE);
	EXPECT_COUNT("rss before its exec", family_count(&family, RSS), 0);
	child_step(&parent);
	EXPECT_NEAR("rss after it", family_count(&family, RSS), resident(child), BATCH);
	EXPECT_NEAR("the peak", family_count(&family, PEAK), high_water_mark(child), BATCH);
	kill(child, SIGKILL);
}

CASE(resource_memory, address_space_outlives_its_leader)
{
	const struct family family = FAMILY(LEVEL_EVENTS);
	struct child child;
	__u64 size;
	char byte;

	prepare();
	if (child_fork(&child)) {
		hold(8 * MB);
		child_pause();
		thread_start(pause_in_thread, NULL);
		syscall(SYS_exit, 0);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_step(&child);
	size = resident(child.pid);
	child_release(&child);
	ASSERT_EQ(1, read(child.news, &byte, 1));
	ASSERT_TRUE(eventually(load(family.status->members) == 1 && !resident(child.pid)));
	/* Starting a thread brings in some more of the C library. */
	EXPECT_BETWEEN("rss", family_count(&family, RSS), size - BATCH, size + MB);
	child_kill(&child);
	EXPECT_COUNT("at the end", family_count(&family, RSS), 0);
}

CASE(resource_memory, forked_child_starts_with_its_copy)
{
	const struct family family = FAMILY(LEVEL_EVENTS);
	struct child parent;
	pid_t child;

	prepare();
	if (child_fork(&parent)) {
		hold(8 * MB);
		holder_start(MB);
		child_pause();
	}
	family_attach(&family, parent.pid, KINPERF_SCOPE_TREE);
	child_step(&parent);
	child = read_number("", "/proc/%d/task/%d/children", parent.pid, parent.pid);
	EXPECT_LT(7 * MB, resident(child));
	EXPECT_NEAR("rss", family_count(&family, RSS), resident(parent.pid) + resident(child),
		    2 * BATCH);
}

static void touch_a_little(void)
{
	touch_pages(50);
	nap(1);
}

CASE(resource_memory, rss_falls_to_zero_after_a_tree)
{
	const struct child root = tree_start(touch_a_little);
	const struct family family = FAMILY(LEVEL_EVENTS, WITH_OWN_COUNTS);
	struct rings rings = rings_of(&family);
	__u64 largest = 0, sum = 0;

	family_attach(&family, root.pid, KINPERF_SCOPE_TREE);
	tree_run(&root);
	rings_drain(&rings);
	for_each_record_of(KINPERF_RECORD_MEMBER_EXIT, record, &rings) {
		const __u64 peak = member_in(record)->counts[PEAK];

		largest = peak > largest ? peak : largest;
		sum += peak;
	}
	EXPECT_LT(0, largest);
	EXPECT_BETWEEN("the peak", family_count(&family, PEAK), largest, sum - 1);
	EXPECT_COUNT("rss", family_count(&family, RSS), 0);
	EXPECT_COUNT("rss in the status", load(family.status->rss), 0);
}

/* Nothing folds or switches while the memory is there, unless the machine happens to. */
CASE(resource_memory, short_lived_peak_is_not_missed)
{
	char *(*const ways[])(__u64) = { hold, populate };

	prepare();
	for (int way = 0; way < 4; way++) {
		const struct family family =
			FAMILY(LEVEL_EVENTS, WITH_OWN_COUNTS, .publish_interval = 60 * SECOND);
		const bool unmaps = way / 2;
		struct rings rings = rings_of(&family);
		struct child child;
		__u64 idle;

		if (child_fork(&child)) {
			for (__u64 size = getpagesize();; size = 4 * MB) {
				char *pages = ways[way % 2](size);

				if (size == 4 * MB && !unmaps)
					_exit(0);
				munmap(pages, size);
				if (size == 4 * MB)
					_exit(0);
				must(!sched_setscheduler(0, SCHED_FIFO,
							 &(struct sched_param){ 1 }));
				child_pause();
			}
		}
		child_step(&child);
		idle = resident(child.pid);
		family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
		child_finish(&child);
		rings_drain(&rings);
		EXPECT_NEAR("the peak", family_count(&family, PEAK), idle + 4 * MB, 2 * BATCH);
		EXPECT_NEAR("its own",
			    recorded_member(&rings, KINPERF_RECORD_MEMBER_EXIT, child.pid)
				    ->counts[PEAK],
			    idle + 4 * MB, 2 * BATCH);
	}
}

CASE(resource_memory, outsider_takes_memory_from_a_sleeping_member)
{
	const struct family family = FAMILY(LEVEL_EVENTS, WITH_OWN_COUNTS);
	const int file = memfd_create("mapped", 0);
	struct child child;
	__u64 full;

	prepare();
	ASSERT_EQ(0, ftruncate(file, 8 * MB));
	if (child_fork(&child)) {
		char *pages = mmap(NULL, 8 * MB, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

		touch_reserved(pages, 0, 8 * MB / getpagesize());
		child_pause();
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_step(&child);
	full = resident(child.pid);
	EXPECT_NEAR("before", family_count(&family, RSS), full, BATCH);

	ASSERT_EQ(0, ftruncate(file, 0));
	EXPECT_GT(full - 7 * MB, resident(child.pid));
	EXPECT_NEAR("after", family_count(&family, RSS), resident(child.pid), BATCH);
	EXPECT_NEAR("its own", family_member(&family, child.pid).counts[RSS], resident(child.pid),
		    BATCH);
	EXPECT_NEAR("the peak", family_count(&family, PEAK), full, BATCH);
}

CASE(resource_memory, take_peak_gives_each_intervals_own)
{
	const struct family family = FAMILY(LEVEL_EVENTS);
	struct child child;
	__u64 high;

	prepare();
	child = holder_start(6 * MB);
	EXPECT_COUNT("with no member", take_peak(&family), 0);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_step(&child);
	high = resident(child.pid);
	EXPECT_NEAR("of a rise", take_peak(&family), high, BATCH);
	EXPECT_NEAR("of a high level", take_peak(&family), high, BATCH);
	child_step(&child);
	EXPECT_NEAR("of a fall", take_peak(&family), high, BATCH);
	EXPECT_NEAR("of a low level", take_peak(&family), resident(child.pid), BATCH);
	EXPECT_NEAR("the event", family_count(&family, PEAK), high, BATCH);
	child_step(&child);
	high = resident(child.pid);
	child_step(&child);
	EXPECT_NEAR("of a rise and a fall", take_peak(&family), high, BATCH);
}

CASE(resource_memory, peak_leaves_out_what_came_and_went_while_disabled)
{
	const struct family family = FAMILY(LEVEL_EVENTS);
	struct child child;

	prepare();
	child = holder_start(6 * MB);
	/* The kernel's own high-water mark has this first round, which is before the family. */
	child_step(&child);
	child_step(&child);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	family_disable(&family);
	child_step(&child);
	child_step(&child);
	family_enable(&family);
	EXPECT_NEAR("the peak", family_count(&family, PEAK), resident(child.pid), BATCH);

	family_disable(&family);
	child_step(&child);
	family_enable(&family);
	EXPECT_NEAR("with what was kept", family_count(&family, PEAK), resident(child.pid), BATCH);
}

/* It holds 16 MB, and at its next step becomes a small program that stops itself. */
static struct child start_launcher(void)
{
	struct child child;

	if (child_fork(&child)) {
		populate(16 * MB);
		settle_own_size();
		child_pause();
		execl("/proc/self/exe", "small", "--stop", NULL);
		_exit(1);
	}
	child_step(&child);
	return child;
}

static void launch(const struct child *launcher)
{
	child_release(launcher);
	must(waitpid(launcher->pid, NULL, WUNTRACED) == launcher->pid);
	await_asleep(launcher->pid);
}

CASE(resource_memory, enable_on_exec_leaves_the_launchers_size_out)
{
	const struct family family = FAMILY(LEVEL_EVENTS, .flags = KINPERF_CREATE_ENABLE_ON_EXEC);
	struct child child;

	prepare();
	child = start_launcher();
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	launch(&child);
	EXPECT_NEAR("rss", family_count(&family, RSS), resident(child.pid), BATCH);
	EXPECT_NEAR("the peak", family_count(&family, PEAK), high_water_mark(child.pid), BATCH);
	EXPECT_NEAR("the first interval's", take_peak(&family), high_water_mark(child.pid), BATCH);
}

CASE(resource_memory, exec_records_the_old_peak_and_starts_a_new_one)
{
	const struct family family =
		FAMILY(LEVEL_EVENTS, .flags = KINPERF_CREATE_OWN_COUNTS,
		       .records = KINPERF_RECORDS_MEMBER | KINPERF_RECORDS_EXEC_COUNTS,
		       .ring_size = SMALL_RING);
	struct rings rings = rings_of(&family);
	struct child child;
	__u64 old, new;

	prepare();
	child = start_launcher();
	old = resident(child.pid);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	launch(&child);
	new = high_water_mark(child.pid);
	EXPECT_NEAR("rss", family_count(&family, RSS), resident(child.pid), BATCH);
	EXPECT_NEAR("the family's peak", family_count(&family, PEAK), old, 2 * BATCH);
	EXPECT_NEAR("its own peak", family_member(&family, child.pid).counts[PEAK], new, BATCH);
	child_kill(&child);

	rings_drain(&rings);
	EXPECT_NEAR("in the exec record",
		    recorded_member(&rings, KINPERF_RECORD_MEMBER_EXEC, child.pid)->counts[PEAK],
		    old, 2 * BATCH);
	EXPECT_NEAR("in the exit record",
		    recorded_member(&rings, KINPERF_RECORD_MEMBER_EXIT, child.pid)->counts[PEAK],
		    new, BATCH);
}

CASE(resource_memory, each_of_a_tasks_families_has_its_own_levels)
{
	struct family first = FAMILY(LEVEL_EVENTS, WITH_OWN_COUNTS);
	const struct family second = FAMILY(LEVEL_EVENTS);
	struct child child;
	__u64 high;

	prepare();
	child = holder_start(6 * MB);
	family_attach(&first, child.pid, KINPERF_SCOPE_TREE);
	child_step(&child);
	high = resident(child.pid);
	child_step(&child);
	family_attach(&second, child.pid, KINPERF_SCOPE_TREE);
	EXPECT_NEAR("the first's peak", family_count(&first, PEAK), high, BATCH);
	EXPECT_NEAR("the first's rss", family_count(&first, RSS), resident(child.pid), BATCH);
	EXPECT_NEAR("the second's peak", family_count(&second, PEAK), resident(child.pid), BATCH);

	family_close(&first);
	await_teardowns();
	child_step(&child);
	EXPECT_NEAR("the second alone", family_count(&second, RSS), resident(child.pid), BATCH);
	child_kill(&child);
	EXPECT_COUNT("at the end", family_count(&second, RSS), 0);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "--stop")) {
		settle_own_size();
		return raise(SIGSTOP);
	}
	return test_harness_run(argc, argv);
}
