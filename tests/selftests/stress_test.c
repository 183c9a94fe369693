// SPDX-License-Identifier: GPL-2.0
/*
 * Random calls from root and from a user, while members are born, exec, change cgroup and die,
 * CPUs come and go, and the module is unloaded and loaded. A control family must count right
 * through all of it.
 *
 * KINPERF_STRESS_BIRTHS and KINPERF_STRESS_CALLS say how much to do at least, and
 * KINPERF_STRESS_EPOCHS over how many loads of the module. Every second epoch has hotplug.
 */
#include <sys/syscall.h>

#include "helpers/test.h"
#include "helpers/breeder.h"
#include "helpers/calls.h"
#include "helpers/cgroup.h"
#include "helpers/pmu.h"
#include "helpers/random.h"
#include "helpers/random_request.h"
#include "helpers/user.h"

#define BREEDERS 2
#define CALLERS 2
#define THREADS_A_CALLER 3
#define CONTROL_EVENTS 2
#define FOR_EVER (1L << 30)
#define CALLS_FOR_EVERY_RARITY 1000000

PMU_SUITE(stress);

struct shared {
	struct call_tally tally;
	long call_goal;
};

static struct shared *shared;
static struct breeder breeders[BREEDERS];
static pid_t breeder_pids[BREEDERS];
static int module_file;

static long goal(const char *variable, long otherwise)
{
	return getenv(variable) ? atol(getenv(variable)) : otherwise;
}

static bool prepare_breeders(__u64 seed)
{
	must(!allow_all_cpus());
	module_file = open(getenv("KINPERF_KO") ?: "", O_RDONLY | O_CLOEXEC);
	for (int i = 0; i < BREEDERS; i++) {
		breeders[i] = breeder_start(seed + i);
		breeder_pids[i] = breeders[i].child.pid;
	}
	return module_file >= 0;
}

static long all_births(void)
{
	long sum = 0;

	for (int i = 0; i < BREEDERS; i++)
		sum += breeder_births(&breeders[i]);
	return sum;
}

static void run_breeders(long births)
{
	for (int i = 0; i < BREEDERS; i++)
		breeder_run(&breeders[i], (births + BREEDERS - 1) / BREEDERS);
}

static bool breeders_are_done(void)
{
	for (int i = 0; i < BREEDERS; i++)
		if (!breeder_is_done(&breeders[i]))
			return false;
	return true;
}

static void rest_breeders(void)
{
	for (int i = 0; i < BREEDERS; i++)
		breeder_rest(&breeders[i]);
}

static void reload_module(void)
{
	must(eventually(!unload_module("kinperf")));
	must(!syscall(SYS_finit_module, module_file, "", 0));
}

/* A family of the breeders, with native perf and their own count of births as its oracles. */
struct control {
	struct family family;
	int natives[CONTROL_EVENTS][BREEDERS];
	long births_before;
};

static struct control control_start(void)
{
	const struct kinperf_event events[] = { USER_FAULTS, SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY) };
	struct control control = { .family = FAMILY(EVENT_ARRAY(events, CONTROL_EVENTS)),
				   .births_before = all_births() };

	for (int i = 0; i < BREEDERS; i++) {
		must(family_attach(&control.family, breeder_pids[i], KINPERF_SCOPE_TREE) == 1);
		for (int event = 0; event < CONTROL_EVENTS; event++)
			control.natives[event][i] = native_open(events[event], breeder_pids[i]);
	}
	return control;
}

/* The breeders must be at rest. A count may be short only beside a gap, and only after hotplug. */
static bool control_is_right(const struct control *control, bool after_hotplug)
{
	const __u64 births = all_births() - control->births_before;
	const struct kinperf_status *status = control->family.status;
	const struct totals totals = family_read(&control->family);
	bool right = load(status->born) == births && load(status->members) == BREEDERS;

	printf("# %llu of %llu births", load(status->born), births);
	for (int event = 0; event < CONTROL_EVENTS; event++) {
		bool has_gap = totals.event[event].time_running < totals.time_enabled;
		__u64 native = 0, ours = totals.event[event].value;

		for (int i = 0; i < BREEDERS; i++) {
			native += native_read(control->natives[event][i]).value;
			close(control->natives[event][i]);
		}
		right &= has_gap ? after_hotplug && ours <= native : ours == native;
		printf(", %llu of %llu faults%s", ours, native, has_gap ? " with a gap" : "");
	}
	printf(", %llu members%s\n", load(status->members), right ? "" : ": WRONG");
	return right;
}

static void *call_for_ever(void *seed)
{
	random_seed((uintptr_t)seed);
	for (;;) {
		while (load(shared->tally.calls) >= load(shared->call_goal))
			sleep_ms(50);
		call_at_random(&shared->tally);
	}
	return NULL;
}

static pid_t start_caller(bool privileged)
{
	uintptr_t seed = random_word();
	pid_t pid = fork_tied();

	if (pid)
		return pid;
	/* So that it holds none of the test's fds. */
	must(!syscall(SYS_close_range, 3, ~0U, 0));
	if (!privileged) {
		grant_device_to_group();
		become_user(USER);
	}
	calls_prepare(breeder_pids, BREEDERS);
	for (int i = 1; i < THREADS_A_CALLER; i++)
		thread_start(call_for_ever, (void *)(seed + i));
	call_for_ever((void *)seed);
	return 0;
}

