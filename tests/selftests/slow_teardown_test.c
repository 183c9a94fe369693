// SPDX-License-Identifier: GPL-2.0
/* One family's teardown is stuck. Only a call that needs what that family holds may wait for it. */
#include <glob.h>
#include <sched.h>
#include <sys/syscall.h>

#include "helpers/test.h"
#include "helpers/holdup.h"
#include "helpers/sample.h"
#include "../modules/pmu_holdup.h"

#define PAGES 50
#define MINOR_FAULTS SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY)
#define WITH_MAPPINGS .records = KINPERF_RECORDS_MMAP, .ring_size = SMALL_RING

#define NEED_RCU_HOLDUP()                                       \
	do {                                                    \
		NEED(nr_online_cpus() > 1, "needs two CPUs");   \
		NEED_MODULE_AND(RCU_HOLDUP, "preemptible RCU"); \
	} while (0)

HOLDUP_SUITE(grace_period);
HOLDUP_SUITE(counter_release);
HOLDUP_SUITE(hook_removal);

/* Registering probes may take a grace period of its own, so a family that stays open keeps them. */
static void prepare_machine(void)
{
	grant_device_to_group();
	FAMILY(EVENTS(USER_FAULTS));
}

/* A process of @user that has a family, and is its member. At its next step it closes the family. */
static struct child owner_start(uid_t user, struct kinperf_create *request)
{
	struct child owner;

	if (user == ROOT_USER ? child_fork(&owner) : user_child_fork(&owner, user)) {
		struct family family = family_create(request);

		family_attach(&family, 0, KINPERF_SCOPE_THREAD);
		child_pause();
		family_close(&family);
		child_pause();
		_exit(0);
	}
	child_step(&owner);
	return owner;
}

static bool does_kinperf_wait_for_rcu(void)
{
	bool waits = false;
	char stack[4096];
	glob_t paths;

	must(!glob("/proc/[0-9]*/stack", 0, NULL, &paths));
	for (size_t i = 0; i < paths.gl_pathc && !waits; i++)
		waits = read_text(stack, sizeof(stack), "%s", paths.gl_pathv[i]) > 0 &&
			strstr(stack, "[kinperf]") && strstr(stack, "rcu");
	globfree(&paths);
	return waits;
}

/* The reader must be in place before the close. Returns when the teardown waits for it. */
static void close_into_grace_period(const struct child *owner)
{
	holdup_begin(RCU_HOLDUP);
	must(holdup_is_reached(RCU_HOLDUP));
	child_step(owner);
	must(eventually(does_kinperf_wait_for_rcu()));
}

static void close_into_holdup(const struct child *owner, const char *holdup)
{
	holdup_begin(holdup);
	child_step(owner);
	must(holdup_is_reached(holdup));
}

static long ask_for_info(void *info)
{
	*(struct kinperf_info *)info = device_info();
	return 0;
}

static long create(void *request)
{
	const int fd = try_create(request);

	return fd < 0 ? fd : 0;
}

struct attachment {
	const struct family *family;
	pid_t target;
};

static long attach(void *argument)
{
	const struct attachment *attachment = argument;

	return try_attach(attachment->family, attachment->target, KINPERF_SCOPE_THREAD);
}

/* Somebody else's task, and a family that is yet to take it. */
struct bystander {
	struct child toucher;
	struct family family;
	int native_faults;
};

static struct bystander bystander_start(void)
{
	struct bystander bystander = { .toucher = toucher_start(PAGES) };

	bystander.family = FAMILY(EVENTS(USER_FAULTS));
	bystander.native_faults = native_open(USER_FAULTS, bystander.toucher.pid);
	return bystander;
}

static void expect_bystander_counted(struct __test_metadata *_metadata,
				     const struct bystander *bystander)
{
	child_step(&bystander->toucher);
	outsider_await_burst();
	EXPECT_COUNT("faults", family_count(&bystander->family, 0),
		     native_read(bystander->native_faults).value);
	EXPECT_GE(family_count(&bystander->family, 0), PAGES);
}

