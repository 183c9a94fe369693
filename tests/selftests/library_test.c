// SPDX-License-Identifier: GPL-2.0
/* libkinperf's counting, budgets, records and examples, through its public calls alone. */
#include <dirent.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "helpers/library.h"
#include "helpers/user.h"

SUITE(library);

static struct kinperf_error error;

static __u64 sum_of_cpus(const struct kinperf_family *family)
{
	struct kinperf_total totals[4];
	__u64 sum = 0;

	for (unsigned int cpu = 0; !kinperf_read_cpu(family, cpu, totals, NULL); cpu++)
		sum += totals[0].value;
	return sum;
}

/* Each of @count processes touches @pages. */
static void fork_workers(int count, long pages)
{
	for (int i = 0; i < count; i++) {
		pid_t pid = fork_tied();

		if (!pid) {
			move_to_cpu(online_cpu(i));
			touch_pages(pages);
			_exit(0);
		}
		reap(pid);
	}
}

CASE(library, a_reset_between_runs_of_a_forking_benchmark_shows_each_run_alone)
{
	struct kinperf_family *family = OPEN("faults:u,task-clock");
	struct child benchmark;

	if (child_fork(&benchmark)) {
		for (long pages = 400;; pages /= 2) {
			fork_workers(4, pages);
			child_pause();
		}
	}
	attach(family, &benchmark);
	for (long pages = 400; pages >= 100; pages /= 2) {
		int native = native_open(USER_FAULTS, benchmark.pid);
		struct kinperf_total totals[2];
		uint64_t enabled;

		ASSERT_EQ(0, kinperf_reset(family));
		ASSERT_EQ(0, kinperf_read(family, totals, &enabled));
		EXPECT_COUNT("all that is left", totals[0].value + totals[1].value + enabled, 0);
		child_step(&benchmark);
		outsider_await_burst();

		ASSERT_EQ(0, kinperf_read(family, totals, &enabled));
		EXPECT_GE(totals[0].value, 4 * pages);
		EXPECT_COUNT("faults, against perf", totals[0].value, native_read(native).value);
		EXPECT_COUNT("from the mapping", mapped_first(family), totals[0].value);
		EXPECT_COUNT("over the CPUs", sum_of_cpus(family), totals[0].value);
		EXPECT_COUNT("time running", totals[0].time_running, enabled);
		close(native);
	}
}

CASE(library, spawn_counts_from_the_exec_and_wait_outlasts_the_command)
{
	struct kinperf_family *family = OPEN("faults:u", .flags = KINPERF_CREATE_ENABLE_ON_EXEC);
	struct perf_event_attr attr = native_attr(USER_FAULTS);
	static char *const command[] = { "sh", "-c", "exec 3<&0; read line <&3 & exit 7", NULL };
	int input[2], native, status;
	pid_t pid;

	/* The shell leaves a child behind, which ends when its input does. */
	ASSERT_EQ(0, pipe2(input, O_CLOEXEC));
	ASSERT_EQ(0, dup2(input[0], 0));
	attr.inherit = 1;
	attr.disabled = 1;
	attr.enable_on_exec = 1;
	native = try_native_open(&attr, 0, -1);
	ASSERT_GE(native, 0);

	pid = kinperf_spawn(family, command, NULL, &error);
	ASSERT_GT(pid, 0);
	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	EXPECT_EQ(W_EXITCODE(7, 0), status);
	outsider_await_burst();
	EXPECT_EQ(0, kinperf_wait(family, 0));
	EXPECT_EQ(0, kinperf_wait(family, 20));
	close(input[1]);
	EXPECT_EQ(1, kinperf_wait(family, -1));
	EXPECT_GT(read_first(family), 0);
	EXPECT_COUNT("faults, against perf", read_first(family), native_read(native).value);
	EXPECT_EQ(-ESRCH, kinperf_spawn(family, command, NULL, &error));
}

CASE(library, the_mapping_advances_while_a_member_spins)
{
	struct kinperf_family *family = OPEN("task-clock");
	struct child spinner;
	__u64 mapped;

	if (child_fork(&spinner))
		for (;;)
			run_loop(100000);
	attach(family, &spinner);
	child_release(&spinner);
	EXPECT_TRUE(eventually(mapped_first(family) > 50 * MS));
	mapped = mapped_first(family);
	EXPECT_GE(read_first(family), mapped);
}

