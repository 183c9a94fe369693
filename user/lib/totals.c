// SPDX-License-Identifier: LGPL-2.1-or-later
/* Totals, by system call and from the slots, less the baseline that the last reset took. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "family.h"

/* Room for a later module to extend struct kinperf_totals. */
#define TOTALS_HEADER_ROOM 256

/* Unlike an atomic load, this needs no register for the address. */
static inline uint32_t load_once(const uint32_t *word)
{
	return *(const volatile uint32_t *)word;
}

/* These two pair with the module's barriers around its writes to a slot. */
static inline uint32_t begin_slot(const struct kinperf_slot *slot)
{
	uint32_t sequence = load_once(&slot->sequence);

	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	/* An odd sequence then fails the one comparison in slot_changed(). */
	return sequence & ~1U;
}

static inline bool slot_changed(const struct kinperf_slot *slot, uint32_t sequence)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return __builtin_expect(load_once(&slot->sequence) != sequence, 0);
}

/* Returns its time enabled. */
static uint64_t copy_slot(const struct kinperf_family *family, unsigned int cpu,
			  struct kinperf_total *totals)
{
	const char *start = family->slots + cpu * family->slot_stride;
	const struct kinperf_slot *slot = (const void *)start;
	const uint64_t *values = (const void *)(family->values + cpu * family->slot_stride);
	const struct kinperf_gap *gaps = (const void *)(start + family->layout->slot_gaps_offset);
	uint32_t sequence;
	uint64_t time;

	do {
		sequence = begin_slot(slot);
		time = slot->time_enabled;
		for (size_t i = 0; i < family->nr_events; i++) {
			totals[i].value = values[i];
			totals[i].time_running = time - gaps[i].time;
		}
	} while (slot_changed(slot, sequence));
	return time;
}

static void add_totals(struct kinperf_total *sum, const struct kinperf_total *share, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		sum[i].value += share[i].value;
		sum[i].time_running += share[i].time_running;
	}
}

/* @row is a CPU, or the number of CPUs for their sum. */
static struct kinperf_total *baseline(const struct kinperf_family *family, size_t row)
{
	return &family->baseline_totals[row * family->nr_events];
}

static void subtract_baseline(const struct kinperf_family *family, size_t row,
			      struct kinperf_total *totals, uint64_t time, uint64_t *time_enabled)
{
	const struct kinperf_total *base = baseline(family, row);

	for (size_t i = 0; i < family->nr_events; i++) {
		totals[i].value -= base[i].value;
		totals[i].time_running -= base[i].time_running;
	}
	if (time_enabled)
		*time_enabled = time - family->baseline_times[row];
}

static int mapped_result(const struct kinperf_family *family)
{
	return lkp_status_flags(family) & KINPERF_STATUS_FAILED ? -ENODATA : 0;
}

static __attribute__((noinline)) int read_any(const struct kinperf_family *family,
					      struct kinperf_total *totals, uint64_t *time_enabled)
{
	unsigned int nr_cpus = family->layout->nr_cpus;
	struct kinperf_total share[family->nr_events];
	uint64_t time = copy_slot(family, 0, totals);

	for (unsigned int cpu = 1; cpu < nr_cpus; cpu++) {
		time += copy_slot(family, cpu, share);
		add_totals(totals, share, family->nr_events);
	}
	subtract_baseline(family, nr_cpus, totals, time, time_enabled);
	return mapped_result(family);
}

/* Two values, which one instruction loads or adds. */
typedef uint64_t value_pair __attribute__((vector_size(16)));

/* Of an odd count, the last pair takes in a word that is never used. In a slot, gaps follow. */
static inline value_pair load_pair(const void *values, size_t pair)
{
	value_pair loaded;

	memcpy(&loaded, (const uint64_t *)values + 2 * pair, sizeof(loaded));
	return loaded;
}

static inline uint64_t half_of(value_pair pair, size_t half)
{
	uint64_t halves[2];

	memcpy(halves, &pair, sizeof(halves));
	return halves[half];
}

