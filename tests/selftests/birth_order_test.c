// SPDX-License-Identifier: GPL-2.0
/* One FORK and one EXIT for each task, in order, while parents race wait() against exits. */
#include <sched.h>

#include "helpers/test.h"
#include "helpers/sample.h"

#define BREEDERS 3
#define THREADS_A_PROCESS 9
#define NESTING 2
#define BIRTHS_A_ROUND (NESTING * (1 + THREADS_A_PROCESS))
/* Breeders wait for the reader at this lead, so that a slow reader loses nothing. */
#define MOST_UNREAD_BIRTHS 500
#define MOST_TIDS (1 << 22)

SUITE(birth_order);

/* What the tasks say of themselves. */
struct census {
	long births;
	long tid_sum;
	long births_read;
};

/* What the records say. A task is alive from both its birth records to either exit record. */
struct ledger {
	unsigned char *open_records;
	long forks, exits, member_births, member_exits, samples;
	long tid_sum;
	long out_of_order;
};

enum {
	PERF_PAIR = 1,
	MEMBER_PAIR = 2,
	ALIVE = PERF_PAIR | MEMBER_PAIR
};

static struct census *census;

static void *report_birth(void *unused)
{
	increment(census->births);
	__atomic_fetch_add(&census->tid_sum, gettid(), __ATOMIC_RELAXED);
	return NULL;
}

/* Polling returns from wait() at the first moment that the kernel allows. */
static void race_to_reap(pid_t pid)
{
	for (int tries = 0; tries < 20; tries++) {
		int status;

		if (waitpid(pid, &status, WNOHANG) == pid) {
			must(!status);
			return;
		}
		sched_yield();
	}
	reap(pid);
}

static void fork_nested(int depth)
{
	pid_t pid = fork_tied();

	if (pid) {
		race_to_reap(pid);
		return;
	}
	report_birth(NULL);
	for (int i = 0; i < THREADS_A_PROCESS - 1; i++)
		thread_join(thread_start(report_birth, NULL));
	if (depth > 1)
		fork_nested(depth - 1);
	/* The last thread's exit races its process's. */
	thread_join(thread_start(report_birth, NULL));
	_exit(0);
}

static void breed(long rounds)
{
	while (rounds--) {
		must(eventually(load(census->births) - load(census->births_read) <
				MOST_UNREAD_BIRTHS));
		fork_nested(NESTING);
	}
	_exit(0);
}

static void expect_state(struct ledger *ledger, const struct record *record, __u32 tid, int mask,
			 int state)
{
	must(tid < MOST_TIDS);
	if ((ledger->open_records[tid] & mask) != state && ledger->out_of_order++ < 10)
		printf("# type %#x at %llu finds task %u in state %d\n", record->type, record->time,
		       tid, ledger->open_records[tid]);
}

static void open_pair(struct ledger *ledger, const struct record *record, __u32 tid, int pair)
{
	expect_state(ledger, record, tid, pair, 0);
	ledger->open_records[tid] |= pair;
}

static void close_pair(struct ledger *ledger, const struct record *record, int pair)
{
	expect_state(ledger, record, record->tid, pair, pair);
	ledger->open_records[record->tid] &= ~pair;
}

static void enter(struct ledger *ledger, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_FORK:
		expect_state(ledger, record, record->tid, ALIVE, ALIVE);
		open_pair(ledger, record, record_as(task_record, record)->tid, PERF_PAIR);
		ledger->tid_sum += record_as(task_record, record)->tid;
		ledger->forks++;
		break;
	case KINPERF_RECORD_MEMBER_BIRTH:
		open_pair(ledger, record, record->tid, MEMBER_PAIR);
		ledger->member_births++;
		break;
	case PERF_RECORD_EXIT:
		close_pair(ledger, record, PERF_PAIR);
		ledger->exits++;
		break;
	case KINPERF_RECORD_MEMBER_EXIT:
		close_pair(ledger, record, MEMBER_PAIR);
		ledger->member_exits++;
		break;
	case PERF_RECORD_SAMPLE:
		expect_state(ledger, record, record->tid, ALIVE, ALIVE);
		ledger->samples++;
		break;
	}
}

