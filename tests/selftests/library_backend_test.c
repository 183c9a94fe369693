// SPDX-License-Identifier: GPL-2.0
/* kinperf_perf_event_open(): a drop-in for the system call, which declines late where it must. */
#include <dirent.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "helpers/library.h"
#include "helpers/user.h"

SUITE(library_backend);

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define PAGES 300
#define THREADS 4

#define FAULTS(...)                                                         \
	(&(struct perf_event_attr){ .size = sizeof(struct perf_event_attr), \
				    .type = PERF_TYPE_SOFTWARE,             \
				    .config = PERF_COUNT_SW_PAGE_FAULTS,    \
				    .inherit = 1,                           \
				    .exclude_kernel = 1,                    \
				    __VA_ARGS__ })
#define COUNTER() FAULTS(.disabled = 1)
#define SAMPLER(period) FAULTS(.disabled = 1, .sample_period = period)
/* The backend declines these three, and native perf refuses the last as a sibling. */
#define DECLINED_COUNTER() FAULTS(.inherit_stat = 1)
#define DECLINED_SAMPLER() FAULTS(.disabled = 1, .sample_period = 1, .inherit_stat = 1)
#define IMPOSSIBLE_SIBLING() FAULTS(.exclusive = 1)

/* Returns the fd or a negative errno. */
static int try_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		    unsigned long flags)
{
	const int fd = kinperf_perf_event_open(attr, pid, cpu, group_fd, flags);

	must(fd >= -1);
	return fd < 0 ? -errno : fd;
}

static int open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	const int fd = try_open(attr, pid, cpu, group_fd, 0);

	must(fd >= 0);
	return fd;
}

/* Unlike an ioctl, this does not use the event. */
static bool is_served(int fd)
{
	char path[64], name[64] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	must(readlink(path, name, sizeof(name) - 1) > 0);
	if (!strcmp(name, "anon_inode:[kinperf_event]"))
		return true;
	must(!strcmp(name, "anon_inode:[perf_event]"));
	return false;
}

static int count_fds(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	must(folder);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static int lowest_free_fd(void)
{
	const int fd = dup(STDOUT_FILENO);

	close(fd);
	return fd;
}

static __u64 read_value(int fd)
{
	__u64 value;

	must(read(fd, &value, sizeof(value)) == sizeof(value));
	return value;
}

static void set_fd_limit(rlim_t count)
{
	must(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ count, 1 << 16 }));
}

CASE(library_backend, served_and_declined_events_open_as_the_system_call_does)
{
	struct child child = toucher_start(PAGES);

	for (int i = 0; i < 4; i++) {
		const bool served = i & 1, close_on_exec = i & 2;
		const int hole = dup(STDOUT_FILENO), above = dup(STDOUT_FILENO);
		const int before = count_fds();

		close(hole);
		errno = EDOM;
		ASSERT_EQ(hole, kinperf_perf_event_open(served ? FAULTS() : DECLINED_COUNTER(),
							child.pid, -1, -1,
							close_on_exec ? PERF_FLAG_FD_CLOEXEC : 0));
		EXPECT_EQ(EDOM, errno);
		EXPECT_EQ(before, count_fds());
		EXPECT_EQ(served, is_served(hole));
		EXPECT_EQ(close_on_exec ? FD_CLOEXEC : 0, fcntl(hole, F_GETFD));
		child_step(&child);
		EXPECT_COUNT("faults", read_value(hole), PAGES);
		close(above);
	}
}

CASE(library_backend, bad_requests_get_perfs_errors_and_leave_no_fd)
{
	struct perf_event_attr *tiny = COUNTER();
	const int before = count_fds();

	tiny->size = 8;
	EXPECT_EQ(-EFAULT, try_open(NULL, 0, -1, -1, 0));
	EXPECT_EQ(-E2BIG, try_open(tiny, 0, -1, -1, 0));
	EXPECT_EQ(-EINVAL, try_open(COUNTER(), 0, -1, -1, 1 << 20));
	EXPECT_EQ(-EINVAL, try_open(COUNTER(), -1, -1, -1, 0));
	EXPECT_EQ(-ESRCH, try_open(COUNTER(), INT32_MAX, -1, -1, 0));
	EXPECT_EQ(-EBADF, try_open(COUNTER(), 0, -1, lowest_free_fd(), 0));
	EXPECT_EQ(before, count_fds());

	/* With a native partner open, perf sees a request first. */
	open_event(DECLINED_SAMPLER(), 0, -1, -1);
	tiny->size = 8;
	EXPECT_EQ(-EFAULT, try_open(NULL, 0, -1, -1, 0));
	EXPECT_EQ(-E2BIG, try_open(tiny, 0, -1, -1, 0));
}

