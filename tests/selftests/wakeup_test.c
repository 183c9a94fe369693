// SPDX-License-Identifier: GPL-2.0
/* poll() and SIGIO for watermarks, samples and a family's end. */
#include "helpers/test.h"
#include "helpers/sample.h"

#define QUEUED_SIGNAL (SIGRTMIN + 1)

SUITE(wakeup);

static sigset_t wakeup_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	sigaddset(&signals, QUEUED_SIGNAL);
	return signals;
}

/* They are blocked, so that next_signal() can wait for them. */
static void ask_for_signals(const struct family *family)
{
	sigset_t signals = wakeup_signals();

	must(!sigprocmask(SIG_BLOCK, &signals, NULL));
	must(!fcntl(family->fd, F_SETOWN, getpid()));
	must(!fcntl(family->fd, F_SETFL, O_ASYNC));
}

/* Its si_signo is 0 if none came in time. */
static siginfo_t next_signal(__u64 timeout)
{
	struct timespec wait = { timeout / SECOND, timeout % SECOND };
	sigset_t signals = wakeup_signals();
	siginfo_t info = {};

	sigtimedwait(&signals, &info, &wait);
	return info;
}

/* At each step, a new child of this child makes a few faults. */
static void start_faulting_grandchildren(struct child *child, const struct family *family)
{
	if (child_fork(child)) {
		for (;;) {
			pid_t pid = fork_tied();

			if (!pid) {
				touch_pages(20);
				_exit(0);
			}
			reap(pid);
			child_pause();
		}
	}
	family_attach(family, child->pid, KINPERF_SCOPE_TREE);
}

static void expect_readable_from(struct __test_metadata *_metadata, __u32 watermark, __u64 bytes)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .records = KINPERF_RECORDS_COMM,
				      .ring_size = SMALL_RING, .watermark = watermark);
	struct rings rings = rings_of(&family);
	int cpu = online_cpu(1);

	must(!move_to_cpu(cpu));
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	for (int round = 0; round < 3; round++) {
		while (ring_unread(&rings, cpu) < bytes) {
			ASSERT_EQ(0, family_poll(&family));
			rename_times(1);
		}
		/* Asking does not clear the condition; reading does. */
		EXPECT_EQ(POLLIN, family_poll(&family));
		EXPECT_EQ(POLLIN, family_poll(&family));
		rings_drain(&rings);
	}
	family_close(&family);
}

CASE(wakeup, pollin_holds_from_the_watermark_on)
{
	expect_readable_from(_metadata, 1, 1);
	expect_readable_from(_metadata, 640, 640);
	expect_readable_from(_metadata, SMALL_RING / 2, SMALL_RING / 2);
}

CASE(wakeup, default_watermark_is_a_quarter)
{
	expect_readable_from(_metadata, 0, SMALL_RING / 4);
}

CASE(wakeup, sleeping_reader_wakes_at_every_watermark)
{
	const int rounds = scaled(10, 500);
	struct family family = FAMILY(EVENTS(USER_FAULTS), .records = KINPERF_RECORDS_COMM,
				      .ring_size = SMALL_RING, .watermark = 512);
	struct rings rings = rings_of(&family);
	struct child child;

	if (child_fork(&child)) {
		for (int round = 0;; round++) {
			must(!move_to_cpu(online_cpu(round)));
			await_asleep(getppid());
			rename_times(20);
			child_pause();
		}
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	for (int round = 0; round < rounds; round++) {
		child_release(&child);
		ASSERT_TRUE(family_await(&family, POLLIN));
		child_await_pause(&child);
		rings_drain(&rings);
	}
	EXPECT_COUNT("records", rings.delivered, 20 * rounds);
}

CASE(wakeup, pollin_stays_beside_pollhup_until_drained)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .records = KINPERF_RECORDS_TASK,
				      .ring_size = SMALL_RING, .watermark = 1);
	struct rings rings = rings_of(&family);
	struct child child;

	if (child_fork(&child))
		_exit(0);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);
	EXPECT_TRUE(family_await(&family, POLLIN | POLLHUP));
	EXPECT_EQ(1, rings_drain(&rings));
	EXPECT_EQ(POLLHUP, family_poll(&family));
}

