// SPDX-License-Identifier: GPL-2.0
/* kinperf_kill() on real trees. tests/host/kill_test.c has the races with reused pids. */
#include <libkinperf.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "helpers/test.h"
#include "helpers/holdup.h"

#define UNUSED_UID 54321

SUITE(killing);
HOLDUP_SUITE(killing_a_creator);

static struct kinperf_error error;
static uint64_t listing_work; /* calls of MEMBERS, and the entries that they gave */

/* The library's calls come here too. */
int ioctl(int fd, unsigned long request, ...)
{
	struct kinperf_members *page;
	va_list arguments;
	int result;

	va_start(arguments, request);
	page = va_arg(arguments, void *);
	va_end(arguments);
	result = syscall(SYS_ioctl, fd, request, page);
	if (!result && request == KINPERF_IOC_MEMBERS)
		listing_work += 1 + page->nr_members;
	return result;
}

static struct kinperf_family *follow(const struct child *child)
{
	struct kinperf_family *family = kinperf_open("cs", NULL, &error);

	must(family && !kinperf_attach(family, child->pid, KINPERF_SCOPE_TREE, NULL, &error));
	/* Orphans come here, so that wait() can tell whether any is left. */
	must(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	child_release(child);
	return family;
}

static struct kinperf_status status_of(const struct kinperf_family *family)
{
	struct kinperf_status status = { .size = sizeof(status) };

	kinperf_get_status(family, &status);
	return status;
}

static bool no_child_is_left(void)
{
	pid_t pid;

	while ((pid = waitpid(-1, NULL, WNOHANG)) > 0)
		;
	return pid < 0 && errno == ECHILD;
}

/* It ends when the test does, whatever became of that. */
static void fork_up_to_limit(pid_t test, rlim_t limit)
{
	must(!setrlimit(RLIMIT_NPROC, &(struct rlimit){ limit, limit }) && !setuid(UNUSED_UID));
	while (!kill(test, 0) || errno == EPERM)
		if (fork() < 0)
			sleep_ms(5);
	_exit(0);
}

CASE(killing, ends_a_tree_that_refills_itself_with_few_fds_to_spare)
{
	struct kinperf_family *family;
	pid_t test = getpid();
	struct child root;

	if (child_fork(&root))
		fork_up_to_limit(test, 24);
	family = follow(&root);
	/* The dead free their places at once. */
	signal(SIGCHLD, SIG_IGN);
	ASSERT_TRUE(eventually(status_of(family).members == 24));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 10, 10 }));
	EXPECT_BETWEEN("killed", kinperf_kill(family, SIGKILL, &error), 24, 100000);
	EXPECT_TRUE(eventually(no_child_is_left()));
	EXPECT_EQ(1, kinperf_wait(family, PATIENCE / MS));
	outsider_await_burst();
}

CASE(killing, takes_one_fd_and_work_in_proportion_to_the_tree)
{
	const unsigned int processes = 100;
	struct kinperf_family *family;
	struct child root;
	int free_fd;

	if (child_fork(&root)) {
		unsigned int made = 1;

		while (made < processes && fork())
			made++;
		alarm(PATIENCE / MS / 1000);
		for (;;)
			pause();
	}
	family = follow(&root);
	ASSERT_TRUE(eventually(status_of(family).members == processes));
	free_fd = dup(STDERR_FILENO);
	close(free_fd);
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ free_fd + 1, free_fd + 1 }));
	EXPECT_EQ(processes, kinperf_kill(family, SIGKILL, &error));
	/* Each is found, confirmed, and perhaps seen dying in one more round. */
	EXPECT_BETWEEN("listing work", listing_work, 4 * processes, 6 * processes + 10);
	EXPECT_TRUE(eventually(no_child_is_left()));
}