static bool has_ended(pid_t pid)
{
	siginfo_t info = {};

	must(!waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT));
	return info.si_pid;
}

static void kill_caller(pid_t pid)
{
	int status;

	kill(pid, SIGKILL);
	must(waitpid(pid, &status, 0) == pid && status == SIGKILL);
}

static int cycle_a_cpu(void)
{
	int cpus = nr_online_cpus(), cpu = online_cpu(1 + random_below(cpus - 1));

	if (cpus < 2 || set_cpu_online(cpu, false))
		return 0;
	sleep_ms(random_below(20));
	must(!set_cpu_online(cpu, true));
	return 1;
}

/* From one loading of the module to the next. Returns whether the control family was right. */
static bool run_epoch(long births, long calls, int hotplugs, int *hotplugs_done)
{
	struct control control;
	pid_t callers[CALLERS];
	__u64 start;
	bool right;

	/* An emulated CPU cannot keep up with the timers that the defaults allow. */
	set_parameter("max_sample_rate", 500);
	set_parameter("min_publish_us", 1000);
	store(shared->call_goal, load(shared->tally.calls));
	for (int i = 0; i < CALLERS; i++)
		callers[i] = start_caller(i % 2);
	control = control_start();

	start = now();
	store(shared->call_goal, shared->call_goal + calls);
	run_breeders(births);
	for (int i = 0; i < hotplugs; i++)
		*hotplugs_done += cycle_a_cpu();
	while (!breeders_are_done() || load(shared->tally.calls) < shared->call_goal) {
		must(unload_module("kinperf") == -EWOULDBLOCK);
		for (int i = 0; i < CALLERS; i++)
			must(!has_ended(callers[i]));
		sleep_ms(100);
	}
	rest_breeders();
	printf("# %ld calls so far, after an epoch of %llu ms\n", load(shared->tally.calls),
	       (now() - start) / MS);
	right = control_is_right(&control, hotplugs);

	/* The callers die in the middle of their calls, and the module goes under the breeders. */
	store(shared->call_goal, FOR_EVER);
	run_breeders(FOR_EVER);
	family_close(&control.family);
	sleep_ms(50 + random_below(50));
	must(!exclude_cpus(one_in(2) || nr_online_cpus() < 2 ? "0" : "1"));
	sleep_ms(random_below(50));
	must(!exclude_cpus("\n"));
	for (int i = 0; i < CALLERS; i++)
		kill_caller(callers[i]);
	reload_module();
	rest_breeders();
	return right;
}

static void tell_of_rarities(struct __test_metadata *_metadata, bool each_is_due)
{
	for (enum rarity rarity = 0; rarity < NR_RARITIES; rarity++)
		EXPECT_BETWEEN(rarity_names[rarity], shared->tally.rarities[rarity], each_is_due,
			       UINT64_MAX);
}

/* Its goals set its length, whatever the scale. */
TEST_F_TIMEOUT(stress, control_family_counts_right_among_random_calls, 3000)
{
	const long births = goal("KINPERF_STRESS_BIRTHS", scaled(400, 10000));
	const long calls = goal("KINPERF_STRESS_CALLS", scaled(4000, 100000));
	const int epochs = goal("KINPERF_STRESS_EPOCHS", scaled(2, 4));
	const __u64 seed = choose_seed();
	int right = 0, hotplugs = 0;

	random_seed(seed);
	NEED(prepare_breeders(seed + 1), "needs the module's file in KINPERF_KO");
	NEED(cgroup_create(), "needs cgroup2 on /sys/fs/cgroup");
	random_requests_prepare();
	shared = shared_memory(sizeof(*shared));
	for (int epoch = 0; epoch < epochs; epoch++)
		right += run_epoch(births / epochs + 1, calls / epochs + 1,
				   epoch % 2 * scaled(1, 2), &hotplugs);
	cgroup_remove_all();

	printf("# %d hotplug cycles, %d loads\n", hotplugs, epochs);
	EXPECT_COUNT("epochs counted right", right, epochs);
	EXPECT_BETWEEN("births", all_births(), births, UINT64_MAX);
	EXPECT_BETWEEN("calls", shared->tally.calls, calls, UINT64_MAX);
	EXPECT_BETWEEN("calls refused", shared->tally.refused, 1, shared->tally.calls * 9 / 10);
	EXPECT_BETWEEN("families", shared->tally.families, epochs, UINT64_MAX);
	EXPECT_BETWEEN("tasks attached", shared->tally.joined, epochs, UINT64_MAX);
	EXPECT_BETWEEN("mappings", shared->tally.mappings, epochs, UINT64_MAX);
	tell_of_rarities(_metadata, calls >= CALLS_FOR_EVERY_RARITY);
}

CASE(stress, module_is_unloaded_and_loaded_under_former_members)
{
	const int cycles = scaled(1, 200);
	int right = 0;

	NEED(prepare_breeders(choose_seed()), "needs the module's file in KINPERF_KO");
	for (int cycle = 0; cycle < cycles; cycle++) {
		struct control control = control_start();

		run_breeders(20);
		must(eventually(breeders_are_done()));
		rest_breeders();
		right += control_is_right(&control, false);

		run_breeders(FOR_EVER);
		family_close(&control.family);
		reload_module();
		rest_breeders();
	}
	EXPECT_COUNT("cycles counted right", right, cycles);
}

TEST_HARNESS_MAIN