CASE(library_backend, the_last_fd_is_usable)
{
	const int last = lowest_free_fd();

	set_fd_limit(last + 1);
	EXPECT_EQ(last, try_open(COUNTER(), 0, -1, -1, 0));
	EXPECT_EQ(-EMFILE, try_open(COUNTER(), 0, -1, -1, 0));
}

/* Whether an ordinary user's counter was served, and their tracepoint opened natively. */
static bool user_gets(bool is_counter_served)
{
	struct perf_event_attr tracepoint = native_attr(getppid_calls());
	const pid_t pid = fork_tied();
	int status;

	tracepoint.exclude_kernel = 1;
	tracepoint.inherit = 1;
	if (!pid) {
		become_user(USER);
		_exit(is_served(open_event(&tracepoint, 0, -1, -1)) ||
		      is_served(open_event(COUNTER(), 0, -1, -1)) != is_counter_served);
	}
	return waitpid(pid, &status, 0) == pid && !status;
}

CASE(library_backend, a_user_without_the_device_or_the_right_gets_native_perf)
{
	char before[16];

	must(read_text(before, sizeof(before), PARANOID) >= 0 && !write_text("2", PARANOID));
	EXPECT_TRUE(user_gets(false));
	grant_device_to_group();
	EXPECT_TRUE(user_gets(true));
	must(!write_text(before, PARANOID));
}

CASE(library_backend, a_declined_sibling_takes_its_group_to_native_perf)
{
	struct child child = toucher_start(PAGES);
	const int leader = try_open(FAULTS(.disabled = 1, .read_format = PERF_FORMAT_GROUP),
				    child.pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	const int second = open_event(FAULTS(.exclude_hv = 1), child.pid, -1, leader);
	const int other = open_event(COUNTER(), child.pid, -1, -1);
	const int expected = lowest_free_fd(), before = count_fds();
	__u64 values[5];

	must(!fcntl(second, F_SETFL, O_NONBLOCK) && !fcntl(second, F_SETSIG, SIGRTMIN) &&
	     !fcntl(second, F_SETOWN, getpid()));
	EXPECT_TRUE(is_served(leader) && is_served(second));
	ASSERT_EQ(expected, try_open(DECLINED_COUNTER(), child.pid, -1, leader, 0));
	EXPECT_EQ(before + 1, count_fds());
	EXPECT_FALSE(is_served(leader) || is_served(second) || is_served(expected));
	EXPECT_TRUE(is_served(other));
	EXPECT_EQ(FD_CLOEXEC, fcntl(leader, F_GETFD));
	EXPECT_EQ(0, fcntl(second, F_GETFD) | fcntl(expected, F_GETFD));
	EXPECT_EQ(O_RDWR, fcntl(leader, F_GETFL));
	EXPECT_EQ(O_RDWR | O_NONBLOCK, fcntl(second, F_GETFL));
	EXPECT_EQ(SIGRTMIN, fcntl(second, F_GETSIG));
	EXPECT_EQ(getpid(), fcntl(second, F_GETOWN));

	must(!ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));
	child_step(&child);
	ASSERT_EQ(4 * sizeof(__u64), read(leader, values, sizeof(values)));
	for (int i = 1; i <= 3; i++)
		EXPECT_COUNT("a member's faults", values[i], PAGES);
}

CASE(library_backend, a_group_that_cannot_move_stays_as_it_was)
{
	struct child child = toucher_start(PAGES);
	const int leader = open_event(COUNTER(), child.pid, -1, -1);
	const int second = open_event(FAULTS(), child.pid, -1, leader);
	const int before = count_fds();
	int copy;

	EXPECT_EQ(-EINVAL, try_open(IMPOSSIBLE_SIBLING(), child.pid, -1, leader, 0));
	set_fd_limit(lowest_free_fd() + 3);
	EXPECT_EQ(-EMFILE, try_open(DECLINED_COUNTER(), child.pid, -1, leader, 0));
	set_fd_limit(1024);
	copy = dup(second);
	EXPECT_EQ(-EOPNOTSUPP, try_open(DECLINED_COUNTER(), child.pid, -1, leader, 0));
	close(second);
	EXPECT_EQ(-EOPNOTSUPP, try_open(DECLINED_COUNTER(), child.pid, -1, leader, 0));
	must(dup2(copy, second) == second);
	close(copy);
	read_value(second);
	EXPECT_EQ(-EOPNOTSUPP, try_open(DECLINED_COUNTER(), child.pid, -1, leader, 0));

	EXPECT_EQ(before, count_fds());
	EXPECT_TRUE(is_served(leader) && is_served(second));
	must(!ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));
	child_step(&child);
	EXPECT_COUNT("the sibling's faults", read_value(second), PAGES);
}

