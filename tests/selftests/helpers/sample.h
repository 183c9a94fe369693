/* SPDX-License-Identifier: GPL-2.0 */
/* Making known samples and records, taking samples apart, and native perf's for comparison. */
#ifndef HELPERS_SAMPLE_H
#define HELPERS_SAMPLE_H

#include <unistd.h>

#include "ring.h"

#define SMALL_RING (4 * getpagesize())
#define LARGE_RING (512 * 1024)

#define SAMPLED_FAULTS(period) SOFTWARE(PAGE_FAULTS, USER_ONLY, .sample_period = (period))

/* What follows struct kinperf_sample. A part that was not asked for is empty. */
struct sample_parts {
	__u64 nr_totals;
	const __u64 *totals;
	__u64 chain_length;
	const __u64 *chain;
	__u64 abi;
	__u64 nr_registers;
	const __u64 *registers;
	__u64 stack_size;
	const char *stack;
	__u64 stack_used;
};

/* The parts, which are KINPERF_SAMPLE_*, must fill the record exactly. */
struct sample_parts parse_sample(const struct record *record, __u32 parts, __u64 register_mask);
/* The first drained sample of a fault at that address, or NULL. */
const struct record *find_fault(const struct rings *rings, const void *address);
/* The sum of the periods in one event's drained samples. */
__u64 sampled_amount(const struct rings *rings, int event);

/* For tests that count samples. The fixture puts the limit back. */
void stop_throttling(void);

/* Pages whose addresses a test knows. A write to each is one fault, in every fork. */
char *reserve_pages(long count);
void touch_reserved(char *pages, long first, long count);

/* One COMM record each: the calling thread is named after the number. */
void rename_to_number(unsigned long number);
void rename_times(long times);

/* Native perf's ring for one task, with records in the layout that kinperf promises. */
struct perf_event_mmap_page *native_ring_open(struct perf_event_attr attr, pid_t tid);
/* Native perf's COMM and MMAP2 records for one task. */
struct perf_event_mmap_page *native_names_and_mappings(pid_t tid);
/* All that was ever written there. */
struct rings native_records(const struct perf_event_mmap_page *ring);

#endif