CASE(wakeup, sigio_comes_for_samples_in_any_member)
{
	struct family family = FAMILY(EVENTS(SAMPLED_FAULTS(10)), .ring_size = LARGE_RING);
	struct child child;

	ask_for_signals(&family);
	start_faulting_grandchildren(&child, &family);
	for (int round = 0; round < 3; round++) {
		child_step(&child);
		EXPECT_EQ(SIGIO, next_signal(PATIENCE).si_signo);
	}
	/* So the signals were for the samples, and not for a watermark. */
	EXPECT_EQ(0, family_poll(&family));
}

CASE(wakeup, chosen_signal_names_the_fd)
{
	struct family family = FAMILY(EVENTS(SAMPLED_FAULTS(10)), .ring_size = LARGE_RING);
	struct child child;
	siginfo_t info;

	ask_for_signals(&family);
	ASSERT_EQ(0, fcntl(family.fd, F_SETSIG, QUEUED_SIGNAL));
	start_faulting_grandchildren(&child, &family);
	child_step(&child);

	info = next_signal(PATIENCE);
	EXPECT_EQ(QUEUED_SIGNAL, info.si_signo);
	EXPECT_EQ(family.fd, info.si_fd);
	EXPECT_EQ(POLL_IN, info.si_code);
}

struct listener {
	pid_t tid;
	bool may_listen;
	int signal;
};

static void *listen_when_told(void *argument)
{
	struct listener *listener = argument;

	store(listener->tid, gettid());
	must(eventually(load(listener->may_listen)));
	listener->signal = next_signal(PATIENCE).si_signo;
	return NULL;
}

CASE(wakeup, signal_goes_to_the_chosen_thread)
{
	struct family family = FAMILY(EVENTS(SAMPLED_FAULTS(10)), .ring_size = LARGE_RING);
	struct listener listener = {};
	struct child child;
	pthread_t thread;

	ask_for_signals(&family);
	start_faulting_grandchildren(&child, &family);
	thread = thread_start(listen_when_told, &listener);
	ASSERT_TRUE(eventually(load(listener.tid)));
	ASSERT_EQ(0,
		  fcntl(family.fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, listener.tid }));
	child_step(&child);

	EXPECT_EQ(0, next_signal(50 * MS).si_signo);
	store(listener.may_listen, true);
	thread_join(thread);
	EXPECT_EQ(SIGIO, listener.signal);
}

CASE(wakeup, sigio_comes_for_the_watermark_and_the_end)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .records = KINPERF_RECORDS_COMM,
				      .ring_size = SMALL_RING, .watermark = 512);
	struct child child;

	if (child_fork(&child)) {
		must(!move_to_cpu(online_cpu(1)));
		rename_times(2);
		child_pause();
		while (!family_poll(&family))
			rename_times(1);
		child_pause();
		_exit(0);
	}
	ask_for_signals(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);

	child_step(&child);
	EXPECT_EQ(0, next_signal(50 * MS).si_signo);
	child_step(&child);
	EXPECT_EQ(SIGIO, next_signal(PATIENCE).si_signo);
	EXPECT_EQ(0, next_signal(50 * MS).si_signo);
	child_finish(&child);
	EXPECT_EQ(SIGIO, next_signal(PATIENCE).si_signo);
}

CASE(wakeup, no_signal_without_o_async)
{
	struct family family =
		FAMILY(EVENTS(SAMPLED_FAULTS(1)), .ring_size = SMALL_RING, .watermark = 1);
	struct child child;

	ask_for_signals(&family);
	ASSERT_EQ(0, fcntl(family.fd, F_SETFL, 0));
	start_faulting_grandchildren(&child, &family);
	child_step(&child);
	child_kill(&child);
	EXPECT_TRUE(family_await(&family, POLLIN | POLLHUP));
	EXPECT_EQ(0, next_signal(50 * MS).si_signo);
}

TEST_HARNESS_MAIN
