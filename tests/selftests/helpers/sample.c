// SPDX-License-Identifier: GPL-2.0
#include "sample.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "native.h"

#define UNREACHABLE_SAMPLE_RATE 10000000
#define NATIVE_RING_SIZE (512 * 1024)

struct words {
	const __u64 *next, *end;
};

static const __u64 *take(struct words *words, __u64 count)
{
	const __u64 *first = words->next;

	must(count <= (__u64)(words->end - first));
	words->next += count;
	return first;
}

static void parse_stack(struct words *words, struct sample_parts *found, __u64 register_mask)
{
	found->abi = *take(words, 1);
	found->nr_registers = found->abi ? __builtin_popcountll(register_mask) : 0;
	found->registers = take(words, found->nr_registers);
	found->stack_size = *take(words, 1);
	must(found->stack_size % 8 == 0);
	found->stack = (const char *)take(words, found->stack_size / 8);
	found->stack_used = found->stack_size ? *take(words, 1) : 0;
	must(found->stack_used <= found->stack_size);
}

struct sample_parts parse_sample(const struct record *record, __u32 parts, __u64 register_mask)
{
	struct words words = {
		.next = (const void *)(record_as(kinperf_sample, record) + 1),
		.end = (const void *)record->header + record->header->size,
	};
	struct sample_parts found = {};

	if (parts & KINPERF_SAMPLE_TOTALS) {
		found.nr_totals = *take(&words, 1);
		found.totals = take(&words, found.nr_totals);
	}
	if (parts & (KINPERF_SAMPLE_KERNEL_CHAIN | KINPERF_SAMPLE_USER_CHAIN)) {
		found.chain_length = *take(&words, 1);
		found.chain = take(&words, found.chain_length);
	}
	if (parts & KINPERF_SAMPLE_USER_STACK)
		parse_stack(&words, &found, register_mask);
	must(words.next == words.end);
	return found;
}

const struct record *find_fault(const struct rings *rings, const void *address)
{
	for_each_record_of(PERF_RECORD_SAMPLE, record, rings)
		if (record_as(kinperf_sample, record)->address == (uintptr_t)address)
			return record;
	return NULL;
}

__u64 sampled_amount(const struct rings *rings, int event)
{
	__u64 sum = 0;

	for_each_record_of(PERF_RECORD_SAMPLE, record, rings)
		if (record->id == event + 1U)
			sum += record_as(kinperf_sample, record)->period;
	return sum;
}

void stop_throttling(void)
{
	set_parameter("max_sample_rate", UNREACHABLE_SAMPLE_RATE);
}

char *reserve_pages(long count)
{
	size_t size = count * getpagesize();
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	must(pages != MAP_FAILED);
	madvise(pages, size, MADV_NOHUGEPAGE);
	return pages;
}

void touch_reserved(char *pages, long first, long count)
{
	size_t page = getpagesize();

	for (long i = first; i < first + count; i++)
		*(volatile char *)&pages[i * page] = 1;
}

/* The width varies, so that records come in two sizes. */
void rename_to_number(unsigned long number)
{
	char name[24];

	snprintf(name, sizeof(name), "%0*lu", number % 3 ? 1 : 12, number);
	must(!prctl(PR_SET_NAME, name));
}

void rename_times(long times)
{
	for (long i = 0; i < times; i++)
		rename_to_number(i);
}

struct perf_event_mmap_page *native_ring_open(struct perf_event_attr attr, pid_t tid)
{
	struct perf_event_mmap_page *ring;
	int fd;

	attr.sample_type |= KINPERF_PERF_SAMPLE_TYPE;
	attr.sample_id_all = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	fd = try_native_open(&attr, tid, -1);
	must(fd >= 0);
	ring = mmap(NULL, getpagesize() + NATIVE_RING_SIZE, PROT_READ, MAP_SHARED, fd, 0);
	must(ring != MAP_FAILED);
	return ring;
}

struct perf_event_mmap_page *native_names_and_mappings(pid_t tid)
{
	struct perf_event_attr attr = native_attr(SOFTWARE(DUMMY));

	attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = 1;
	return native_ring_open(attr, tid);
}

struct rings native_records(const struct perf_event_mmap_page *ring)
{
	const void *data = (const void *)ring + ring->data_offset;
	__u64 head = load(ring->data_head);
	struct rings rings = {};

	must(head <= ring->data_size);
	for (__u64 at = 0; at < head;)
		at += rings_append(&rings, data + at)->header->size;
	return rings;
}
