// SPDX-License-Identifier: GPL-2.0
/* Samples of offcpu-time: what they add up to, the stacks in them, and SAMPLE_WAITS. */
#include <sys/prctl.h>

#include "helpers/test.h"
#include "helpers/resource.h"
#include "helpers/sample.h"
#include "helpers/tree.h"
#include "helpers/user.h"

#define PERIOD MS
#define SAMPLED_WAITS(...) RESOURCE(OFFCPU_TIME, .sample_period = PERIOD, __VA_ARGS__)
#define USER_PARTS (KINPERF_SAMPLE_USER_CHAIN | KINPERF_SAMPLE_USER_STACK)
#define ALL_PARTS (USER_PARTS | KINPERF_SAMPLE_KERNEL_CHAIN)
#define STACK_SIZE 512
#define DEPTH 10
#define SLEEPERS 100

SUITE(offcpu);

/* Each CPU's countdown keeps what is left of a period. */
static __u64 remainder_of(const struct family *family)
{
	return family->map->nr_cpus * PERIOD;
}

static __u64 less(__u64 amount, __u64 part)
{
	return amount > part ? amount - part : 0;
}

/* Returns how many calls it took. */
static int sample_waits(struct rings *rings)
{
	struct kinperf_waits request = { .size = sizeof(request) };
	int calls = 0;

	do {
		must(!try_ioctl(rings->family.fd, KINPERF_IOC_SAMPLE_WAITS, &request));
		rings_drain(rings);
		must(++calls < 2 * SLEEPERS);
		/* A member that were visited again would be due for another sample. */
		if (request.cursor)
			usleep(PERIOD / 1000);
	} while (request.cursor);
	return calls;
}

static __u64 amount_of(const struct rings *rings, pid_t tid)
{
	__u64 sum = 0;

	for_each_record_of(PERF_RECORD_SAMPLE, record, rings)
		if (record->tid == (__u32)tid)
			sum += record_as(kinperf_sample, record)->period;
	return sum;
}

static void sleep_short_and_long(void)
{
	nap(3);
	sleep_ms(4);
}

CASE(offcpu, periods_add_up_to_the_count_over_a_tree)
{
	const struct child root = tree_start(sleep_short_and_long);
	struct family family;
	struct rings rings;
	long strangers = 0;
	__u64 count;

	stop_throttling();
	family = FAMILY(EVENTS(SAMPLED_WAITS()), .records = KINPERF_RECORDS_MEMBER,
			.ring_size = LARGE_RING);
	rings = rings_of(&family);
	family_attach(&family, root.pid, KINPERF_SCOPE_TREE);
	tree_run(&root);
	count = family_count(&family, 0);
	rings_drain(&rings);

	EXPECT_LT(10 * remainder_of(&family), count);
	EXPECT_BETWEEN("the periods", sampled_amount(&rings, 0), count - remainder_of(&family),
		       count);
	for_each_record_of(PERF_RECORD_SAMPLE, sample, &rings) {
		bool ends_later = false;

		for_each_record_of(KINPERF_RECORD_MEMBER_EXIT, end, &rings)
			ends_later |= end->pid == sample->pid && end->time >= sample->time;
		strangers += !ends_later;
	}
	EXPECT_COUNT("samples of no living member", strangers, 0);
	EXPECT_COUNT("lost", rings_lost(&rings), 0);
}

CASE(offcpu, frequency_sets_the_period_and_a_disabled_family_has_no_sample)
{
	const struct family family =
		FAMILY(EVENTS(RESOURCE(OFFCPU_TIME, .flags = KINPERF_EVENT_FREQUENCY,
				       .sample_period = SECOND / PERIOD)),
		       .ring_size = SMALL_RING, .flags = KINPERF_CREATE_DISABLED);
	const struct child child = toucher_start(1);
	struct rings rings = rings_of(&family);
	struct moment enabled, woken;

	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	outsider_await_burst();
	child_step(&child);
	sleep_ms(100);
	EXPECT_COUNT("samples while disabled", rings_drain(&rings), 0);

	enabled = MOMENT_OF(family_enable(&family));
	outsider_await_burst();
	woken = MOMENT_OF(child_step(&child));
	rings_drain(&rings);
	EXPECT_BETWEEN("the periods", sampled_amount(&rings, 0),
		       less(shortest_between(enabled, woken), remainder_of(&family)),
		       longest_between(enabled, woken));
}