CASE(library, a_budget_fires_on_the_sum_and_never_early)
{
	struct kinperf_family *family = OPEN("cs,faults:u");
	struct child members[4];
	size_t event = 0;

	for (int i = 0; i < 4; i++) {
		if (child_fork(&members[i])) {
			for (int step = 0;; step++) {
				touch_pages(step < 2 ? 250 : 1);
				child_pause();
			}
		}
		child_step(&members[i]);
		attach(family, &members[i]);
	}
	ASSERT_EQ(0, kinperf_set_budget(family, 1, 1000));
	for (int i = 0; i < 4; i++)
		child_step(&members[i]);
	outsider_await_burst();
	EXPECT_EQ(0, kinperf_wait_budget(family, 30, &event));

	child_release(&members[0]);
	EXPECT_EQ(1, kinperf_wait_budget(family, PATIENCE / MS, &event));
	EXPECT_EQ(1, event);

	ASSERT_EQ(0, kinperf_reset(family));
	EXPECT_EQ(4, kinperf_kill(family, SIGKILL, &error));
	EXPECT_EQ(0, kinperf_wait_budget(family, -1, &event));
}

CASE(library, a_failure_stops_a_wait_for_a_budget_but_not_for_the_end)
{
	struct kinperf_family *family = OPEN("faults:u");
	struct kinperf_total total;
	struct child child;

	if (child_fork(&child)) {
		fork_workers(1, 1);
		child_pause();
		sleep_ms(50);
		_exit(0);
	}
	attach(family, &child);
	set_parameter("max_members", 1);
	child_step(&child);
	EXPECT_EQ(-ENODATA, kinperf_wait_budget(family, -1, NULL));
	EXPECT_EQ(0, kinperf_wait(family, 15));
	child_release(&child);
	EXPECT_EQ(1, kinperf_wait(family, -1));
	EXPECT_EQ(-ENODATA, kinperf_read(family, &total, NULL));
	EXPECT_EQ(0, kinperf_ack(family));
	EXPECT_EQ(-ENODATA, kinperf_read_mapped(family, &total, NULL));
	EXPECT_COUNT("the partial total", total.value, read_first(family));
}

CASE(library, a_partial_read_gives_what_was_counted_and_says_if_that_is_short)
{
	struct kinperf_family *family = OPEN("faults:u");
	struct kinperf_total total;
	struct perf_event_attr attr = native_attr(USER_FAULTS);
	struct child child;
	int native;

	if (child_fork(&child)) {
		touch_pages(100);
		fork_workers(1, 1);
		child_pause();
	}
	attach(family, &child);
	native = try_native_open(&attr, child.pid, -1);
	EXPECT_EQ(0, kinperf_read_partial(family, &total, NULL));
	set_parameter("max_members", 1);
	child_step(&child);
	outsider_await_burst();
	EXPECT_EQ(-ENODATA, kinperf_read(family, &total, NULL));
	EXPECT_EQ(1, kinperf_read_partial(family, &total, NULL));
	EXPECT_COUNT("all but the lost task's", total.value, native_read(native).value);
	EXPECT_EQ(0, kinperf_read(family, &total, NULL));
}

CASE(library, rings_are_halved_until_they_fit_the_locked_memory)
{
	struct kinperf_options options = { .size = sizeof(options),
					   .ring_size = 64 * getpagesize() };
	const rlim_t lockable = device_info().nr_cpus * 6 * getpagesize();
	struct kinperf_family *family;

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ lockable, lockable }));
	grant_device_to_group();
	become_user(USER);
	EXPECT_EQ(NULL, kinperf_open("faults", &options, &error));
	EXPECT_EQ(KINPERF_LIMIT_USER_LOCKED_KB, error.refusal.limit);
	options.min_ring_size = getpagesize();
	family = kinperf_open("faults", &options, &error);
	ASSERT_NE(NULL, family);
	EXPECT_COUNT("the ring", kinperf_layout(family)->ring_size, 4 * getpagesize());
}