CASE(library_backend, a_number_that_was_reused_is_left_alone)
{
	const int leader = open_event(COUNTER(), 0, -1, -1);
	const int stranger = open_event(COUNTER(), getppid(), -1, -1);
	const int now_a_stream = open_event(FAULTS(), 0, -1, leader);
	const int now_an_event = open_event(FAULTS(), 0, -1, leader);

	must(dup2(STDOUT_FILENO, now_a_stream) >= 0 && dup2(stranger, now_an_event) >= 0);
	close(stranger);
	open_event(DECLINED_COUNTER(), 0, -1, leader);
	EXPECT_FALSE(is_served(leader));
	EXPECT_TRUE(is_served(now_an_event));
	EXPECT_EQ(0, write(now_a_stream, "", 0));
}

static pthread_barrier_t barrier;

static void *open_declined_sibling(void *leader)
{
	pthread_barrier_wait(&barrier);
	open_event(DECLINED_COUNTER(), getpid(), -1, *(int *)leader);
	return NULL;
}

/* perf refuses a sibling that is on another task than its leader. */
CASE(library_backend, pid_0_still_means_the_thread_that_opened_the_event)
{
	pthread_t thread;
	int leader;

	must(!pthread_barrier_init(&barrier, NULL, 2));
	thread = thread_start(open_declined_sibling, &leader);
	leader = open_event(COUNTER(), 0, -1, -1);
	pthread_barrier_wait(&barrier);
	thread_join(thread);
	EXPECT_FALSE(is_served(leader));
}

CASE(library_backend, a_declined_sampler_can_share_a_ring_with_earlier_and_later_events)
{
	const int cpu = online_cpu(0);
	struct child child, other;
	struct perf_event_mmap_page *ring;
	int fds[3], unrelated;

	must(!move_to_cpu(cpu));
	child = toucher_start(PAGES);
	other = toucher_start(PAGES);
	unrelated = open_event(SAMPLER(1), other.pid, -1, -1);
	fds[0] = open_event(SAMPLER(1), child.pid, cpu, -1);
	EXPECT_TRUE(is_served(fds[0]));
	fds[1] = open_event(DECLINED_SAMPLER(), child.pid, cpu, -1);
	fds[2] = open_event(SAMPLER(1), child.pid, cpu, -1);
	EXPECT_TRUE(is_served(unrelated));

	ring = mmap(NULL, 9 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);
	ASSERT_NE(MAP_FAILED, ring);
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, i ? ioctl(fds[i], PERF_EVENT_IOC_SET_OUTPUT, fds[0]) : 0);
		must(!ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0));
	}
	child_step(&child);
	EXPECT_COUNT("samples", ring->data_head / sizeof(struct perf_event_header), 3 * PAGES);

	munmap(ring, 9 * getpagesize());
	for (int i = 0; i < 3; i++)
		close(fds[i]);
	EXPECT_TRUE(is_served(open_event(SAMPLER(1), child.pid, cpu, -1)));
}

CASE(library_backend, with_any_cpu_only_the_same_tasks_unused_events_are_partners)
{
	struct child child = toucher_start(PAGES), other = toucher_start(PAGES);
	const int partner = open_event(SAMPLER(1), child.pid, -1, -1);
	const int used = open_event(SAMPLER(2), child.pid, -1, -1);
	const int on_one_cpu = open_event(SAMPLER(1), child.pid, online_cpu(0), -1);
	const int on_other_task = open_event(SAMPLER(1), other.pid, -1, -1);

	read_value(used);
	open_event(DECLINED_SAMPLER(), child.pid, -1, -1);
	EXPECT_FALSE(is_served(partner));
	EXPECT_TRUE(is_served(used) && is_served(on_one_cpu) && is_served(on_other_task));
	EXPECT_TRUE(is_served(open_event(SAMPLER(1), other.pid, -1, -1)));
}

