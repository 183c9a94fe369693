// SPDX-License-Identifier: GPL-2.0
/* What a sample carries on request: totals, call chains, registers and the stack. */
#include <sys/syscall.h>

#include "helpers/test.h"
#include "helpers/sample.h"

#define CHAINS (KINPERF_SAMPLE_KERNEL_CHAIN | KINPERF_SAMPLE_USER_CHAIN)
#define STACK_SIZE 512

SUITE(sample_parts);

static void start_toucher(struct child *child, int cpu, long pages)
{
	if (child_fork(child)) {
		must(!move_to_cpu(cpu));
		child_pause();
		touch_pages(pages);
		_exit(0);
	}
	child_step(child);
}

static const __u64 *totals_in(const struct record *sample)
{
	return parse_sample(sample, KINPERF_SAMPLE_TOTALS, 0).totals;
}

CASE(sample_parts, totals_never_go_back_nor_pass_a_later_read)
{
	struct family family = FAMILY(
		EVENTS(SAMPLED_FAULTS(5), SOFTWARE(TASK_CLOCK, .sample_period = MS),
		       SOFTWARE(CONTEXT_SWITCHES), SOFTWARE(PAGE_FAULTS_MIN)),
		.ring_size = LARGE_RING, .sample_parts = KINPERF_SAMPLE_TOTALS, .watermark = 2048);
	__u64(*latest)[4] = calloc(family.map->nr_cpus, sizeof(*latest));
	long samples = 0, backwards = 0, ahead = 0;
	struct rings rings = rings_of(&family);
	struct child children[4];
	bool ended;

	for (int i = 0; i < 4; i++) {
		start_toucher(&children[i], online_cpu(i), scaled(1000, 20000));
		family_attach(&family, children[i].pid, KINPERF_SCOPE_TREE);
	}
	for (int i = 0; i < 4; i++)
		child_release(&children[i]);
	do {
		struct totals later;

		poll(&(struct pollfd){ family.fd, POLLIN }, 1, -1);
		ended = family_poll(&family) & POLLHUP;
		rings_drain(&rings);
		later = family_read(&family);
		for_each_record_of(PERF_RECORD_SAMPLE, record, &rings) {
			must(parse_sample(record, KINPERF_SAMPLE_TOTALS, 0).nr_totals == 4);
			for (int i = 0; i < 4; i++) {
				backwards += totals_in(record)[i] < latest[record->cpu][i];
				ahead += totals_in(record)[i] > later.event[i].value;
				latest[record->cpu][i] = totals_in(record)[i];
			}
			samples++;
		}
		rings_forget(&rings);
	} while (!ended);

	EXPECT_BETWEEN("samples", samples, 100, UINT64_MAX);
	EXPECT_COUNT("totals that went back", backwards, 0);
	EXPECT_COUNT("totals past a later read()", ahead, 0);
	free(latest);
}

CASE(sample_parts, totals_include_exited_members_and_this_cpu_is_current)
{
	struct child first, second;
	struct family family;
	struct rings rings;
	__u64 exited, off = 0;
	int native;

	start_toucher(&first, online_cpu(0), 700);
	start_toucher(&second, online_cpu(1), 100);
	stop_throttling();
	family = FAMILY(EVENTS(SAMPLED_FAULTS(1)), .ring_size = LARGE_RING,
			.sample_parts = KINPERF_SAMPLE_TOTALS);
	rings = rings_of(&family);
	family_attach(&family, first.pid, KINPERF_SCOPE_TREE);
	family_attach(&family, second.pid, KINPERF_SCOPE_TREE);
	native = native_open(USER_FAULTS, first.pid);

	child_finish(&first);
	exited = native_read(native).value;
	ASSERT_TRUE(eventually(family_mapped(&family).event[0].value == exited));
	outsider_await_burst();
	rings_drain(&rings);
	rings_forget(&rings);

	child_finish(&second);
	ASSERT_GE(rings_drain(&rings), 100);
	/* A total may or may not have the sample's own fault in it yet. */
	for (size_t i = 0; i < rings.nr_records; i++)
		off += totals_in(&rings.records[i])[0] - (exited + i) > 1;
	EXPECT_BETWEEN("the first sample's total", totals_in(rings.records)[0], exited, exited + 1);
	EXPECT_COUNT("samples whose total is off", off, 0);
}

/* One fault, as kinperf and native perf each sampled it. */
struct pair {
	const struct record *record;
	struct sample_parts ours, theirs;
};

static __attribute__((noinline)) int descend(int depth, void (*fault)(char *), char *page)
{
	volatile int frame = depth;

	if (depth)
		descend(depth - 1, fault, page);
	else
		fault(page);
	return frame;
}

static void fault_in_user_mode(char *page)
{
	touch_reserved(page, 0, 1);
}

static void fault_in_kernel_mode(char *page)
{
	must(!syscall(SYS_getcpu, page, NULL, NULL));
}

static struct perf_event_attr native_request(__u32 parts, __u32 stack_size, __u64 register_mask)
{
	struct perf_event_attr attr = native_attr(SOFTWARE(PAGE_FAULTS));

	attr.sample_period = 1;
	if (parts & CHAINS)
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.exclude_callchain_kernel = !(parts & KINPERF_SAMPLE_KERNEL_CHAIN);
	attr.exclude_callchain_user = !(parts & KINPERF_SAMPLE_USER_CHAIN);
	if (parts & KINPERF_SAMPLE_USER_STACK) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = register_mask;
		attr.sample_stack_user = stack_size;
	}
	return attr;
}

