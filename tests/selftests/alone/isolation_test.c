// SPDX-License-Identifier: GPL-2.0
/*
 * While one family keeps the probes in place, others come and go without an interrupt for a CPU that
 * runs no member. The guest must be booted with isolcpus= and nohz_full= for its last CPU.
 */
#include "../helpers/test.h"
#include "../helpers/cgroup.h"

#define ROUNDS 3
#define PAGES 50
#define DEFAULT_EVENTS                                                                  \
	EVENTS(SOFTWARE(PAGE_FAULTS), SOFTWARE(TASK_CLOCK), SOFTWARE(CONTEXT_SWITCHES), \
	       SOFTWARE(CPU_MIGRATIONS))

static const char *const kinds[] = { "Function call", "IRQ work", "Rescheduling", "TLB shootdowns",
				     "timer" };

struct interrupts {
	__u64 of_kind[ARRAY_SIZE(kinds)];
};

static struct interrupts interrupts_now(void)
{
	struct interrupts taken;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		taken.of_kind[i] = interrupts_on(last_cpu(), kinds[i]);
	return taken;
}

static bool stays_quiet(void)
{
	const struct interrupts before = interrupts_now();
	struct interrupts after;

	sleep_ms(100);
	after = interrupts_now();
	return !memcmp(&before, &after, sizeof(before));
}

static bool last_cpu_is_in(const char *list)
{
	return last_cpu() && read_number("", "/sys/devices/system/cpu/%s", list) == last_cpu();
}

FIXTURE(isolation)
{
	struct family keeper;
	struct child outsider;
};

/* The usual outsider would visit the isolated CPU. This one lives there, in user mode. */
FIXTURE_SETUP(isolation)
{
	NEED(last_cpu_is_in("isolated") && last_cpu_is_in("nohz_full"),
	     "needs isolcpus= and nohz_full= for the last CPU");
	ASSERT_TRUE(cgroup_create());
	if (child_fork(&self->outsider)) {
		must(!move_to_cpu(last_cpu()));
		for (;;)
			relax();
	}
	child_release(&self->outsider);
	/* With a cgroup it also keeps the probe for moves, which one of the tests needs. */
	self->keeper = FAMILY(DEFAULT_EVENTS, .publish_interval = 10 * MS);
	family_attach_cgroup(&self->keeper, cgroup_open("kept"));
}

FIXTURE_TEARDOWN_PARENT(isolation)
{
	cgroup_remove_all();
}

/* It faults at each of two steps, and then becomes another program. It does so on the nth CPU. */
static struct child start_job(int nth)
{
	struct child job;

	if (child_fork(&job)) {
		must(!move_to_cpu(nth % last_cpu()));
		start_idle_threads(1);
		for (int step = 0; step < 2; step++) {
			touch_pages(PAGES);
			if (!fork_tied())
				_exit(0);
			must(wait(NULL) > 0);
			child_pause();
		}
		execlp("true", "true", NULL);
		_exit(1);
	}
	return job;
}

/* Without a family, this is all that the test itself does. */
static void run_job(struct child *job, struct family *family)
{
	child_step(job);
	if (family) {
		family_disable(family);
		family_enable(family);
	}
	child_release(job);
	if (family)
		family_read(family);
	child_await_pause(job);
	child_finish(job);
	if (family) {
		must(family_count(family, 0) >= PAGES);
		family_close(family);
	}
}

static void watch_by_pid(int round, bool with_family, enum kinperf_scope scope)
{
	struct child job = start_job(round);
	struct family family;

	if (with_family) {
		family = FAMILY(DEFAULT_EVENTS, .flags = round % 2 * KINPERF_CREATE_OWN_COUNTS,
				.publish_interval = round * MS);
		family_attach(&family, job.pid, scope);
	}
	run_job(&job, with_family ? &family : NULL);
}

static void watch_process(int round, bool with_family)
{
	watch_by_pid(round, with_family, KINPERF_SCOPE_PROCESS);
}

static void watch_tree(int round, bool with_family)
{
	watch_by_pid(round, with_family, KINPERF_SCOPE_TREE);
}

/* The job is there before the family in one round, and moves in afterwards in the next. */
static void watch_cgroup(int round, bool with_family)
{
	const int cgroup = cgroup_open("jobs");
	struct child job = start_job(round);
	struct family family;

	if (round % 2)
		cgroup_move(cgroup, job.pid);
	if (with_family) {
		family = FAMILY(DEFAULT_EVENTS);
		family_attach_cgroup(&family, cgroup);
	}
	cgroup_move(cgroup, job.pid);
	run_job(&job, with_family ? &family : NULL);
	close(cgroup);
}

static void watch_from_exec(int round, bool with_family)
{
	struct child job = start_job(round);
	struct family family;

	if (with_family) {
		family = FAMILY(DEFAULT_EVENTS,
				.flags = KINPERF_CREATE_DISABLED | KINPERF_CREATE_ENABLE_ON_EXEC);
		family_attach(&family, job.pid, KINPERF_SCOPE_TREE);
	}
	child_step(&job);
	child_step(&job);
	child_finish(&job);
	if (with_family) {
		must(family_count(&family, 0) > 0);
		family_close(&family);
	}
}

static void run_tool(int round, bool with_family)
{
	const pid_t pid = fork_tied();

	if (!pid) {
		if (with_family)
			execlp("kinperf", "kinperf", "stat", "-o", "/dev/null", "--", "true", NULL);
		else
			execlp("true", "true", NULL);
		_exit(1);
	}
	reap(pid);
}

static void expect_no_interrupt(struct __test_metadata *_metadata,
				void (*work)(int round, bool with_family))
{
	for (int with_family = 0; with_family < 2; with_family++) {
		struct interrupts before, after;

		ASSERT_TRUE(eventually(stays_quiet()));
		before = interrupts_now();
		for (int round = 0; round < ROUNDS; round++)
			work(round, with_family);
		ASSERT_TRUE(eventually(device_info().nr_families == 1));
		await_teardowns();
		after = interrupts_now();

		TH_LOG("%s", with_family ? "with families:" : "the test's own actions:");
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
			EXPECT_COUNT(kinds[i], after.of_kind[i] - before.of_kind[i], 0);
	}
}

CASE(isolation, families_of_a_process_interrupt_nobody)
{
	expect_no_interrupt(_metadata, watch_process);
}

CASE(isolation, families_of_a_tree_interrupt_nobody)
{
	expect_no_interrupt(_metadata, watch_tree);
}

CASE(isolation, families_of_a_cgroup_interrupt_nobody)
{
	expect_no_interrupt(_metadata, watch_cgroup);
}

CASE(isolation, families_that_start_at_exec_interrupt_nobody)
{
	expect_no_interrupt(_metadata, watch_from_exec);
}

CASE(isolation, kinperf_stat_interrupts_nobody)
{
	expect_no_interrupt(_metadata, run_tool);
}

/* It never switches, so only an interrupt can tell that CPU of its new member. */
CASE(isolation, a_member_that_runs_there_is_still_counted)
{
	const struct family family = FAMILY(DEFAULT_EVENTS, .publish_interval = 10 * MS);
	__u64 time;

	family_attach(&family, self->outsider.pid, KINPERF_SCOPE_THREAD);
	EXPECT_TRUE(eventually(family_slot(&family, last_cpu()).time_enabled > 0));
	family_disable(&family);
	time = family_count(&family, 1);
	sleep_ms(50);
	EXPECT_COUNT("its time while disabled", family_count(&family, 1), time);
	family_enable(&family);
	EXPECT_TRUE(eventually(family_count(&family, 1) > time));
}

TEST_HARNESS_MAIN