static __attribute__((noinline)) int wait_at_depth(int depth)
{
	volatile int frame = depth;

	if (depth)
		wait_at_depth(depth - 1);
	else
		child_pause();
	return frame;
}

/* One wait, as kinperf sampled it and as native perf saw the switch that began it. */
struct pair {
	const struct record *record;
	struct sample_parts ours, theirs;
	__u64 native_ip;
};

static struct perf_event_mmap_page *sample_switches(pid_t pid, __u64 register_mask)
{
	struct perf_event_attr attr = native_attr(SOFTWARE(CONTEXT_SWITCHES));

	attr.sample_period = 1;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = register_mask;
	attr.sample_stack_user = STACK_SIZE;
	return native_ring_open(attr, pid);
}

/* The length of the part of a chain that comes before its user part. */
static __u64 kernel_length(struct sample_parts parts)
{
	__u64 length = 0;

	while (length < parts.chain_length && parts.chain[length] != PERF_CONTEXT_USER)
		length++;
	return length;
}

enum ending {
	MEMBER_RESUMES,
	WAITS_ARE_SAMPLED
};

static struct pair sample_both_ways(uid_t user, __u32 parts, enum ending ending)
{
	const struct family any = FAMILY(EVENTS(SAMPLED_WAITS()), .ring_size = SMALL_RING,
					 .sample_parts = USER_PARTS, .stack_size = STACK_SIZE);
	const __u64 mask = any.map->user_regs_mask;
	struct perf_event_mmap_page *native_ring;
	struct rings rings, native;
	struct family family;
	struct child child;
	struct pair pair;

	grant_device_to_group();
	if (user_child_fork(&child, user)) {
		wait_at_depth(DEPTH);
		child_pause();
	}
	native_ring = sample_switches(child.pid, mask);
	child_step(&child);
	native = native_records(native_ring);
	must(native.nr_records);
	pair.theirs = parse_sample(&native.records[native.nr_records - 1], ALL_PARTS, mask);
	pair.native_ip = pair.theirs.chain[kernel_length(pair.theirs) + 1];

	if (user)
		become_user(user);
	family = FAMILY(EVENTS(SAMPLED_WAITS(.flags = user ? KINPERF_EVENT_EXCLUDE_KERNEL : 0)),
			.ring_size = SMALL_RING, .sample_parts = parts, .stack_size = STACK_SIZE);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	outsider_await_burst();
	if (ending == MEMBER_RESUMES)
		child_step(&child);
	else
		sample_waits(&rings);
	rings_merge(&rings);
	pair.record = rings_find(&rings, PERF_RECORD_SAMPLE);
	must(pair.record && pair.record->tid == child.pid && pair.record->pid == child.pid);
	pair.ours = parse_sample(pair.record, parts, mask);
	return pair;
}

static void expect_same_user_parts(struct __test_metadata *_metadata, struct pair pair)
{
	const __u64 our_start = kernel_length(pair.ours), their_start = kernel_length(pair.theirs);
	const __u64 length = pair.theirs.chain_length - their_start;

	EXPECT_LT(DEPTH, length);
	ASSERT_EQ(length, pair.ours.chain_length - our_start);
	EXPECT_EQ(0, memcmp(pair.theirs.chain + their_start, pair.ours.chain + our_start,
			    length * sizeof(__u64)));
	ASSERT_EQ(pair.theirs.nr_registers, pair.ours.nr_registers);
	EXPECT_EQ(0, memcmp(pair.theirs.registers, pair.ours.registers,
			    pair.ours.nr_registers * sizeof(__u64)));
	ASSERT_EQ(STACK_SIZE, pair.ours.stack_used);
	EXPECT_EQ(0, memcmp(pair.theirs.stack, pair.ours.stack, STACK_SIZE));
}

/* With only user addresses, so that it shows where the member entered the kernel. */
static void expect_user_sample(struct __test_metadata *_metadata, struct pair pair)
{
	const struct kinperf_sample *sample = record_as(kinperf_sample, pair.record);

	expect_same_user_parts(_metadata, pair);
	EXPECT_EQ(0, kernel_length(pair.ours));
	EXPECT_EQ(PERF_RECORD_MISC_USER, sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK);
	EXPECT_EQ(pair.native_ip, sample->ip);
	EXPECT_EQ(0, sample->address);
}