/* Ends the holdup. The CREATE needs a counter that nobody has yet. */
static void expect_calls_to_return(struct __test_metadata *_metadata, const char *holdup,
				   const struct bystander *bystander)
{
	struct attachment attachment = { &bystander->family, bystander->toucher.pid };
	struct kinperf_info *info = shared_memory(sizeof(*info));
	const struct pending asking = pending_start(OTHER_USER, ask_for_info, info);
	const struct pending creating =
		pending_start(OTHER_USER, create, REQUEST(EVENTS(USER_FAULTS, MINOR_FAULTS)));
	const struct pending attaching = pending_start(ROOT_USER, attach, &attachment);

	EXPECT_TRUE(pending_returns(&asking));
	EXPECT_TRUE(pending_returns(&creating));
	EXPECT_TRUE(pending_returns(&attaching));
	holdup_end(holdup);
	pending_finish(&asking);
	EXPECT_EQ(KINPERF_ABI_VERSION, info->abi_version);
	EXPECT_EQ(0, pending_finish(&creating));
	EXPECT_EQ(1, pending_finish(&attaching));
	expect_bystander_counted(_metadata, bystander);
}

/* Ends the holdup. Of two callers, one is killed as it waits. Returns what the other one got. */
static long expect_killable_wait(struct __test_metadata *_metadata, const char *holdup, uid_t user,
				 long (*call)(void *), void *argument)
{
	const struct pending doomed = pending_start(user, call, argument);
	const struct pending patient = pending_start(user, call, argument);

	EXPECT_TRUE(pending_sleeps_in(&doomed, SYS_ioctl));
	EXPECT_TRUE(pending_sleeps_in(&patient, SYS_ioctl));
	EXPECT_TRUE(pending_can_be_killed(&doomed));
	EXPECT_FALSE(pending_has_returned(&patient));
	holdup_end(holdup);
	return pending_finish(&patient);
}

CASE(grace_period, others_calls_return)
{
	struct bystander bystander;
	struct child owner;

	NEED_RCU_HOLDUP();
	prepare_machine();
	owner = owner_start(USER, REQUEST(EVENTS(USER_FAULTS)));
	bystander = bystander_start();
	close_into_grace_period(&owner);
	expect_calls_to_return(_metadata, RCU_HOLDUP, &bystander);
}

CASE(grace_period, info_leaves_a_closed_family_out_at_once)
{
	const __u64 ring_bytes = (__u64)SMALL_RING * device_info().nr_cpus;
	struct kinperf_info *info = shared_memory(2 * sizeof(*info));
	struct pending asking;
	struct child owner;

	NEED_RCU_HOLDUP();
	prepare_machine();
	owner_start(USER, REQUEST(EVENTS(USER_FAULTS), .ring_size = SMALL_RING));
	owner = owner_start(USER, REQUEST(EVENTS(USER_FAULTS), .ring_size = SMALL_RING));
	asking = pending_start(USER, ask_for_info, &info[0]);
	pending_finish(&asking);

	close_into_grace_period(&owner);
	asking = pending_start(USER, ask_for_info, &info[1]);
	EXPECT_TRUE(pending_returns(&asking));
	holdup_end(RCU_HOLDUP);
	pending_finish(&asking);
	EXPECT_COUNT("families before the close", info[0].nr_families, 2);
	EXPECT_COUNT("families after it", info[1].nr_families, 1);
	EXPECT_COUNT("lockable bytes after it", info[1].lockable, info[0].lockable + ring_bytes);
}

CASE(grace_period, create_waits_killably_for_its_users_closed_family)
{
	struct kinperf_create *request = REQUEST(EVENTS(USER_FAULTS));
	struct child owner;

	NEED_RCU_HOLDUP();
	prepare_machine();
	set_parameter("max_user_families", 1);
	owner = owner_start(USER, request);
	close_into_grace_period(&owner);
	EXPECT_EQ(0, expect_killable_wait(_metadata, RCU_HOLDUP, USER, create, request));
}

CASE(grace_period, create_waits_killably_for_a_closed_familys_rings)
{
	struct kinperf_create *request = REQUEST(EVENTS(USER_FAULTS), .ring_size = SMALL_RING);
	struct child owner;

	NEED_RCU_HOLDUP();
	prepare_machine();
	set_parameter("max_user_locked_kb", SMALL_RING / 1024 * device_info().nr_cpus);
	owner = owner_start(USER, request);
	close_into_grace_period(&owner);
	EXPECT_EQ(0, expect_killable_wait(_metadata, RCU_HOLDUP, USER, create, request));
}

CASE(grace_period, a_refusal_for_open_families_does_not_wait)
{
	struct kinperf_create *request = REQUEST(EVENTS(USER_FAULTS));
	struct pending creating;
	struct child owner;

	NEED_RCU_HOLDUP();
	prepare_machine();
	set_parameter("max_user_families", 1);
	owner_start(OTHER_USER, request);
	owner = owner_start(USER, request);
	close_into_grace_period(&owner);
	creating = pending_start(OTHER_USER, create, request);
	EXPECT_TRUE(pending_returns(&creating));
	holdup_end(RCU_HOLDUP);
	EXPECT_EQ(-EDQUOT, pending_finish(&creating));
}

