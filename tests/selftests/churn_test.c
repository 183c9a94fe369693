// SPDX-License-Identifier: GPL-2.0
/* ATTACH and close on a tree that forks, execs and exits at full speed, and keeps an account. */
#include "helpers/test.h"
#include "helpers/resource.h"

#define PLACES 128

/* A task is listed from just after its birth until just before its exit or exec. */
static struct account {
	pid_t tids[PLACES];
	bool hold;
	__u64 lives;
} * account;

static int account_fd;

static void map_account(int fd)
{
	account = mmap(NULL, sizeof(*account), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	must(account != MAP_FAILED);
	account_fd = fd;
}

static int sign_in(void)
{
	for (int place = 0; place < PLACES; place++)
		if (__sync_bool_compare_and_swap(&account->tids[place], 0, gettid()))
			return place;
	abort();
}

/* The test holds exits once ATTACH has returned, so that short lives can be checked too. */
static void sign_out(int place)
{
	while (load(account->hold))
		sleep_ms(3);
	store(account->tids[place], 0);
	increment(account->lives);
}

/* Each thread starts the next and ends, so no thread lasts for a scan to catch up with. */
static void *relay(void *unused)
{
	int place = sign_in();

	must(!pthread_detach(pthread_self()));
	sign_out(place);
	thread_start(relay, NULL);
	return NULL;
}

static void *live_briefly(void *naps)
{
	int place = sign_in();

	nap((long)naps);
	sign_out(place);
	return NULL;
}

static void *start_threads_for_ever(void *unused)
{
	sign_in();
	for (;;) {
		pthread_t threads[4];

		for (long i = 0; i < 4; i++)
			threads[i] = thread_start(live_briefly, (void *)(2 * i));
		for (int i = 0; i < 4; i++)
			thread_join(threads[i]);
	}
	return NULL;
}

/* Parents wait, since an orphan may rightly be left out. */
static void fork_a_line(int generations)
{
	pid_t pid = fork_tied();

	if (!pid) {
		int place = sign_in();

		if (generations > 1)
			fork_a_line(generations - 1);
		sign_out(place);
		_exit(0);
	}
	reap(pid);
}

static void *exec_again(void *unused)
{
	char fd[16];

	snprintf(fd, sizeof(fd), "%d", account_fd);
	sign_out(sign_in());
	execl("/proc/self/exe", "churn_test", "--exec-again", fd, NULL);
	abort();
}

static pid_t start_churn(bool with_processes)
{
	int fd = memfd_create("account", 0);
	pid_t root;

	must(!ftruncate(fd, sizeof(*account)));
	map_account(fd);
	root = fork_tied();
	if (root)
		return root;

	must(!setpgid(0, 0));
	sign_in();
	if (with_processes && !fork_tied()) {
		sign_in();
		for (;;)
			fork_a_line(3);
	}
	if (with_processes && !fork_tied())
		thread_join(thread_start(exec_again, NULL));
	thread_start(relay, NULL);
	thread_start(relay, NULL);
	start_threads_for_ever(NULL);
	abort();
}

static void await_lives(__u64 more)
{
	__u64 lives = load(account->lives);

	must(eventually(load(account->lives) > lives + more));
}

struct verdict {
	__u64 checked, missed, twice, strangers;
};

static void check_members(const struct family *family, pid_t root, struct verdict *verdict)
{
	pid_t listed[PLACES];
	struct member *members;
	int count;

	for (int place = 0; place < PLACES; place++)
		listed[place] = load(account->tids[place]);
	count = family_members(family, 64, &members);
	for (int place = 0; place < PLACES; place++) {
		if (!listed[place] || listed[place] != load(account->tids[place]))
			continue;
		verdict->checked++;
		verdict->missed += !find_member(members, count, listed[place]);
	}
	for (int i = 0; i < count; i++) {
		pid_t group = members[i].task.tid ? getpgid(members[i].task.tid) : -1;

		verdict->strangers += group >= 0 && group != root;
		for (int j = 0; j < i; j++)
			verdict->twice += members[i].task.id == members[j].task.id;
	}
	free(members);
}

/* Every second family also keeps resources, for which each member needs more. */
static struct family churned_family(long number)
{
	if (number % 2 == 0)
		return FAMILY(EVENTS(SOFTWARE(TASK_CLOCK)));
	return FAMILY(TIME_EVENTS(RESOURCE(RSS), RESOURCE(OFFCPU_TIME, .sample_period = MS)),
		      .records = KINPERF_RECORDS_MEMBER | KINPERF_RECORDS_ARGUMENTS,
		      .ring_size = getpagesize());
}

static void attach_repeatedly(struct __test_metadata *_metadata, enum kinperf_scope scope,
			      long attaches)
{
	pid_t root = start_churn(scope == KINPERF_SCOPE_TREE);
	/* This one sees every birth and exit, and must come out even. */
	struct family lasting = FAMILY(EVENTS(SOFTWARE(TASK_CLOCK)));
	struct verdict verdict = {};

	ASSERT_TRUE(eventually(load(account->lives) > 10));
	family_attach(&lasting, root, scope);
	for (long i = 0; i < attaches; i++) {
		struct family family = churned_family(i);
		int joined;

		await_lives(8);
		joined = try_attach(&family, root, scope);
		store(account->hold, true);
		ASSERT_GT(joined, 0);
		ASSERT_EQ(joined, family.status->adopted);
		/* Gives tasks that were born during the call time to sign in. */
		sleep_ms(i % 4);
		check_members(&family, root, &verdict);
		ASSERT_EQ(0, family.status->failures);
		ASSERT_TRUE(i % 2 == 0 || parts_add_up(family_times(&family)));
		store(account->hold, false);
		family_close(&family);
	}
	TH_LOG("%ld attaches during %llu lives, %llu tasks checked", attaches, account->lives,
	       verdict.checked);
	EXPECT_GE(verdict.checked, attaches);
	EXPECT_COUNT("tasks missed", verdict.missed, 0);
	EXPECT_COUNT("tasks listed twice", verdict.twice, 0);
	EXPECT_COUNT("tasks from outside", verdict.strangers, 0);

	kill(-root, SIGKILL);
	EXPECT_TRUE(family_await(&lasting, POLLHUP));
	EXPECT_EQ(0, lasting.status->members);
}

SUITE(churn);

CASE(churn, attach_misses_no_thread_of_a_process)
{
	attach_repeatedly(_metadata, KINPERF_SCOPE_PROCESS, scaled(10, 1000));
}

CASE(churn, attach_misses_no_task_of_a_tree)
{
	attach_repeatedly(_metadata, KINPERF_SCOPE_TREE, scaled(10, 1000));
}

CASE(churn, resources_come_out_even_among_other_families)
{
	const pid_t root = start_churn(true);
	const struct family lasting = churned_family(1);

	ASSERT_TRUE(eventually(load(account->lives) > 10));
	family_attach(&lasting, root, KINPERF_SCOPE_TREE);
	for (long i = 0; i < scaled(6, 600); i++) {
		struct family family = churned_family(i);
		struct kinperf_waits waits = { .size = sizeof(waits) };

		family_attach(&family, root, KINPERF_SCOPE_TREE);
		await_lives(8);
		EXPECT_EQ(i % 2 ? 0 : -EOPNOTSUPP,
			  try_ioctl(family.fd, KINPERF_IOC_SAMPLE_WAITS, &waits));
		family_close(&family);
		EXPECT_TRUE(parts_add_up(family_times(&lasting)));
		EXPECT_LT(0, family_count(&lasting, NR_TIMES));
	}
	kill(-root, SIGKILL);
	EXPECT_TRUE(family_await(&lasting, POLLHUP));
	EXPECT_COUNT("rss at the end", family_count(&lasting, NR_TIMES), 0);
	EXPECT_COUNT("waits still under way", family_times(&lasting).offcpu,
		     times_in(family_mapped(&lasting)).offcpu);
}

/* A member left with freed memory shows on a kernel that poisons it, or in the lasting family. */
CASE(churn, closing_a_family_with_own_counts_harms_no_other)
{
	struct kinperf_create *request =
		REQUEST(EVENTS(SOFTWARE(TASK_CLOCK), SOFTWARE(CONTEXT_SWITCHES),
			       RESOURCE(SLEEP_TIME), RESOURCE(PEAK_RSS)),
			.flags = KINPERF_CREATE_OWN_COUNTS);
	pid_t root = start_churn(false);
	struct family lasting = family_create(request);
	struct verdict verdict = {};

	ASSERT_TRUE(eventually(load(account->lives) > 10));
	family_attach(&lasting, root, KINPERF_SCOPE_PROCESS);
	for (long i = 0; i < scaled(6, 600); i++) {
		struct family family;

		request->follow = i % (KINPERF_FOLLOW_NONE + 1);
		request->nr_events = i % 2 ? 4 : 2;
		family = family_create(request);
		family_attach(&family, root, KINPERF_SCOPE_PROCESS);
		await_lives(8);
		family_close(&family);
		await_teardowns();
		await_lives(8);
		check_members(&lasting, root, &verdict);
	}
	EXPECT_GT(verdict.checked, 0);
	EXPECT_COUNT("tasks missed", verdict.missed, 0);
	EXPECT_COUNT("tasks from outside", verdict.strangers, 0);

	kill(-root, SIGKILL);
	EXPECT_TRUE(family_await(&lasting, POLLHUP));
	EXPECT_EQ(0, lasting.status->members);
	EXPECT_EQ(0, lasting.status->failures);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "--exec-again")) {
		map_account(atoi(argv[2]));
		thread_join(thread_start(exec_again, NULL));
	}
	return test_harness_run(argc, argv);
}