CASE(library, a_family_from_its_fd_alone_has_the_events_totals_and_samples)
{
	struct kinperf_family *family = OPEN("faults/period=10,name=mine/u,cs",
					     .ring_size = 16 * getpagesize(),
					     .sample_parts = KINPERF_SAMPLE_TOTALS);
	struct kinperf_sample_parts parts = { .size = sizeof(parts) };
	struct kinperf_event event = { .size = sizeof(event) };
	struct child toucher = toucher_start(100);
	const int native = native_open(USER_FAULTS, toucher.pid), fd = dup(kinperf_fd(family));
	const struct perf_event_header *record;
	const struct kinperf_events *events;

	attach(family, &toucher);
	kinperf_close(family);
	EXPECT_EQ(NULL, kinperf_from_fd(native, &error));
	EXPECT_EQ(EBADF, error.code);
	family = kinperf_from_fd(fd, &error);
	ASSERT_NE(NULL, family);
	ASSERT_EQ(0, close(fd));

	events = kinperf_family_events(family);
	ASSERT_EQ(2, kinperf_nr_events(family));
	EXPECT_STREQ("page-faults:u", kinperf_events_name(events, 0));
	EXPECT_STREQ("context-switches", kinperf_events_name(events, 1));
	ASSERT_EQ(0, kinperf_events_get(events, 0, &event));
	EXPECT_EQ(10, event.sample_period);

	child_step(&toucher);
	outsider_await_burst();
	EXPECT_COUNT("faults, against perf", read_first(family), native_read(native).value);
	ASSERT_EQ(1, kinperf_read_record(family, &record));
	ASSERT_EQ(0, kinperf_parse_sample(family, (const void *)record, &parts));
	EXPECT_EQ(2, parts.nr_totals);
}

CASE(library, records_from_every_cpu_come_in_time_order)
{
	__u64 delivered = 0, last_time = 0;
	struct kinperf_family *family;
	struct child child;
	bool ended;
	int native;

	/* A fast machine would be throttled at the default. */
	set_parameter("max_sample_rate", 10000000);
	family = OPEN("faults/period=1/u", .ring_size = 16 * getpagesize(),
		      .records = KINPERF_RECORDS_TASK, .sample_parts = KINPERF_SAMPLE_TOTALS);
	if (child_fork(&child)) {
		fork_tied();
		fork_workers(4, 300);
		while (wait(NULL) > 0)
			;
		_exit(0);
	}
	native = native_open(USER_FAULTS, child.pid);
	attach(family, &child);
	child_release(&child);
	do {
		const struct perf_event_header *record;
		struct kinperf_sample_parts parts = { .size = sizeof(parts) };
		int result;

		ended = kinperf_wait(family, 1);
		while ((result = kinperf_read_record(family, &record)) > 0) {
			ASSERT_GE(kinperf_record_time(record), last_time);
			last_time = kinperf_record_time(record);
			delivered += record->type != PERF_RECORD_LOST;
			if (record->type != PERF_RECORD_SAMPLE)
				continue;
			ASSERT_EQ(0, kinperf_parse_sample(family, (const void *)record, &parts));
			ASSERT_EQ(1, parts.nr_totals);
		}
		ASSERT_EQ(0, result);
	} while (!ended);
	EXPECT_GT(delivered, 19);
	/* A sample for each fault, 9 births and 10 exits. */
	EXPECT_COUNT("delivered and lost", delivered + kinperf_lost_records(family),
		     native_read(native).value + 19);
}

CASE(library, a_pmus_terms_from_sysfs_count_what_perf_counts)
{
	struct kinperf_family *family = OPEN("software/config=2/u");
	struct child toucher = toucher_start(100);
	int native = native_open(USER_FAULTS, toucher.pid);

	attach(family, &toucher);
	child_step(&toucher);
	outsider_await_burst();
	EXPECT_GE(read_first(family), 100);
	EXPECT_COUNT("faults, against perf", read_first(family), native_read(native).value);
}

/* The codes are those of Arm's manual and of the kernel's arch/x86/events/msr.c. */
#ifdef __aarch64__
#define REAL_PMU "armv8_pmuv3*"
#define REAL_ALIAS "inst_retired"
#define REAL_CODE 0x08
#else
#define REAL_PMU "msr"
#define REAL_ALIAS "tsc"
#define REAL_CODE 0x00
#endif

