// SPDX-License-Identifier: GPL-2.0
/* Whatever root does to the kernel's tracers, a mapping has its record or is reported as missed. */
#include <sys/utsname.h>

#include "helpers/test.h"
#include "helpers/holdup.h"
#include "helpers/sample.h"

#define KPROBES "/sys/kernel/debug/kprobes/"
#define TRACING "/sys/kernel/tracing/"
#define HOOKED "perf_event_mmap"

SUITE(missed_mappings);

/* It runs long enough for the CPU's timer, which is all that can notice without an exec. */
static void map_code_and_run(void)
{
	const int program = open("/proc/self/exe", O_RDONLY);

	must(mmap(NULL, getpagesize(), PROT_READ | PROT_EXEC, MAP_PRIVATE, program, 0) !=
	     MAP_FAILED);
	/* In pieces, since one stall of the guest ends a spin of any length. */
	for (int i = 0; i < 100; i++)
		spin(MS);
}

static void exec_true(void)
{
	execlp("true", "true", NULL);
	_exit(1);
}

/* With so long an interval, the timer cannot come in time for exec_true(). */
static struct family recording_family(void (*work)(void))
{
	return FAMILY(EVENTS(USER_FAULTS), .ring_size = 1 << 16, .records = KINPERF_RECORDS_MMAP,
		      .publish_interval = work == exec_true ? KINPERF_MAX_PUBLISH_INTERVAL : 0);
}

/* The member works while @file holds @during, which is then changed to @after. */
static void work_meanwhile(const struct family *family, void (*work)(void), const char *file,
			   const char *during, const char *after)
{
	struct child child;

	if (child_fork(&child)) {
		work();
		_exit(0);
	}
	family_attach(family, child.pid, KINPERF_SCOPE_THREAD);
	must(!write_text(during, "%s", file));
	child_release(&child);
	reap(child.pid);
	must(!write_text(after, "%s", file));
}

static void expect_missed(struct __test_metadata *_metadata, const struct family *family,
			  bool is_missed)
{
	struct rings rings = rings_of(family);

	rings_drain(&rings);
	EXPECT_EQ(is_missed, !!(family->status->flags & KINPERF_STATUS_MISSED_MAPPINGS));
	EXPECT_EQ(is_missed, !!rings_lost(&rings));
	EXPECT_EQ(is_missed, !rings_count(&rings, PERF_RECORD_MMAP2));
}

static bool is_hooked_by_kprobe(void)
{
	char list[4096];

	return read_text(list, sizeof(list), KPROBES "list") > 0 && strstr(list, HOOKED);
}

static void check_disarming(struct __test_metadata *_metadata, void (*work)(void),
			    const char *during)
{
	const struct family family = recording_family(work);
	const bool is_missed = is_hooked_by_kprobe() && !strcmp(during, "0");

	work_meanwhile(&family, work, KPROBES "enabled", during, "1");
	expect_missed(_metadata, &family, is_missed);
}

CASE(missed_mappings, disarmed_kprobes_show_where_they_matter)
{
	NEED(!access(KPROBES "enabled", W_OK), "needs kprobes");
	check_disarming(_metadata, map_code_and_run, "0");
	check_disarming(_metadata, exec_true, "0");
}

CASE(missed_mappings, armed_kprobes_raise_no_alarm)
{
	NEED(!access(KPROBES "enabled", W_OK), "needs kprobes");
	check_disarming(_metadata, map_code_and_run, "1");
	check_disarming(_metadata, exec_true, "1");
}

/* With two users of one function, ftrace calls both with preemption off. */
CASE(missed_mappings, the_function_tracer_costs_names_only_on_preempt_rt)
{
	const struct family family = recording_family(map_code_and_run);
	struct utsname system;

	NEED_FTRACE_IN_PERF();
	ASSERT_EQ(0, set_traced_function(HOOKED "\n"));
	must(!uname(&system));
	work_meanwhile(&family, map_code_and_run, TRACING "current_tracer", "function", "nop");
	ASSERT_EQ(0, set_traced_function(NULL));
	expect_missed(_metadata, &family, strstr(system.version, "PREEMPT_RT"));
}

TEST_HARNESS_MAIN