/* The usual case: a few events and no gap. @count is a constant, so the sums stay in registers. */
static inline __attribute__((always_inline)) int read_few(const struct kinperf_family *family,
							  struct kinperf_total *totals,
							  uint64_t *time_enabled, size_t count)
{
	value_pair sums[LKP_FAST_EVENTS / 2], share[LKP_FAST_EVENTS / 2];
	const size_t pairs = (count + 1) / 2;
	uint64_t time = family->time_bias, share_time;
	const char *start = family->slots, *values = family->values;

#pragma GCC unroll 8
	for (size_t i = 0; i < pairs; i++)
		sums[i] = load_pair(family->value_bias, i);
	do {
		const struct kinperf_slot *slot = (const void *)start;
		uint32_t sequence;

		do {
			sequence = begin_slot(slot);
			share_time = slot->time_enabled;
#pragma GCC unroll 8
			for (size_t i = 0; i < pairs; i++)
				share[i] = load_pair(values, i);
		} while (slot_changed(slot, sequence));
		time += share_time;
#pragma GCC unroll 8
		for (size_t i = 0; i < pairs; i++)
			sums[i] += share[i];
		start += family->slot_stride;
		values += family->slot_stride;
	} while (start != family->slots_end);

	/* Only now: the module raises the flag before it publishes a slot with a gap. */
	if (__builtin_expect(
		    lkp_status_flags(family) & (KINPERF_STATUS_GAP | KINPERF_STATUS_FAILED), 0))
		return read_any(family, totals, time_enabled);
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++) {
		totals[i].value = half_of(sums[i / 2], i % 2);
		totals[i].time_running = time;
	}
	if (time_enabled)
		*time_enabled = time;
	return 0;
}

#define DEFINE_READER(count)                                                                       \
	static int read_##count(const struct kinperf_family *family, struct kinperf_total *totals, \
				uint64_t *time_enabled)                                            \
	{                                                                                          \
		return read_few(family, totals, time_enabled, count);                              \
	}

DEFINE_READER(1)
DEFINE_READER(2)
DEFINE_READER(3)
DEFINE_READER(4)
DEFINE_READER(5)
DEFINE_READER(6)
DEFINE_READER(7)
DEFINE_READER(8)

int lkp_totals_init(struct kinperf_family *family)
{
	static lkp_mapped_reader *const readers[LKP_FAST_EVENTS] = {
		read_1, read_2, read_3, read_4, read_5, read_6, read_7, read_8,
	};
	const struct kinperf_mapping *layout = family->layout;
	size_t rows = layout->nr_cpus + 1, count = family->nr_events;

	family->read_mapped = count <= LKP_FAST_EVENTS ? readers[count - 1] : read_any;
	family->slots = lkp_mapped(family, layout->slot_offset);
	family->slot_stride = layout->slot_stride;
	family->slots_end = family->slots + layout->nr_cpus * family->slot_stride;
	family->values = family->slots + layout->slot_values_offset;
	family->baseline_times = calloc(rows, sizeof(*family->baseline_times));
	family->baseline_totals = calloc(rows * count, sizeof(*family->baseline_totals));
	return family->baseline_times && family->baseline_totals ? 0 : -ENOMEM;
}

int kinperf_read_mapped(const struct kinperf_family *family, struct kinperf_total *totals,
			uint64_t *time_enabled)
{
	return family->read_mapped(family, totals, time_enabled);
}

int kinperf_read_cpu(const struct kinperf_family *family, unsigned int cpu,
		     struct kinperf_total *totals, uint64_t *time_enabled)
{
	if (cpu >= family->layout->nr_cpus)
		return -EINVAL;
	subtract_baseline(family, cpu, totals, copy_slot(family, cpu, totals), time_enabled);
	return mapped_result(family);
}

int kinperf_read(struct kinperf_family *family, struct kinperf_total *totals,
		 uint64_t *time_enabled)
{
	size_t length = family->nr_events * sizeof(*totals);
	uint64_t buffer[(TOTALS_HEADER_ROOM + length) / sizeof(uint64_t)];
	struct kinperf_totals header;

	if (read(family->fd, buffer, sizeof(buffer)) < 0)
		return -errno;
	memcpy(&header, buffer, sizeof(header));
	memcpy(totals, (const char *)buffer + header.size, length);
	subtract_baseline(family, family->layout->nr_cpus, totals, header.time_enabled,
			  time_enabled);
	return 0;
}

int kinperf_reset(struct kinperf_family *family)
{
	unsigned int nr_cpus = family->layout->nr_cpus;
	struct kinperf_total *sum = baseline(family, nr_cpus), unused[family->nr_events];
	int result = kinperf_read(family, unused, NULL);
	uint64_t time = 0;

	if (result)
		return result;
	/* From the slots that read() has brought up to date, so that the CPUs' shares add up. */
	memset(sum, 0, sizeof(unused));
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		family->baseline_times[cpu] = copy_slot(family, cpu, baseline(family, cpu));
		time += family->baseline_times[cpu];
		add_totals(sum, baseline(family, cpu), family->nr_events);
	}
	family->baseline_times[nr_cpus] = time;
	family->time_bias = -time;
	for (size_t i = 0; i < family->nr_events && i < LKP_FAST_EVENTS; i++)
		family->value_bias[i] = -sum[i].value;
	return 0;
}
