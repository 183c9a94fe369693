// SPDX-License-Identifier: GPL-2.0
/* What an ordinary user of the device's group may create and attach. */
#include <grp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "helpers/test.h"
#include "helpers/sample.h"
#include "helpers/user.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define KTHREADD 2

SUITE(rights);

static void log_in(void)
{
	grant_device_to_group();
	become_user(USER);
}

/* At each step it makes 100 faults. */
static struct child start_toucher(uid_t user)
{
	struct child child;

	if (user_child_fork(&child, user)) {
		for (;;) {
			touch_pages(100);
			child_pause();
		}
	}
	child_step(&child);
	return child;
}

/* The event is the second, so that the refusal has to name it. */
static int try_event(struct kinperf_event event)
{
	struct kinperf_create *request =
		REQUEST(EVENTS(USER_FAULTS, event), .ring_size = SMALL_RING);
	int fd = try_create(request);

	must(fd >= 0 || request->refusal.event == 1);
	return fd < 0 ? fd : close(fd);
}

CASE(rights, user_outside_the_group_cannot_open_the_device)
{
	ASSERT_EQ(0, setgroups(0, NULL));
	ASSERT_EQ(0, setresgid(USER, USER, USER));
	ASSERT_EQ(0, setresuid(USER, USER, USER));
	EXPECT_EQ(-1, open(KINPERF_DEVICE, O_RDONLY));
	EXPECT_EQ(EACCES, errno);
}

CASE(rights, info_and_status_say_who_is_privileged)
{
	EXPECT_EQ(KINPERF_RIGHT_PRIVILEGED | KINPERF_RIGHT_LOCK_MEMORY, device_info().rights);
	EXPECT_TRUE(FAMILY(EVENTS(USER_FAULTS)).status->flags & KINPERF_STATUS_PRIVILEGED);
	log_in();
	EXPECT_EQ(0, device_info().rights);
	EXPECT_FALSE(FAMILY(EVENTS(USER_FAULTS)).status->flags & KINPERF_STATUS_PRIVILEGED);
}

static void measure_own_child(struct __test_metadata *_metadata, struct child *child)
{
	/* Minor faults take a perf counter, which the kernel would refuse this user. */
	struct family family =
		FAMILY(EVENTS(SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY, .sample_period = 10),
			      SOFTWARE(CONTEXT_SWITCHES), SOFTWARE(TASK_CLOCK)),
		       .ring_size = LARGE_RING);
	struct rings rings = rings_of(&family);

	family_attach(&family, child->pid, KINPERF_SCOPE_TREE);
	outsider_await_burst();
	child_step(child);
	EXPECT_COUNT("faults", family_count(&family, 0), 100);
	EXPECT_COUNT("samples", rings_drain(&rings), 10);
	EXPECT_BETWEEN("switches", family_count(&family, 1), 1, 100);
	EXPECT_FALSE(native_supports(SOFTWARE(PAGE_FAULTS)));
}

CASE(rights, user_counts_and_samples_at_paranoid_3)
{
	struct child child;
	char before[16];
	pid_t user;
	int status;

	/* Each CPU that the child visited would keep a part of a period. */
	must(!move_to_cpu(last_cpu()));
	child = start_toucher(USER);
	stop_throttling();
	ASSERT_GT(read_text(before, sizeof(before), PARANOID), 0);
	ASSERT_EQ(0, write_text("3", PARANOID));
	user = fork_tied();
	if (!user) {
		log_in();
		measure_own_child(_metadata, &child);
		_exit(0);
	}
	waitpid(user, &status, 0);
	EXPECT_EQ(0, write_text(before, PARANOID));
	EXPECT_EQ(0, status);
}

CASE(rights, kernel_mode_events_are_refused)
{
	log_in();
	EXPECT_EQ(-EPERM, try_event(SOFTWARE(PAGE_FAULTS)));
	EXPECT_EQ(-EPERM, try_event(SOFTWARE(PAGE_FAULTS_MIN, KERNEL_ONLY)));
	EXPECT_EQ(-EPERM, try_event(HARDWARE(CPU_CYCLES)));
	EXPECT_EQ(-EPERM, try_event(SOFTWARE(CPU_CLOCK, .sample_period = MS)));
	EXPECT_EQ(-EPERM, try_create(REQUEST(EVENTS(SAMPLED_FAULTS(1)), .ring_size = LARGE_RING,
					     .sample_parts = KINPERF_SAMPLE_KERNEL_CHAIN)));

	EXPECT_EQ(0, try_event(SOFTWARE(CPU_CLOCK, USER_ONLY, .sample_period = MS)));
	EXPECT_EQ(0, try_event(SOFTWARE(CPU_CLOCK)));
	EXPECT_EQ(0, try_event(SOFTWARE(CPU_MIGRATIONS)));
}

CASE(rights, tracepoints_and_raw_events_are_refused)
{
	struct kinperf_event tracepoint =
		EVENT(PERF_TYPE_TRACEPOINT, tracepoint_id("sched/sched_wakeup"), USER_ONLY);
	int generic_for_root = try_event(HARDWARE(CPU_CYCLES, USER_ONLY));

	EXPECT_EQ(0, try_event(tracepoint));
	log_in();
	EXPECT_EQ(-EPERM, try_event(tracepoint));
	EXPECT_EQ(-EPERM, try_event(EVENT(PERF_TYPE_RAW, 0x11, USER_ONLY)));
	EXPECT_EQ(-EPERM, try_event(EVENT(PERF_TYPE_MAX, 0, USER_ONLY)));
	EXPECT_EQ(generic_for_root, try_event(HARDWARE(CPU_CYCLES, USER_ONLY)));
}