CASE(offcpu, chains_and_stack_are_those_of_the_wait)
{
	const struct pair pair = sample_both_ways(0, ALL_PARTS, MEMBER_RESUMES);
	const __u64 ours = kernel_length(pair.ours), theirs = kernel_length(pair.theirs);
	__u64 same = 0;

	expect_same_user_parts(_metadata, pair);
	while (same < ours && same < theirs &&
	       pair.ours.chain[ours - 1 - same] == pair.theirs.chain[theirs - 1 - same])
		same++;
	EXPECT_LT(5, theirs);
	/* All but the marker and the place within the scheduler's innermost function. */
	EXPECT_BETWEEN("equal kernel frames", same, theirs - 2, theirs);
	EXPECT_EQ(PERF_CONTEXT_KERNEL, pair.ours.chain[0]);
}

CASE(offcpu, ordinary_user_gets_no_kernel_address)
{
	expect_user_sample(_metadata, sample_both_ways(USER, USER_PARTS, MEMBER_RESUMES));
	EXPECT_EQ(-EPERM, try_create(REQUEST(EVENTS(SAMPLED_WAITS()), .ring_size = SMALL_RING)));
	EXPECT_EQ(-EPERM,
		  try_create(REQUEST(EVENTS(SAMPLED_WAITS(USER_ONLY)), .ring_size = SMALL_RING,
				     .sample_parts = KINPERF_SAMPLE_KERNEL_CHAIN)));
}

CASE(offcpu, wait_under_way_is_sampled_with_its_user_stack)
{
	expect_user_sample(_metadata, sample_both_ways(0, ALL_PARTS, WAITS_ARE_SAMPLED));
}

CASE(offcpu, wait_under_way_is_sampled_for_an_ordinary_user)
{
	expect_user_sample(_metadata, sample_both_ways(USER, USER_PARTS, WAITS_ARE_SAMPLED));
}