/* The second closed family queues behind the first, and so still has its task. */
CASE(grace_period, attach_waits_killably_for_its_targets_closed_family)
{
	struct kinperf_create *request = REQUEST(EVENTS(USER_FAULTS));
	struct child first, second;
	struct family family;

	NEED_RCU_HOLDUP();
	prepare_machine();
	set_parameter("max_task_families", 1);
	first = owner_start(USER, request);
	second = owner_start(ROOT_USER, request);
	family = family_create(request);
	close_into_grace_period(&first);
	child_step(&second);
	EXPECT_EQ(1, expect_killable_wait(_metadata, RCU_HOLDUP, ROOT_USER, attach,
					  &(struct attachment){ &family, second.pid }));
}

static struct child owner_of_slow_counter(void)
{
	return owner_start(ROOT_USER, REQUEST(EVENTS(EVENT(holdup_pmu_type(), HELD_IN_RELEASE))));
}

CASE(counter_release, others_calls_return)
{
	struct bystander bystander;
	struct child owner;

	NEED_TEST_MODULE(PMU_HOLDUP);
	prepare_machine();
	owner = owner_of_slow_counter();
	bystander = bystander_start();
	close_into_holdup(&owner, PMU_HOLDUP);
	expect_calls_to_return(_metadata, PMU_HOLDUP, &bystander);
}

static bool counts_a_step(const struct family *family, const struct child *toucher, int native)
{
	const __u64 before = family_count(family, 0), native_before = native_read(native).value;

	child_step(toucher);
	outsider_await_burst();
	return family_count(family, 0) - before == native_read(native).value - native_before;
}

CASE(counter_release, another_counter_is_repaired_after_hotplug)
{
	const int cpu = online_cpu(1);
	struct child owner, toucher;
	struct family family;
	bool is_repaired;
	cpu_set_t only_cpu;
	__u64 deadline;
	int native;

	NEED(cpu && !set_cpu_online(cpu, true), "needs a CPU that can go offline");
	NEED_TEST_MODULE(PMU_HOLDUP);
	owner = owner_of_slow_counter();
	toucher = toucher_start(PAGES);
	family = FAMILY(EVENTS(MINOR_FAULTS));
	family_attach(&family, toucher.pid, KINPERF_SCOPE_THREAD);
	native = native_open(MINOR_FAULTS, toucher.pid);

	close_into_holdup(&owner, PMU_HOLDUP);
	ASSERT_EQ(0, set_cpu_online(cpu, false));
	ASSERT_EQ(0, set_cpu_online(cpu, true));
	CPU_ZERO(&only_cpu);
	CPU_SET(cpu, &only_cpu);
	ASSERT_EQ(0, sched_setaffinity(toucher.pid, sizeof(only_cpu), &only_cpu));
	deadline = now() + HOLDUP_PATIENCE;
	do {
		is_repaired = counts_a_step(&family, &toucher, native);
	} while (!is_repaired && now() < deadline);
	holdup_end(PMU_HOLDUP);
	EXPECT_TRUE(is_repaired);
	EXPECT_GE(family_slot(&family, cpu).event[0].value, PAGES);
}

CASE(hook_removal, others_calls_return)
{
	struct bystander bystander;
	struct child owner;

	NEED_FTRACE_HOLDUP();
	prepare_machine();
	owner = owner_start(USER, REQUEST(EVENTS(USER_FAULTS), WITH_MAPPINGS));
	bystander = bystander_start();
	close_into_holdup(&owner, FTRACE_HOLDUP);
	expect_calls_to_return(_metadata, FTRACE_HOLDUP, &bystander);
}

static long count_records_of_one_mapping(void *request)
{
	const struct family family = family_create(request);
	struct rings rings = rings_of(&family);

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	must(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
	     MAP_FAILED);
	rings_drain(&rings);
	return rings_count(&rings, PERF_RECORD_MMAP2);
}

CASE(hook_removal, create_waits_killably_for_the_hook_that_it_needs)
{
	struct kinperf_create *request = REQUEST(EVENTS(USER_FAULTS), WITH_MAPPINGS);
	struct child owner;

	NEED_FTRACE_HOLDUP();
	prepare_machine();
	owner = owner_start(USER, request);
	close_into_holdup(&owner, FTRACE_HOLDUP);
	EXPECT_EQ(1, expect_killable_wait(_metadata, FTRACE_HOLDUP, OTHER_USER,
					  count_records_of_one_mapping, request));
}

TEST_HARNESS_MAIN