static void enter_what_is_ready(struct ledger *ledger, struct rings *rings)
{
	size_t ready = rings_merge(rings);

	for (size_t i = 0; i < ready; i++)
		enter(ledger, &rings->records[i]);
	rings_forget_first(rings, ready);
	store(census->births_read, ledger->forks);
}

CASE(birth_order, nested_forks_with_threads_have_one_fork_and_one_exit_each)
{
	const long rounds = scaled(600, 100000) / (BREEDERS * BIRTHS_A_ROUND) + 1;
	struct ledger ledger = { .open_records = calloc(MOST_TIDS, 1) };
	struct child breeders[BREEDERS];
	struct family family;
	struct rings rings;

	census = shared_memory(sizeof(*census));
	for (int i = 0; i < BREEDERS; i++)
		if (child_fork(&breeders[i]))
			breed(rounds);

	/* The clock samples tasks in the kernel too, up to their last moment. */
	family = FAMILY(EVENTS(SOFTWARE(PAGE_FAULTS, .sample_period = 11),
			       SOFTWARE(CPU_CLOCK, .sample_period = 2 * MS)),
			.records = KINPERF_RECORDS_TASK | KINPERF_RECORDS_MEMBER,
			.ring_size = 4 * LARGE_RING, .watermark = 16384);
	rings = rings_of(&family);
	for (int i = 0; i < BREEDERS; i++) {
		family_attach(&family, breeders[i].pid, KINPERF_SCOPE_TREE);
		ledger.open_records[breeders[i].pid] = ALIVE;
	}
	for (int i = 0; i < BREEDERS; i++)
		child_release(&breeders[i]);

	while (!(family_poll(&family) & POLLHUP)) {
		poll(&(struct pollfd){ family.fd, POLLIN }, 1, 200);
		enter_what_is_ready(&ledger, &rings);
	}
	for (int i = 0; i < BREEDERS; i++)
		reap(breeders[i].pid);
	enter_what_is_ready(&ledger, &rings);

	EXPECT_COUNT("births", census->births, rounds * BREEDERS * BIRTHS_A_ROUND);
	EXPECT_COUNT("FORK records", ledger.forks, census->births);
	EXPECT_COUNT("the sum of their tids", ledger.tid_sum, census->tid_sum);
	EXPECT_COUNT("EXIT records", ledger.exits, census->births + BREEDERS);
	EXPECT_COUNT("MEMBER_BIRTH records", ledger.member_births, census->births);
	EXPECT_COUNT("MEMBER_EXIT records", ledger.member_exits, census->births + BREEDERS);
	EXPECT_BETWEEN("samples between them", ledger.samples, rounds, UINT64_MAX);
	EXPECT_COUNT("records out of order", ledger.out_of_order, 0);
	EXPECT_COUNT("lost", rings_lost(&rings), 0);
	free(ledger.open_records);
}

CASE(birth_order, exit_is_in_the_ring_when_wait_returns)
{
	const long rounds = scaled(40, 2000);
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = SMALL_RING,
				      .records = KINPERF_RECORDS_TASK);
	struct rings rings = rings_of(&family);
	int other_cpu = online_cpu(1);
	long found = 0;

	must(!move_to_cpu(online_cpu(0)));
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	for (long round = 0; round < rounds; round++) {
		const struct record *exit;
		pid_t pid = fork_tied();

		if (!pid)
			_exit(move_to_cpu(other_cpu));
		race_to_reap(pid);
		rings_drain(&rings);
		exit = rings_find(&rings, PERF_RECORD_EXIT);
		found += exit && exit->tid == (__u32)pid;
		rings_forget(&rings);
	}
	EXPECT_COUNT("EXIT records found at once", found, rounds);
}

TEST_HARNESS_MAIN