CASE(offcpu, wait_that_a_user_may_not_look_at_is_counted_as_lost)
{
	struct family family;
	struct rings rings;
	struct child child;
	__u64 lost, amount;

	grant_device_to_group();
	become_user(USER);
	family = FAMILY(EVENTS(SAMPLED_WAITS(USER_ONLY)), .ring_size = SMALL_RING);
	rings = rings_of(&family);
	if (child_fork(&child)) {
		must(!prctl(PR_SET_DUMPABLE, 0));
		child_pause();
		_exit(0);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_step(&child);
	sleep_ms(20);
	rings_drain(&rings);

	lost = rings_lost(&rings);
	amount = amount_of(&rings, child.pid);
	sample_waits(&rings);
	EXPECT_COUNT("sampled", amount_of(&rings, child.pid), amount);
	EXPECT_COUNT("lost", rings_lost(&rings), lost + 1);
	child_finish(&child);
}

CASE(offcpu, sampled_wait_is_not_counted_again_when_it_ends)
{
	const struct family family = FAMILY(EVENTS(SAMPLED_WAITS()), .ring_size = SMALL_RING);
	const struct family other = FAMILY(EVENTS(SAMPLED_WAITS()), .ring_size = SMALL_RING);
	struct rings rings = rings_of(&family), other_rings = rings_of(&other);
	const __u64 remainder = remainder_of(&family);
	struct moment attached, sampled;
	struct child child;
	__u64 count;

	if (child_fork(&child))
		_exit(0);
	family_attach(&other, child.pid, KINPERF_SCOPE_TREE);
	attached = MOMENT_OF(family_attach(&family, child.pid, KINPERF_SCOPE_TREE));
	for (int round = 0; round < 2; round++) {
		sleep_ms(50);
		sampled = MOMENT_OF(sample_waits(&rings));
		EXPECT_BETWEEN("the wait so far", amount_of(&rings, child.pid),
			       less(shortest_between(attached, sampled), remainder),
			       longest_between(attached, sampled));
	}
	EXPECT_COUNT("another family's samples", rings_drain(&other_rings), 0);
	sleep_ms(50);
	sampled = MOMENT_OF(child_finish(&child));

	rings_drain(&rings);
	count = family_count(&family, 0);
	EXPECT_LASTED("the count", count, attached, sampled);
	EXPECT_BETWEEN("all periods", sampled_amount(&rings, 0), count - remainder, count);
	rings_drain(&other_rings);
	count = family_count(&other, 0);
	EXPECT_BETWEEN("the other's", sampled_amount(&other_rings, 0), count - remainder, count);
}

/* A ring holds one of these samples. */
CASE(offcpu, every_sleeper_is_sampled_once_through_a_ring_that_fills)
{
	const struct family family = FAMILY(EVENTS(SAMPLED_WAITS()), .ring_size = getpagesize(),
					    .sample_parts = KINPERF_SAMPLE_USER_STACK,
					    .stack_size = 1536);
	struct rings rings = rings_of(&family);
	struct moment attached, sampled;
	struct member *members;
	struct child child;
	long wrong = 0;
	int calls;

	if (child_fork(&child)) {
		start_idle_threads(SLEEPERS - 1);
		child_pause();
	}
	child_step(&child);
	family_disable(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	ASSERT_EQ(SLEEPERS, family_members(&family, SLEEPERS, &members));
	await_threads_asleep(child.pid);
	attached = MOMENT_OF(family_enable(&family));
	sleep_ms(50);
	sampled = MOMENT_OF(calls = sample_waits(&rings));

	for (int i = 0; i < SLEEPERS; i++) {
		const __u64 amount = amount_of(&rings, members[i].task.tid);

		/* A sample may also have what an earlier member left in the countdown. */
		wrong += amount < shortest_between(attached, sampled) - PERIOD ||
			 amount > longest_between(attached, sampled) + PERIOD;
	}
	EXPECT_BETWEEN("calls", calls, SLEEPERS / nr_online_cpus(), SLEEPERS + 1);
	EXPECT_COUNT("samples", rings_count(&rings, PERF_RECORD_SAMPLE), SLEEPERS);
	EXPECT_COUNT("sleepers with a wrong amount", wrong, 0);
	EXPECT_COUNT("lost", rings_lost(&rings), 0);
}

/* Its frame pointer leads to just below the main thread's stack, which grows on any access. */
static void *wait_with_a_stray_frame(void *stray)
{
	*(void *volatile *)__builtin_frame_address(0) = stray;
	child_pause();
	_exit(0);
}

CASE(offcpu, sampling_a_wait_leaves_the_members_memory_as_it_is)
{
	const struct family family = FAMILY(EVENTS(SAMPLED_WAITS()), .ring_size = SMALL_RING,
					    .sample_parts = KINPERF_SAMPLE_USER_CHAIN);
	struct rings rings = rings_of(&family);
	struct child child;
	long long size;

	if (child_fork(&child))
		thread_join(thread_start(wait_with_a_stray_frame,
					 (char *)__builtin_frame_address(0) - (2 << 20)));
	child_step(&child);
	await_threads_asleep(child.pid);
	size = read_number("VmStk:", "/proc/%d/status", child.pid);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	outsider_await_burst();
	sample_waits(&rings);
	EXPECT_LE(2, rings_count(&rings, PERF_RECORD_SAMPLE));
	EXPECT_COUNT("KiB of stack", read_number("VmStk:", "/proc/%d/status", child.pid), size);
}

CASE(offcpu, periods_add_up_while_waits_are_sampled_and_members_wake)
{
	const struct child root = tree_start(sleep_short_and_long);
	struct family family;
	struct rings rings;
	__u64 count;

	stop_throttling();
	family = FAMILY(EVENTS(SAMPLED_WAITS()), .ring_size = LARGE_RING,
			.sample_parts = USER_PARTS, .stack_size = 64);
	rings = rings_of(&family);
	family_attach(&family, root.pid, KINPERF_SCOPE_TREE);
	child_release(&root);
	while (!(family_poll(&family) & POLLHUP)) {
		sample_waits(&rings);
		nap(1);
	}
	count = family_count(&family, 0);
	rings_drain(&rings);
	EXPECT_BETWEEN("the periods", sampled_amount(&rings, 0), count - remainder_of(&family),
		       count);
	EXPECT_COUNT("lost", rings_lost(&rings), 0);
}

TEST_HARNESS_MAIN