static void expect_refused_in_every_scope(struct __test_metadata *_metadata, pid_t target)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));

	EXPECT_EQ(-EPERM, try_attach(&family, target, KINPERF_SCOPE_THREAD));
	EXPECT_EQ(-EPERM, try_attach(&family, target, KINPERF_SCOPE_PROCESS));
	EXPECT_EQ(-EPERM, try_attach(&family, target, KINPERF_SCOPE_TREE));
	EXPECT_EQ(0, load(family.status->members));
}

CASE(rights, another_users_process_is_refused)
{
	struct child child = start_toucher(OTHER_USER);

	log_in();
	expect_refused_in_every_scope(_metadata, child.pid);
	expect_refused_in_every_scope(_metadata, self->outsider);
}

/* It has the ids of a setuid program, and is dumpable, so that the ids alone must refuse it. */
CASE(rights, setuid_process_is_refused)
{
	struct child child;

	if (child_fork(&child)) {
		must(!setresgid(USER, USER, USER) && !setresuid(USER, OTHER_USER, OTHER_USER));
		must(!prctl(PR_SET_DUMPABLE, 1));
		child_pause();
	}
	child_step(&child);
	log_in();
	expect_refused_in_every_scope(_metadata, child.pid);
}

CASE(rights, non_dumpable_process_is_refused_and_counted_as_denied_in_a_tree)
{
	struct kinperf_attach tree = { .size = sizeof(tree), .scope = KINPERF_SCOPE_TREE };
	struct child secret, ordinary;

	log_in();
	if (child_fork(&secret) && !prctl(PR_SET_DUMPABLE, 0))
		child_pause();
	if (child_fork(&ordinary))
		_exit(0);
	child_step(&secret);
	expect_refused_in_every_scope(_metadata, secret.pid);

	EXPECT_EQ(0, try_ioctl(FAMILY(EVENTS(USER_FAULTS)).fd, KINPERF_IOC_ATTACH, &tree));
	EXPECT_COUNT("joined", tree.joined, 2);
	EXPECT_COUNT("denied", tree.denied, 1);
}

CASE(rights, kernel_thread_is_refused_even_to_root)
{
	char name[32] = "";

	read_text(name, sizeof(name), "/proc/%d/comm", KTHREADD);
	NEED(!strcmp(name, "kthreadd\n"), "no kernel thread is visible in this pid namespace");
	expect_refused_in_every_scope(_metadata, KTHREADD);
	log_in();
	expect_refused_in_every_scope(_metadata, KTHREADD);
}

CASE(rights, roots_fd_gives_its_data_but_no_attach)
{
	struct child measured = start_toucher(OTHER_USER), other = start_toucher(OTHER_USER);
	struct family family = FAMILY(EVENTS(USER_FAULTS));

	family_attach(&family, measured.pid, KINPERF_SCOPE_TREE);
	child_step(&measured);
	log_in();
	family = family_map(family.fd);
	EXPECT_COUNT("faults", family_count(&family, 0), 100);
	EXPECT_EQ(-EPERM, try_attach(&family, other.pid, KINPERF_SCOPE_TREE));
	EXPECT_EQ(-EPERM, try_attach(&family, 0, KINPERF_SCOPE_THREAD));
}

/* The threads share their fds, but the raw system calls change only this one's ids. */
static void *create_as_user(void *fd)
{
	must(!syscall(SYS_setresgid, USER, USER, USER));
	must(!syscall(SYS_setresuid, USER, USER, USER));
	*(int *)fd = try_ioctl(*(int *)fd, KINPERF_IOC_CREATE, REQUEST(EVENTS(USER_FAULTS)));
	return NULL;
}

CASE(rights, users_fd_keeps_its_rights_in_other_hands)
{
	struct child own = start_toucher(USER), also_own = start_toucher(USER);
	struct child foreign = start_toucher(OTHER_USER);
	struct family family;
	int fd = device_open();

	/* Root opened the device, but it is the creator that counts. */
	thread_join(thread_start(create_as_user, &fd));
	ASSERT_GE(fd, 0);
	family = family_map(fd);
	EXPECT_FALSE(family.status->flags & KINPERF_STATUS_PRIVILEGED);
	EXPECT_EQ(-EPERM, try_attach(&family, foreign.pid, KINPERF_SCOPE_TREE));
	EXPECT_EQ(1, try_attach(&family, own.pid, KINPERF_SCOPE_TREE));
	child_step(&own);

	become_user(OTHER_USER);
	EXPECT_COUNT("faults", family_count(&family, 0), 100);
	EXPECT_EQ(-EPERM, try_attach(&family, also_own.pid, KINPERF_SCOPE_TREE));
	EXPECT_EQ(-EPERM, try_attach(&family, foreign.pid, KINPERF_SCOPE_TREE));
}

CASE(rights, capabilities_in_a_user_namespace_grant_nothing)
{
	struct child foreign = start_toucher(OTHER_USER), own;
	struct family family;
	char map[32];

	log_in();
	NEED(!unshare(CLONE_NEWUSER), "users may not create user namespaces here");
	snprintf(map, sizeof(map), "0 %d 1", USER);
	ASSERT_EQ(0, write_text(map, "/proc/self/uid_map"));
	ASSERT_EQ(0, geteuid());

	EXPECT_EQ(0, device_info().rights);
	EXPECT_EQ(-EPERM, try_event(SOFTWARE(PAGE_FAULTS)));
	expect_refused_in_every_scope(_metadata, foreign.pid);

	if (child_fork(&own))
		_exit(0);
	family = FAMILY(EVENTS(USER_FAULTS));
	EXPECT_EQ(1, try_attach(&family, own.pid, KINPERF_SCOPE_TREE));
}

TEST_HARNESS_MAIN
