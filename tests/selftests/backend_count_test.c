// SPDX-License-Identifier: GPL-2.0
/* The backend's counting: which events share a family, what is declined, and who may have what. */
#include <sys/resource.h>

#include "helpers/test.h"
#include "helpers/user.h"
#include "helpers/view.h"

#define PAGES 100

SUITE(backend);

static void touch_in_a_child(void)
{
	const pid_t pid = fork_tied();

	if (!pid) {
		touch_pages(PAGES);
		_exit(0);
	}
	reap(pid);
}

/* At each step it has a child that makes faults and exits. */
static struct child start_parent(void)
{
	struct child child;

	if (child_fork(&child)) {
		for (;;) {
			touch_in_a_child();
			child_pause();
		}
	}
	return child;
}

CASE(backend, a_group_on_a_stopped_child_reads_whole_after_its_exit)
{
	const pid_t pid = fork_tied();
	struct readout readouts[NR_SIDES];
	int leaders[NR_SIDES];

	if (!pid) {
		raise(SIGSTOP);
		touch_in_a_child();
		call_getppid(50);
		_exit(0);
	}
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	await_asleep(pid);
	for_each_side(side) {
		leaders[side] = view_on(side,
					FAULT_VIEW(.read_format = PERF_FORMAT_GROUP | BOTH_TIMES),
					pid, -1, -1);
		view_on(side, SOFTWARE_VIEW(PAGE_FAULTS_MIN), pid, -1, leaders[side]);
		view_on(side, ATTR(PERF_TYPE_TRACEPOINT, getppid_calls().config), pid, -1,
			leaders[side]);
	}
	kill(pid, SIGCONT);
	reap(pid);
	outsider_await_burst();
	for_each_side(side)
		readouts[side] = view_read(leaders[side]);
	EXPECT_COUNT("events", readouts[BACKEND].word[0], 3);
	EXPECT_BETWEEN("time running", readouts[BACKEND].word[2], readouts[BACKEND].word[1] ?: 1,
		       readouts[BACKEND].word[1]);
	EXPECT_BETWEEN("native faults", readouts[NATIVE].word[3], PAGES, 2 * PAGES);
	for (int i = 3; i < 6; i++)
		EXPECT_COUNT("a value", readouts[BACKEND].word[i], readouts[NATIVE].word[i]);
	EXPECT_EQ(POLLHUP, view_poll(leaders[BACKEND]));
}

CASE(backend, reset_also_forgets_children_that_have_exited)
{
	const struct child parent = start_parent();
	int fds[NR_SIDES];

	/* Keeps perf from swapping the parent's events for its child's. */
	view_on(NATIVE, &(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE }, parent.pid, -1,
		-1);
	for_each_side(side)
		fds[side] = view_on(side, FAULT_VIEW(), parent.pid, -1, -1);
	child_step(&parent);
	for_each_side(side)
		view_control(fds[side], PERF_EVENT_IOC_RESET, 0);
	EXPECT_COUNT("after RESET", view_value(fds[BACKEND]), 0);
	EXPECT_BETWEEN("natively", view_value(fds[NATIVE]), PAGES, 2 * PAGES);
}

CASE(backend, hundreds_of_fds_on_one_task_are_one_family)
{
	const struct child toucher = toucher_start(PAGES);
	int fds[300];

	ASSERT_TRUE(no_family_is_left());
	set_parameter("max_user_families", 1);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = view_on(BACKEND, FAULT_VIEW(.disabled = i % 2), toucher.pid,
				 i % 3 ? -1 : online_cpu(0), -1);
	EXPECT_COUNT("families", device_info().nr_families, 1);
	child_step(&toucher);
	for (size_t i = 1; i < ARRAY_SIZE(fds); i += 3) {
		const __u64 expected = i % 2 ? 0 : PAGES;

		EXPECT_EQ(expected, view_value(fds[i]));
	}
	EXPECT_EQ(-EOPNOTSUPP, try_view(FAULT_VIEW(), 0));
	EXPECT_STREQ("max_user_families", view_field);
}

