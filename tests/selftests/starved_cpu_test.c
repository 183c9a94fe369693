// SPDX-License-Identifier: GPL-2.0
/*
 * A real-time task spins on one CPU. On PREEMPT_RT it outranks the threads that run that CPU's
 * deferred work, so whatever the module leaves for later there must get done elsewhere.
 */
#include <sched.h>
#include <sys/syscall.h>

#include "helpers/test.h"
#include "helpers/holdup.h"
#include "helpers/sample.h"

/* The kernel's threads for deferred work have priority 1. */
#define SPINNER_PRIORITY 10
#define WORKER_PRIORITY 20

/* The module keeps so many members in reserve, and asks for more when a quarter is gone. */
#define RESERVE 2048
#define BIRTHS_ON_STARVED_CPU (RESERVE / 4 + 64)
#define BIRTHS_ELSEWHERE (RESERVE - BIRTHS_ON_STARVED_CPU + 128)
#define THREAD_STACK 1024

#define NEED_TWO_CPUS() NEED(nr_online_cpus() > 1, "needs two CPUs")

HOLDUP_SUITE(starved_cpu);

static void take_second_cpu(int priority)
{
	must(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }));
	must(!move_to_cpu(online_cpu(1)));
}

static void spin_for_ever(void)
{
	for (;;)
		relax();
}

/* It spins from the time that this returns. */
static struct child spinner_start(void)
{
	bool *is_spinning = shared_memory(sizeof(*is_spinning));
	struct child spinner;

	if (child_fork(&spinner)) {
		take_second_cpu(SPINNER_PRIORITY);
		store(*is_spinning, true);
		spin_for_ever();
	}
	child_release(&spinner);
	must(eventually(load(*is_spinning)));
	return spinner;
}

/* Once released, it writes one record and spins. */
static struct child recording_spinner_fork(void)
{
	struct child member;

	if (child_fork(&member)) {
		take_second_cpu(SPINNER_PRIORITY);
		rename_times(1);
		spin_for_ever();
	}
	return member;
}

static struct family family_of(const struct child *member)
{
	const struct family family = FAMILY(EVENTS(USER_FAULTS), .records = KINPERF_RECORDS_COMM,
					    .ring_size = SMALL_RING, .watermark = 1);

	family_attach(&family, member->pid, KINPERF_SCOPE_TREE);
	return family;
}

static long sleep_in_poll(void *family)
{
	struct pollfd entry = { .fd = ((struct family *)family)->fd, .events = POLLIN };

	must(ppoll(&entry, 1, NULL, NULL) == 1);
	return entry.revents;
}

static long sleep_until_sigio(void *family)
{
	family_ask_for_sigio(family);
	return sigio_comes();
}

/* The readers sleep before @member is released, and must wake while @spinner still spins. */
static void expect_readers_to_wake(struct __test_metadata *_metadata, const struct child *member,
				   struct child *spinner, struct family *family, int condition)
{
	const struct pending poller = pending_start(ROOT_USER, sleep_in_poll, family);
	const struct pending owner = pending_start(ROOT_USER, sleep_until_sigio, family);

	ASSERT_TRUE(pending_sleeps_in(&poller, SYS_ppoll));
	ASSERT_TRUE(pending_sleeps_in(&owner, SYS_rt_sigtimedwait));
	child_release(member);
	EXPECT_TRUE(pending_returns(&poller));
	EXPECT_TRUE(pending_returns(&owner));
	child_kill(spinner);
	EXPECT_TRUE(pending_finish(&poller) & condition);
	EXPECT_TRUE(pending_finish(&owner));
}

CASE(starved_cpu, a_record_wakes_readers)
{
	struct family family;
	struct child member;

	NEED_TWO_CPUS();
	member = recording_spinner_fork();
	family = family_of(&member);
	expect_readers_to_wake(_metadata, &member, &member, &family, POLLIN);
}

CASE(starved_cpu, the_last_exit_wakes_readers)
{
	struct child member, spinner;
	struct family family;

	NEED_TWO_CPUS();
	if (child_fork(&member)) {
		take_second_cpu(WORKER_PRIORITY);
		_exit(0);
	}
	family = family_of(&member);
	spinner = spinner_start();
	expect_readers_to_wake(_metadata, &member, &spinner, &family, POLLHUP);
}

static long count_own_faults(void *unused)
{
	const struct family family = FAMILY(EVENTS(USER_FAULTS));
	__u64 before;

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	must(device_info().nr_families);
	touch_pages(1);
	/* The first read faults its own code in. */
	family_count(&family, 0);
	before = family_count(&family, 0);
	touch_pages(100);
	return family_count(&family, 0) - before;
}

CASE(starved_cpu, calls_return_after_the_spinners_family_has_closed)
{
	struct family family;
	struct child member;
	struct pending calls;

	NEED_TWO_CPUS();
	/* Registering probes may take a grace period, so a family that stays open keeps them. */
	FAMILY(EVENTS(USER_FAULTS));
	member = recording_spinner_fork();
	family = family_of(&member);
	child_release(&member);
	ASSERT_TRUE(eventually(family_poll(&family) & POLLIN));
	family_close(&family);

	calls = pending_start(ROOT_USER, count_own_faults, NULL);
	EXPECT_TRUE(pending_returns(&calls));
	child_kill(&member);
	EXPECT_COUNT("faults", pending_finish(&calls), 100);
}

static int sleep_for_ever(void *unused)
{
	for (;;)
		syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
	return 0;
}

/* Far cheaper than the C library's threads. */
static void start_bare_threads(int count)
{
	const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
	char *stacks = malloc(count * THREAD_STACK);

	must(stacks);
	for (int i = 1; i <= count; i++)
		must(clone(sleep_for_ever, stacks + i * THREAD_STACK, flags, NULL) > 0);
}

CASE(starved_cpu, the_reserve_of_members_is_refilled)
{
	struct child starved, other, spinner;
	struct family family;

	NEED(read_number("", "/sys/kernel/realtime") == 1, "needs PREEMPT_RT");
	NEED_TWO_CPUS();
	if (child_fork(&starved)) {
		take_second_cpu(WORKER_PRIORITY);
		start_bare_threads(BIRTHS_ON_STARVED_CPU);
		child_pause();
		_exit(0);
	}
	if (child_fork(&other)) {
		start_bare_threads(BIRTHS_ELSEWHERE);
		child_pause();
		_exit(0);
	}
	/* Own counts come from a reserve of the family's, which no earlier test has drawn on. */
	family = FAMILY(EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_OWN_COUNTS);
	family_attach(&family, starved.pid, KINPERF_SCOPE_TREE);
	family_attach(&family, other.pid, KINPERF_SCOPE_TREE);

	spinner = spinner_start();
	child_step(&starved);
	child_step(&other);
	EXPECT_COUNT("lost tasks", family.status->lost_tasks, 0);
	EXPECT_COUNT("born", family.status->born, BIRTHS_ON_STARVED_CPU + BIRTHS_ELSEWHERE);
	child_kill(&spinner);
	child_finish(&starved);
	child_finish(&other);
	EXPECT_TRUE(family_await(&family, POLLHUP));
}

TEST_HARNESS_MAIN
