// SPDX-License-Identifier: GPL-2.0
/* Conversion to and from perf_event_attr: perf and kinperf must count the same from either side. */
#include <sys/wait.h>

#include "helpers/library.h"

SUITE(library_attr);

static struct kinperf_error error;

static void *toucher_thread(void *pages)
{
	touch_pages((long)pages);
	return NULL;
}

/* A different amount by each way to follow, in each mode, and on each side of its exec. */
static struct child start_workload(void)
{
	struct child child;
	pid_t pid;

	if (!child_fork(&child))
		return child;
	touch_pages(100);
	touch_pages_in_kernel(50);
	nap(3);
	thread_join(thread_start(toucher_thread, (void *)200));
	pid = fork_tied();
	if (!pid) {
		touch_pages(400);
		_exit(0);
	}
	reap(pid);
	/* It stops itself, so that both tools are read while it lives. */
	execlp("sh", "sh", "-c", "kill -STOP $$", NULL);
	_exit(1);
}

static void check_same_count(struct __test_metadata *_metadata, const struct kinperf_event *event,
			     const struct kinperf_options *options, struct perf_event_attr attr)
{
	struct kinperf_events *events;
	struct kinperf_family *family;
	struct child child;
	int native, status;
	__u64 count;

	/* The other lanes have an oracle for it. */
	if (attr.inherit_thread && !native_has_inherit_thread())
		return;
	events = kinperf_events_new();
	child = start_workload();
	ASSERT_EQ(0, kinperf_events_add(events, event, NULL));
	family = kinperf_create(events, options, &error);
	ASSERT_NE(NULL, family);
	attach(family, &child);
	native = try_native_open(&attr, child.pid, -1);
	ASSERT_GE(native, 0);
	child_release(&child);
	ASSERT_EQ(child.pid, waitpid(child.pid, &status, WUNTRACED));
	ASSERT_TRUE(WIFSTOPPED(status));
	await_asleep(child.pid);
	outsider_await_burst();

	ASSERT_EQ(sizeof(count), read(native, &count, sizeof(count)));
	EXPECT_EQ(attr.disabled && !attr.enable_on_exec, !count);
	EXPECT_COUNT(kinperf_events_name(events, 0), read_first(family), count);
	child_kill(&child);
	close(native);
	kinperf_close(family);
	kinperf_events_free(events);
}

#define SOFTWARE_ATTR(name, ...)                                                    \
	{                                                                           \
		.size = sizeof(struct perf_event_attr), .type = PERF_TYPE_SOFTWARE, \
		.config = PERF_COUNT_SW_##name, __VA_ARGS__                         \
	}

CASE(library_attr, a_family_from_an_attr_counts_what_perf_counts)
{
	static const struct perf_event_attr attrs[] = {
		SOFTWARE_ATTR(PAGE_FAULTS, .exclude_kernel = 1),
		SOFTWARE_ATTR(PAGE_FAULTS, .exclude_kernel = 1, .inherit = 1),
		SOFTWARE_ATTR(PAGE_FAULTS, .exclude_kernel = 1, .inherit = 1, .inherit_thread = 1),
		SOFTWARE_ATTR(PAGE_FAULTS, .exclude_user = 1, .pinned = 1, .exclude_hv = 1),
		SOFTWARE_ATTR(PAGE_FAULTS, .exclude_kernel = 1, .disabled = 1),
		SOFTWARE_ATTR(PAGE_FAULTS, .exclude_kernel = 1, .disabled = 1, .enable_on_exec = 1),
		SOFTWARE_ATTR(PAGE_FAULTS, .exclude_kernel = 1, .enable_on_exec = 1),
		SOFTWARE_ATTR(CONTEXT_SWITCHES, .exclude_user = 1),
	};

	for (size_t i = 0; i < sizeof(attrs) / sizeof(attrs[0]); i++) {
		struct kinperf_options options = { .size = sizeof(options) };
		struct kinperf_event event = { .size = sizeof(event) };

		ASSERT_EQ(0, kinperf_event_from_attr(&event, &options, &attrs[i], &error));
		check_same_count(_metadata, &event, &options, attrs[i]);
	}
}

CASE(library_attr, an_attr_from_a_family_counts_what_kinperf_counts)
{
	const struct {
		struct kinperf_event event;
		uint32_t flags, follow;
	} cases[] = {
		{ USER_FAULTS, 0, KINPERF_FOLLOW_ALL },
		{ USER_FAULTS, 0, KINPERF_FOLLOW_THREADS },
		{ USER_FAULTS, KINPERF_CREATE_DISABLED, KINPERF_FOLLOW_ALL },
		{ USER_FAULTS, KINPERF_CREATE_ENABLE_ON_EXEC, KINPERF_FOLLOW_NONE },
		{ SOFTWARE(PAGE_FAULTS, KERNEL_ONLY), 0, KINPERF_FOLLOW_NONE },
		{ SOFTWARE(CONTEXT_SWITCHES, USER_ONLY), 0, KINPERF_FOLLOW_NONE },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		const struct kinperf_options options = { .size = sizeof(options),
							 .flags = cases[i].flags,
							 .follow = cases[i].follow };
		struct perf_event_attr attr = { .size = sizeof(attr) };

		ASSERT_EQ(0, kinperf_event_to_attr(&cases[i].event, &options, &attr, &error));
		check_same_count(_metadata, &cases[i].event, &options, attr);
	}
}

CASE(library_attr, perf_takes_the_attr_of_a_sampling_family_with_the_modules_registers)
{
	struct kinperf_family *family =
		OPEN("cpu-clock/freq=100/", .ring_size = 16 * getpagesize(),
		     .follow = KINPERF_FOLLOW_NONE,
		     .records = KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM,
		     .sample_parts = KINPERF_SAMPLE_TOTALS | KINPERF_SAMPLE_USER_CHAIN |
				     KINPERF_SAMPLE_USER_STACK,
		     .stack_size = 512);
	struct kinperf_options options = { .size = sizeof(options) };
	struct kinperf_event event = { .size = sizeof(event) };
	struct perf_event_attr attr = { .size = sizeof(attr) };

	ASSERT_EQ(0, kinperf_get_options(family, &options));
	ASSERT_EQ(0, kinperf_events_get(kinperf_family_events(family), 0, &event));
	ASSERT_EQ(0, kinperf_event_to_attr(&event, &options, &attr, &error));
	EXPECT_EQ(kinperf_layout(family)->user_regs_mask, attr.sample_regs_user);
	EXPECT_GE(try_native_open(&attr, 0, -1), 0);
}

TEST_HARNESS_MAIN
