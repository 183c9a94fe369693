// SPDX-License-Identifier: GPL-2.0
/*
 * Races in kinperf_kill() that a real kernel gives too rarely to test. Each test scripts what
 * MEMBERS says of one child of this program, which counts the signals that reach it.
 */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake_module.h"
#include "tap.h"

static pid_t child;
static unsigned int listings;
static struct kinperf_error error;

/* Real-time signals queue, and arrive lowest first, so the second marks the end of the first. */
static void count_signals(const sigset_t *both)
{
	int count = 0;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (TEMP_FAILURE_RETRY(sigwaitinfo(both, NULL)) == SIGRTMIN)
		count++;
	_exit(count);
}

static void check_kill(unsigned int (*members)(struct kinperf_member *), int result, int received)
{
	struct kinperf_family *family;
	sigset_t both;
	int status;

	sigemptyset(&both);
	sigaddset(&both, SIGRTMIN);
	sigaddset(&both, SIGRTMIN + 1);
	sigprocmask(SIG_BLOCK, &both, NULL);
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child)
		count_signals(&both);

	fake_reset();
	fake.members = members;
	listings = 0;
	family = fake_family(1, 0, 0);
	CHECK_EQ(kinperf_kill(family, SIGRTMIN, &error), result);
	kinperf_close(family);

	kill(child, SIGRTMIN + 1);
	waitpid(child, &status, 0);
	CHECK(WIFEXITED(status));
	CHECK_EQ(WEXITSTATUS(status), received);
}

static struct kinperf_member thread(unsigned int number, uint64_t start_time)
{
	return (struct kinperf_member){ .pid = child,
					.tid = child + number,
					.start_time = start_time };
}

static unsigned int with_threads_in_churn(struct kinperf_member *members)
{
	listings++;
	fake.status->born++;
	members[0] = thread(listings, 100 + listings);
	members[1] = thread(0, 100);
	return 2;
}

static void a_process_gets_one_signal_whatever_its_threads_do(void)
{
	check_kill(with_threads_in_churn, 1, 1);
}

static unsigned int with_a_pid_that_passes_to_an_outsider(struct kinperf_member *members)
{
	members[0] = thread(0, 100);
	return listings++ == 0;
}

static void an_outsider_with_a_dead_members_pid_gets_none(void)
{
	check_kill(with_a_pid_that_passes_to_an_outsider, 0, 0);
}

static unsigned int with_a_pid_that_passes_to_a_member(struct kinperf_member *members)
{
	members[0] = thread(0, listings++ < 2 ? 100 : 200);
	return 1;
}

static void a_new_member_with_a_signalled_pid_gets_its_own(void)
{
	check_kill(with_a_pid_that_passes_to_a_member, 2, 2);
}

static unsigned int with_a_birth_that_a_listing_misses(struct kinperf_member *members)
{
	fake.status->born = 1;
	members[0] = thread(0, 100);
	return listings++ > 0;
}

static void a_birth_during_a_listing_is_not_missed(void)
{
	check_kill(with_a_birth_that_a_listing_misses, 1, 1);
}

/*
 * The process is gone whenever a search has run to the end of the list. So it is caught only by a
 * search that stops at it and looks again at once.
 */
static unsigned int with_a_process_that_keeps_forking_and_exiting(struct kinperf_member *members)
{
	static bool seen, caught;

	caught |= seen && !fake.searched_to_end;
	seen = !seen || caught;
	fake.status->born += !caught;
	members[0] = thread(0, 100);
	return seen;
}

static void a_process_that_lives_less_than_a_listing_is_caught(void)
{
	check_kill(with_a_process_that_keeps_forking_and_exiting, 1, 1);
}

static unsigned int with_a_member_that_has_no_pid_here(struct kinperf_member *members)
{
	members[0] = (struct kinperf_member){};
	members[1] = thread(0, 100);
	return 2;
}

static void a_member_that_cannot_be_reached_is_an_error(void)
{
	check_kill(with_a_member_that_has_no_pid_here, -EPERM, 1);
	CHECK_HAS(error.message, "pid namespace");
}

int main(void)
{
	RUN(a_process_gets_one_signal_whatever_its_threads_do);
	RUN(an_outsider_with_a_dead_members_pid_gets_none);
	RUN(a_new_member_with_a_signalled_pid_gets_its_own);
	RUN(a_birth_during_a_listing_is_not_missed);
	RUN(a_process_that_lives_less_than_a_listing_is_caught);
	RUN(a_member_that_cannot_be_reached_is_an_error);
	return tap_done();
}