CASE(killing, catches_a_daemon_that_keeps_changing_its_pid)
{
	struct kinperf_family *family;
	pid_t test = getpid();
	struct child root;

	if (child_fork(&root)) {
		while (!kill(test, 0) && !fork())
			setsid();
		_exit(0);
	}
	family = follow(&root);
	signal(SIGCHLD, SIG_IGN);
	ASSERT_TRUE(eventually(status_of(family).born > 10));
	EXPECT_GE(kinperf_kill(family, SIGKILL, &error), 1);
	EXPECT_TRUE(eventually(no_child_is_left()));
	outsider_await_burst();
}

static int *received;

static void count_signal(int number)
{
	increment(*received);
}

CASE(killing, signals_each_process_once_and_the_caller_too)
{
	struct kinperf_family *family;
	struct child root, sibling;

	/* A real-time signal queues, so a second one would show. */
	received = shared_memory(sizeof(*received));
	signal(SIGRTMIN, count_signal);
	if (child_fork(&sibling))
		_exit(0);
	if (child_fork(&root)) {
		for (int i = 0; i < 3; i++)
			fork_tied();
		start_idle_threads(2);
		for (;;)
			pause();
	}
	family = follow(&root);
	ASSERT_TRUE(eventually(status_of(family).members == 8 * 3));
	ASSERT_EQ(0, kinperf_join(family, &error));
	EXPECT_EQ(9, kinperf_kill(family, SIGRTMIN, &error));
	EXPECT_TRUE(eventually(load(*received) >= 9));
	child_finish(&sibling);
	outsider_await_burst();
	EXPECT_COUNT("signals", load(*received), 9);
	EXPECT_EQ(8, kinperf_kill_others(family, SIGRTMIN, &error));
	EXPECT_TRUE(eventually(load(*received) >= 17));
	outsider_await_burst();
	EXPECT_COUNT("signals", load(*received), 17);
	EXPECT_EQ(-EINVAL, kinperf_kill(family, 1000, &error));
}

CASE(killing, names_a_process_that_it_may_not_signal)
{
	struct kinperf_family *family;
	struct child root;
	char words[32];

	if (child_fork(&root)) {
		child_pause();
		_exit(0);
	}
	family = follow(&root);
	child_await_pause(&root);
	ASSERT_EQ(0, setuid(UNUSED_UID));
	EXPECT_EQ(-EPERM, kinperf_kill(family, SIGTERM, &error));
	snprintf(words, sizeof(words), "pid %d;", root.pid);
	EXPECT_NE(NULL, strstr(error.message, words));
	child_finish(&root);
}

static struct kinperf_family *family_with_held_birth;

/* The library's sleeps come here. The first lets the birth go on, and lasts until it is over. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int usleep(useconds_t length)
{
	const struct kinperf_family *family = family_with_held_birth;

	family_with_held_birth = NULL;
	if (family) {
		holdup_end(BIRTH_HOLDUP);
		must(eventually(status_of(family).born));
	}
	return nanosleep(&(struct timespec){ length / 1000000, length % 1000000 * 1000L }, NULL);
}

CASE(killing_a_creator, ends_the_child_that_it_was_about_to_have)
{
	struct kinperf_family *family;
	struct child creator;

	NEED(nr_online_cpus() > 1, "needs two CPUs");
	NEED_TEST_MODULE(BIRTH_HOLDUP);
	if (child_fork(&creator)) {
		must(!move_to_cpu(online_cpu(1)));
		child_pause();
		must(fork() >= 0);
		sleep_ms(2 * PATIENCE / MS);
		_exit(0);
	}
	family = follow(&creator);
	child_await_pause(&creator);
	test_module_set(BIRTH_HOLDUP, "creator", creator.pid);
	holdup_begin(BIRTH_HOLDUP);
	child_release(&creator);
	ASSERT_TRUE(holdup_is_reached(BIRTH_HOLDUP));

	family_with_held_birth = family;
	EXPECT_COUNT("killed", kinperf_kill(family, SIGKILL, &error), 2);
	ASSERT_EQ(NULL, family_with_held_birth);
	EXPECT_TRUE(eventually(no_child_is_left()));
}

TEST_HARNESS_MAIN