CASE(library_backend, copies_groups_and_their_own_partners_follow)
{
	const int first = online_cpu(0), second = online_cpu(1);
	struct child child = toucher_start(PAGES);
	int fds[5];

	NEED(first != second, "needs two CPUs");
	fds[0] = open_event(SAMPLER(1), child.pid, first, -1);
	fds[1] = open_event(SAMPLER(1), child.pid, second, -1);
	fds[2] = open_event(FAULTS(), child.pid, second, fds[1]);
	fds[3] = open_event(SAMPLER(7), child.pid, second, -1);
	fds[4] = open_event(DECLINED_SAMPLER(), -1, first, -1);
	for (int i = 0; i < 5; i++)
		EXPECT_FALSE(is_served(fds[i]));
}

CASE(library_backend, events_that_write_nothing_of_a_task_move_nothing)
{
	struct perf_event_attr side_band = {
		.size = sizeof(side_band),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_id_all = 1,
		.bpf_event = 1,
	};
	const int cpu = online_cpu(0), earlier = open_event(SAMPLER(1), 0, cpu, -1);

	open_event(&side_band, 0, cpu, -1);
	open_event(DECLINED_COUNTER(), -1, cpu, -1);
	EXPECT_TRUE(is_served(earlier));
	EXPECT_TRUE(is_served(open_event(SAMPLER(1), 0, cpu, -1)));
}

CASE(library_backend, the_calls_for_each_fd_do_not_grow_with_their_number)
{
	const int count = 1000, cpu = online_cpu(0);
	struct child child = toucher_start(PAGES);
	const struct kinperf_event ioctls = { .type = PERF_TYPE_TRACEPOINT,
					      .config = tracepoint_id("syscalls/sys_enter_ioctl") };
	const int oracle = native_open(ioctls, 0), first = lowest_free_fd();
	int nr_served = 0;

	set_fd_limit(4 * count);
	for (int i = 0; i < count; i++) {
		const int fd = open_event(COUNTER(), child.pid, cpu, -1);

		if (i % 2)
			read_value(fd);
	}
	for (int i = 0; i < count; i++)
		open_event(DECLINED_SAMPLER(), child.pid, cpu, -1);
	for (int i = 0; i < count; i++)
		nr_served += is_served(first + i);
	EXPECT_COUNT("used events, which stay", nr_served, count / 2);
	EXPECT_BETWEEN("ioctls", native_read(oracle).value, 2 * count, 12 * count);
}

static bool must_stop;
static pid_t targets[THREADS];

static void *move_groups(void *target)
{
	const pid_t pid = *(pid_t *)target;

	do {
		const int leader = open_event(COUNTER(), pid, -1, -1);
		const bool was_served = is_served(leader);
		/* A fork may hold a second reference to the leader. */
		const int sibling = try_open(DECLINED_COUNTER(), pid, -1, leader, 0);

		must(was_served && (sibling >= 0 || sibling == -EOPNOTSUPP));
		must(is_served(leader) == (sibling < 0));
		if (sibling >= 0)
			close(sibling);
		close(leader);
	} while (!load(must_stop));
	return NULL;
}

static bool has_device_open(void)
{
	struct kinperf_info info = { .size = sizeof(info) };

	for (int fd = 0; fd < 64; fd++)
		if (!ioctl(fd, KINPERF_IOC_INFO, &info))
			return true;
	return false;
}

static void open_in_fork_handler(void)
{
	close(open_event(DECLINED_COUNTER(), 0, -1, -1));
}

CASE(library_backend, threads_and_forks_may_open_at_once)
{
	pthread_t threads[THREADS];
	int before;

	for (int i = 0; i < THREADS; i++)
		targets[i] = toucher_start(1).pid;
	before = count_fds();
	/* These come before the library's own, and so run while it is locked. */
	must(!pthread_atfork(open_in_fork_handler, NULL, open_in_fork_handler));
	open_in_fork_handler();
	for (int i = 0; i < THREADS; i++)
		threads[i] = thread_start(move_groups, &targets[i]);
	for (int i = 0; i < 20; i++) {
		const pid_t pid = fork_tied();

		if (!pid)
			_exit(has_device_open() || !is_served(open_event(COUNTER(), 0, -1, -1)));
		reap(pid);
	}
	store(must_stop, true);
	for (int i = 0; i < THREADS; i++)
		thread_join(threads[i]);
	EXPECT_EQ(before, count_fds());
}

TEST_HARNESS_MAIN