static struct pair sample_both_ways(__u32 parts, __u32 stack_size, int depth, void (*fault)(char *))
{
	struct perf_event_mmap_page *native_ring;
	char *page = reserve_pages(2);
	struct rings rings, native;
	struct family family;
	struct child child;
	__u64 mask;

	/* The first descent takes every other fault. */
	if (child_fork(&child)) {
		descend(depth, fault, page + getpagesize());
		child_pause();
		descend(depth, fault, page);
		child_pause();
	}
	child_step(&child);
	stop_throttling();
	family = FAMILY(EVENTS(SOFTWARE(PAGE_FAULTS, .sample_period = 1)), .ring_size = LARGE_RING,
			.sample_parts = parts, .stack_size = stack_size);
	mask = family.map->user_regs_mask;
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	native_ring = native_ring_open(native_request(parts, stack_size, mask), child.pid);
	child_step(&child);
	child_kill(&child);

	rings = rings_of(&family);
	rings_drain(&rings);
	native = native_records(native_ring);
	must(find_fault(&rings, page) && find_fault(&native, page));
	return (struct pair){
		.record = find_fault(&rings, page),
		.ours = parse_sample(find_fault(&rings, page), parts, mask),
		.theirs = parse_sample(find_fault(&native, page), parts & ~KINPERF_SAMPLE_TOTALS,
				       mask),
	};
}

static void expect_same_chain(struct __test_metadata *_metadata, struct pair pair, __u64 at_least)
{
	__u64 same = 0;

	while (same < pair.ours.chain_length && same < pair.theirs.chain_length &&
	       pair.ours.chain[same] == pair.theirs.chain[same])
		same++;
	EXPECT_BETWEEN("native perf's chain", pair.theirs.chain_length, at_least, 200);
	EXPECT_COUNT("kinperf's chain", pair.ours.chain_length, pair.theirs.chain_length);
	EXPECT_COUNT("equal entries", same, pair.theirs.chain_length);
	for (__u64 i = same; i < same + 4 && i < pair.ours.chain_length; i++)
		printf("# entry %llu: %#llx, native %#llx\n", i, pair.ours.chain[i],
		       i < pair.theirs.chain_length ? pair.theirs.chain[i] : 0);
}

CASE(sample_parts, user_chain_equals_native_perfs)
{
	expect_same_chain(_metadata,
			  sample_both_ways(KINPERF_SAMPLE_USER_CHAIN, 0, 10, fault_in_user_mode),
			  12);
}

CASE(sample_parts, user_chain_of_a_kernel_sample_equals_native_perfs)
{
	expect_same_chain(_metadata,
			  sample_both_ways(KINPERF_SAMPLE_USER_CHAIN, 0, 10, fault_in_kernel_mode),
			  12);
}

CASE(sample_parts, kernel_chain_equals_native_perfs)
{
	expect_same_chain(
		_metadata,
		sample_both_ways(KINPERF_SAMPLE_KERNEL_CHAIN, 0, 10, fault_in_kernel_mode), 3);
}

CASE(sample_parts, both_chains_equal_native_perfs)
{
	expect_same_chain(_metadata, sample_both_ways(CHAINS, 0, 10, fault_in_kernel_mode), 15);
	expect_same_chain(_metadata, sample_both_ways(CHAINS, 0, 10, fault_in_user_mode), 12);
}

CASE(sample_parts, deep_chain_is_cut_at_the_limit)
{
	struct pair pair = sample_both_ways(CHAINS, 0, 300, fault_in_kernel_mode);

	EXPECT_COUNT("entries with the two markers", pair.ours.chain_length, KINPERF_MAX_CHAIN + 2);
}

static void expect_same_stack(struct __test_metadata *_metadata, struct pair pair)
{
	__u64 same = 0;

	EXPECT_EQ(PERF_SAMPLE_REGS_ABI_64, pair.ours.abi);
	ASSERT_EQ(pair.theirs.nr_registers, pair.ours.nr_registers);
	for (__u64 i = 0; i < pair.ours.nr_registers; i++)
		same += pair.theirs.registers[i] == pair.ours.registers[i];
	EXPECT_COUNT("equal registers", same, pair.theirs.nr_registers);
	/* On arm64, perf's copy drops the 64-byte block in which it meets the stack's end. */
	EXPECT_BETWEEN("bytes of stack", pair.ours.stack_used, pair.theirs.stack_used,
		       pair.theirs.stack_used + 64);
	EXPECT_EQ(0, memcmp(pair.theirs.stack, pair.ours.stack, pair.theirs.stack_used));
}

CASE(sample_parts, registers_and_stack_equal_native_perfs)
{
	const __u32 all = KINPERF_SAMPLE_TOTALS | CHAINS | KINPERF_SAMPLE_USER_STACK;
	struct pair pair = sample_both_ways(all, STACK_SIZE, 10, fault_in_user_mode);

	EXPECT_COUNT("room for the stack", pair.ours.stack_size, STACK_SIZE);
	expect_same_stack(_metadata, pair);
	expect_same_stack(_metadata, sample_both_ways(all, STACK_SIZE, 10, fault_in_kernel_mode));
}

CASE(sample_parts, largest_stack_is_cut_to_a_record_and_at_the_stacks_end)
{
	struct pair pair = sample_both_ways(KINPERF_SAMPLE_USER_STACK, KINPERF_MAX_STACK_SIZE, 0,
					    fault_in_user_mode);

	EXPECT_BETWEEN("the record", pair.record->header->size, 60000, 65528);
	EXPECT_BETWEEN("the stack in it", pair.ours.stack_used, 8, pair.ours.stack_size - 8);
	expect_same_stack(_metadata, pair);
}

TEST_HARNESS_MAIN