CASE(library, a_pmus_alias_and_format_from_sysfs_give_its_codes)
{
	const struct kinperf_events *events;
	struct kinperf_family *family;
	struct kinperf_total totals[3];
	char text[256], *pmu;
	glob_t found;

	NEED(!glob("/sys/bus/event_source/devices/" REAL_PMU, 0, NULL, &found),
	     "needs the PMU " REAL_PMU);
	pmu = basename(found.gl_pathv[0]);
	snprintf(text, sizeof(text), "%s/" REAL_ALIAS "/,%s/event=%d/," REAL_ALIAS, pmu, pmu,
		 REAL_CODE);
	family = OPEN(text);
	events = kinperf_family_events(family);
	ASSERT_EQ(3, kinperf_events_count(events));
	ASSERT_EQ(0, kinperf_join(family, &error));
	spin(MS);
	ASSERT_EQ(0, kinperf_read(family, totals, NULL));
	for (int i = 0; i < 3; i++) {
		EXPECT_COUNT("type", kinperf_events_at(events, i)->type,
			     read_number("", "%s/type", found.gl_pathv[0]));
		EXPECT_COUNT("config", kinperf_events_at(events, i)->config, REAL_CODE);
		EXPECT_GT(totals[i].value, 0);
	}
}

static int count_open_fds(void)
{
	struct dirent **entries;

	return scandir("/proc/self/fd", &entries, NULL, NULL);
}

CASE(library, a_family_is_one_fd)
{
	int before = count_open_fds();
	struct kinperf_family *family = OPEN("faults,cs,task-clock", .ring_size = getpagesize());

	EXPECT_EQ(before + 1, count_open_fds());
	kinperf_close(family);
	EXPECT_EQ(before, count_open_fds());
}

CASE(library, the_modules_refusals_are_explained)
{
	struct kinperf_event sampled_switches = SOFTWARE(CONTEXT_SWITCHES, .sample_period = 1);
	struct kinperf_event sampled_clock = SOFTWARE(CPU_CLOCK, .sample_period = MS);

	EXPECT_EQ(0, kinperf_event_probe(&sampled_clock, &error));
	EXPECT_EQ(-EOPNOTSUPP, kinperf_event_probe(&sampled_switches, &error));
	EXPECT_NE(NULL, strstr(error.message, "cannot sample 'context-switches'"));
	set_parameter("max_family_events", 2);
	EXPECT_EQ(NULL, kinperf_open("cs,cs,cs", NULL, &error));
	EXPECT_NE(NULL, strstr(error.message, "limit is 2"));
	EXPECT_NE(NULL, strstr(error.message, "max_family_events"));
}

/* False if it is not there, as when the selftests are installed on their own. */
static bool run_example(const char *name, char *output, size_t size)
{
	char self[PATH_MAX] = "", path[2 * PATH_MAX];
	FILE *stream;

	must(readlink("/proc/self/exe", self, sizeof(self) - 1) > 0);
	snprintf(path, sizeof(path), "%s/../examples/%s", dirname(self), name);
	if (access(path, X_OK))
		return false;
	must(!setenv("EXAMPLE", path, 1));
	stream = popen("exec \"$EXAMPLE\"", "r");
	must(stream);
	output[fread(output, 1, size - 1, stream)] = '\0';
	must(!pclose(stream));
	return true;
}

CASE(library, the_first_example_counts_its_threads)
{
	char output[256];

	NEED(run_example("count_threads", output, sizeof(output)), "the examples are not built");
	/* Each thread also touches its stack, and some code for the first time. */
	EXPECT_BETWEEN("faults", atoll(output), 8 * 1000, 8 * 1015);
}

static long number_after(const char *text, const char *label)
{
	must(strstr(text, label));
	return atol(strstr(text, label) + strlen(label));
}

CASE(library, the_openmp_example_profiles_every_thread)
{
	static const char *const threads[] = { "thread 0:", "thread 1:", "thread 2:", "thread 3:" };
	char output[512];
	long heavy, light;

	NEED(run_example("profile_openmp", output, sizeof(output)), "the examples are not built");
	for (int i = 0; i < 4; i++)
		EXPECT_GE(number_after(output, threads[i]), 150);
	heavy = number_after(output, "heavy:");
	light = number_after(output, "light:");
	ASSERT_GE(heavy + light, 4 * 150);
	EXPECT_NEAR("heavy's share in percent", 100 * heavy / (heavy + light), 75, 10);
	EXPECT_GT(number_after(output, "signals:"), 0);
}

TEST_HARNESS_MAIN