CASE(backend, an_event_counts_no_child_that_is_older_than_it)
{
	struct child parent;
	int older, newer;

	if (child_fork(&parent)) {
		if (fork_tied())
			pause();
		for (;;) {
			touch_pages(PAGES);
			child_pause();
		}
	}
	older = view_open(FAULT_VIEW(), parent.pid);
	child_step(&parent);
	newer = view_open(FAULT_VIEW(), parent.pid);
	EXPECT_EQ(-EOPNOTSUPP, try_view_on(BACKEND, FAULT_VIEW(), parent.pid, -1, older));
	child_step(&parent);
	EXPECT_BETWEEN("the older event", view_value(older), 2 * PAGES, 3 * PAGES);
	EXPECT_COUNT("the newer one", view_value(newer), 0);
}

CASE(backend, a_running_event_loses_nothing_while_others_come_and_go)
{
	bool *is_done = shared_memory(sizeof(*is_done));
	struct child worker;
	int fds[NR_SIDES];

	if (child_fork(&worker)) {
		while (!load(*is_done)) {
			touch_pages(10);
			relax();
		}
		child_pause();
	}
	for_each_side(side)
		fds[side] = view_on(side, SOFTWARE_VIEW(PAGE_FAULTS_MIN), worker.pid, -1, -1);
	child_release(&worker);
	for (int i = 0; i < 20; i++) {
		const int other =
			view_open(i % 2 ? SOFTWARE_VIEW(PAGE_FAULTS_MAJ) :
					  SOFTWARE_VIEW(TASK_CLOCK, .sample_period = MS + i),
				  worker.pid);

		sleep_ms(2);
		close(other);
	}
	store(*is_done, true);
	child_await_pause(&worker);
	EXPECT_GT(view_value(fds[NATIVE]), 0);
	EXPECT_COUNT("faults", view_value(fds[BACKEND]), view_value(fds[NATIVE]));
}

CASE(backend, a_declined_request_names_its_field)
{
	const struct {
		const char *field;
		struct perf_event_attr *attr;
	} cases[] = {
		{ "inherit", &(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE } },
		{ "type", ATTR(PERF_TYPE_BREAKPOINT, 0) },
		{ "type", SOFTWARE_VIEW(BPF_OUTPUT) },
		{ "type", ATTR(KINPERF_TYPE_RESOURCE, 0) },
		{ "config1", FAULT_VIEW(.config1 = 1) },
		{ "precise_ip", FAULT_VIEW(.precise_ip = 1) },
		{ "exclusive", FAULT_VIEW(.exclusive = 1) },
		{ "inherit_stat", FAULT_VIEW(.inherit_stat = 1) },
		{ "exclude_user", FAULT_VIEW(.exclude_user = 1) },
		{ "context_switch", FAULT_VIEW(.context_switch = 1) },
		{ "write_backward", FAULT_VIEW(.write_backward = 1) },
		{ "namespaces", FAULT_VIEW(.namespaces = 1) },
		{ "attr", FAULT_VIEW(.aux_watermark = 1) },
		{ "freq", FAULT_VIEW(.freq = 1, .sample_freq = 100) },
		{ "sample_period",
		  ATTR(PERF_TYPE_TRACEPOINT, getppid_calls().config, .sample_period = 1) },
		{ "max_sample_rate", SOFTWARE_VIEW(CPU_CLOCK, .sample_period = 1) },
		{ "sample_type",
		  FAULT_VIEW(.sample_period = 1, .sample_type = PERF_SAMPLE_WEIGHT) },
		{ "sample_type", FAULT_VIEW(.sample_period = 1,
					    .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID) },
		{ "sample_max_stack", FAULT_VIEW(.sample_max_stack = 128) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(-EOPNOTSUPP, try_view(cases[i].attr, 0));
		EXPECT_STREQ(cases[i].field, view_field);
	}
	EXPECT_EQ(-EOPNOTSUPP, try_view_on(BACKEND, FAULT_VIEW(), -1, 0, -1));
	EXPECT_STREQ("pid", view_field);
	EXPECT_EQ(-EOPNOTSUPP, try_view_on(BACKEND, FAULT_VIEW(), 0, -1,
					   view_on(NATIVE, FAULT_VIEW(), 0, -1, -1)));
	EXPECT_STREQ("group_fd", view_field);
}

CASE(backend, a_malformed_request_gets_perfs_errno)
{
	struct perf_event_attr *const attrs[] = {
		NULL,
		&(struct perf_event_attr){ .size = 8 },
		ATTR(PERF_TYPE_SOFTWARE, 1000),
		FAULT_VIEW(.sample_type = 1ULL << 62),
		FAULT_VIEW(.sample_type = PERF_SAMPLE_REGS_USER),
		FAULT_VIEW(.sample_type = PERF_SAMPLE_STACK_USER, .sample_stack_user = 9),
		FAULT_VIEW(.sample_period = 1ULL << 63),
		FAULT_VIEW(.use_clockid = 1, .clockid = 99),
	};

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++) {
		struct perf_event_attr copy = attrs[i] ? *attrs[i] : (struct perf_event_attr){};
		const int native = try_view_on(NATIVE, attrs[i] ? &copy : NULL, 0, -1, -1);

		EXPECT_LT(native, 0);
		EXPECT_EQ(native, try_view(attrs[i], 0));
	}
	EXPECT_EQ(-ESRCH, try_view(FAULT_VIEW(), INT32_MAX));
	EXPECT_EQ(-EBADF, try_view_on(BACKEND, FAULT_VIEW(), 0, -1, STDOUT_FILENO));
}

