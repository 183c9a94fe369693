// SPDX-License-Identifier: GPL-2.0
/* memory.high puts a caller to sleep inside its allocations. It must hold nothing that others need. */
#include <sys/syscall.h>

#include "helpers/test.h"
#include "helpers/cgroup.h"
#include "helpers/pending.h"

#define CONTROLLERS "/sys/fs/cgroup/cgroup.subtree_control"
#define MEMORY_HIGH "/sys/fs/cgroup/kinperf-selftest/memory.high"

/* Each thread's own counts take over a page, so ATTACH is throttled every few dozen threads. */
#define NR_THREADS 400
#define NR_EVENTS 512

SUITE(throttled);

struct attachment {
	struct family family;
	pid_t target;
};

static long attach_over_memory_high(void *argument)
{
	const struct attachment *attachment = argument;

	cgroup_enter(getpid());
	return try_attach(&attachment->family, attachment->target, KINPERF_SCOPE_PROCESS);
}

static struct attachment costly_attachment(void)
{
	struct kinperf_event events[NR_EVENTS];
	struct child process;

	if (child_fork(&process)) {
		start_idle_threads(NR_THREADS);
		child_pause();
		_exit(0);
	}
	child_step(&process);
	for (int i = 0; i < NR_EVENTS; i++)
		events[i] = SOFTWARE(TASK_CLOCK);
	return (struct attachment){
		FAMILY(EVENT_ARRAY(events, NR_EVENTS), .flags = KINPERF_CREATE_OWN_COUNTS),
		process.pid,
	};
}

/* Whether INFO, CREATE and ATTACH all return before @sleeper has run again. */
static bool calls_return_within_one_sleep(const struct pending *sleeper)
{
	const __u64 switches = switches_of(sleeper->pid);
	struct family family = FAMILY(EVENTS(USER_FAULTS));
	bool slept_on;

	device_info();
	must(family_attach(&family, 0, KINPERF_SCOPE_THREAD) == 1);
	slept_on = pending_sleeps_in(sleeper, SYS_ioctl) && switches_of(sleeper->pid) == switches;
	family_close(&family);
	return slept_on;
}

/* Nothing can prolong one of these sleeps, so any of them may be the one that shows it. */
CASE(throttled, attach_delays_nobody_elses_calls)
{
	struct attachment attachment;
	struct pending sleeper;
	bool had_controller, calls_returned = false;
	char controllers[256] = "";

	read_text(controllers, sizeof(controllers), CONTROLLERS);
	had_controller = strstr(controllers, "memory");
	NEED(!write_text("+memory", CONTROLLERS) && cgroup_create(),
	     "needs cgroup2 with the memory controller");
	must(!write_text("0", MEMORY_HIGH));
	/* Keeps the probes, so that the calls below are quick. */
	FAMILY(EVENTS(USER_FAULTS));
	attachment = costly_attachment();

	sleeper = pending_start(ROOT_USER, attach_over_memory_high, &attachment);
	EXPECT_TRUE(eventually(load(attachment.family.status->members) > 1));
	while (!calls_returned && pending_sleeps_in(&sleeper, SYS_ioctl))
		calls_returned = calls_return_within_one_sleep(&sleeper);
	EXPECT_TRUE(calls_returned);

	must(!write_text("max", MEMORY_HIGH));
	EXPECT_EQ(NR_THREADS + 1, pending_finish(&sleeper));
	cgroup_remove();
	if (!had_controller)
		write_text("-memory", CONTROLLERS);
}

TEST_HARNESS_MAIN