CASE(backend, an_ordinary_user_has_kinperfs_rights_and_cannot_borrow_roots)
{
	const struct child roots_task = toucher_start(PAGES);
	struct perf_event_attr *with_kernel = FAULT_VIEW(),
			       *tracepoint = ATTR(PERF_TYPE_TRACEPOINT, getppid_calls().config);
	const int roots_event = view_open(FAULT_VIEW(), 0);
	struct child own_task;
	int own;

	view_map(roots_event, 1);
	grant_device_to_group();
	become_user(USER);
	with_kernel->exclude_kernel = 0;
	EXPECT_EQ(-EACCES, try_view(with_kernel, 0));
	EXPECT_STREQ("exclude_kernel", view_field);
	EXPECT_EQ(-EACCES, try_view(tracepoint, 0));
	EXPECT_EQ(-EACCES, try_view(FAULT_VIEW(), roots_task.pid));
	EXPECT_STREQ("pid", view_field);
	EXPECT_EQ(-EACCES, try_view_on(BACKEND, FAULT_VIEW(), 0, -1, roots_event));
	EXPECT_EQ(-EACCES, try_ioctl(view_open(FAULT_VIEW(), 0), PERF_EVENT_IOC_SET_OUTPUT,
				     (void *)(long)roots_event));

	own_task = toucher_start(PAGES);
	own = view_open(FAULT_VIEW(), own_task.pid);
	child_step(&own_task);
	EXPECT_COUNT("the user's own faults", view_value(own), PAGES);
}

CASE(backend, an_ordinary_user_may_lock_what_perf_allows_for_each_cpu)
{
	const size_t pages = (512 << 10) / getpagesize();

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){}));
	grant_device_to_group();
	become_user(OTHER_USER);
	for (int i = 0; i < nr_online_cpus(); i++)
		view_map(view_open(FAULT_VIEW(), 0), pages);
	EXPECT_EQ(-EPERM, try_view_map(view_open(FAULT_VIEW(), 0), 2, PROT_READ | PROT_WRITE,
				       MAP_SHARED, 0));
}

CASE(backend, a_lost_task_fails_the_read)
{
	const struct child parent = start_parent();
	const int fd = view_open(FAULT_VIEW(), parent.pid);
	struct view_ring *ring = view_map(fd, 1);
	const struct perf_event_header *record;
	__u64 value;

	set_parameter("max_members", 0);
	child_step(&parent);
	EXPECT_EQ(-1, read(fd, &value, sizeof(value)));
	EXPECT_EQ(ENODATA, errno);
	EXPECT_TRUE(view_poll(fd) & POLLERR);
	record = view_take(ring);
	ASSERT_NE(NULL, record);
	EXPECT_EQ(PERF_RECORD_LOST, record->type);
}

TEST_HARNESS_MAIN
