// SPDX-License-Identifier: LGPL-2.1-or-later
/* Totals, by system call and from the slots, less the baseline that the last reset took. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "family.h"

/* Room for a later module to extend struct kinperf_totals. */
#define TOTALS_HEADER_ROOM 256
/* Tasks may be lost faster than their loss can be acknowledged. */
#define MAX_ACKS 100

/* These two pair with the module's barriers around its writes to a slot. */
static uint32_t begin_slot(const struct kinperf_slot *slot)
{
	/* An odd sequence then fails the one comparison in slot_changed(). */
	return __atomic_load_n(&slot->sequence, __ATOMIC_ACQUIRE) & ~1U;
}

static bool slot_changed(const struct kinperf_slot *slot, uint32_t sequence)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return __atomic_load_n(&slot->sequence, __ATOMIC_RELAXED) != sequence;
}

/* Returns its time enabled. Here and below, @turns is NULL unless they are wanted and exist. */
static uint64_t copy_slot(const struct kinperf_family *family, unsigned int cpu,
			  struct kinperf_total *totals, uint64_t *turns)
{
	const char *start = family->slots + cpu * family->slot_stride;
	const struct kinperf_slot *slot = (const void *)start;
	const uint64_t *values = (const void *)(start + family->layout->slot_values_offset);
	const struct kinperf_gap *gaps = (const void *)(start + family->layout->slot_gaps_offset);
	const uint64_t *turn_times = (const void *)(start + family->slot_turns_offset);
	uint32_t sequence;
	uint64_t time;

	do {
		sequence = begin_slot(slot);
		time = slot->time_enabled;
		for (size_t i = 0; turns && i < family->nr_events; i++)
			turns[i] = turn_times[i];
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

static void add_turns(uint64_t *sum, const uint64_t *share, size_t count)
{
	for (size_t i = 0; sum && i < count; i++)
		sum[i] += share[i];
}

/* @row is a CPU, or the number of CPUs for their sum. */
static struct kinperf_total *baseline(const struct kinperf_family *family, size_t row)
{
	return &family->baseline_totals[row * family->nr_events];
}

static uint64_t *baseline_turns(const struct kinperf_family *family, size_t row)
{
	return lkp_shares_pmu(family) ? &family->baseline_turns[row * family->nr_events] : NULL;
}

static void subtract_baseline(const struct kinperf_family *family, size_t row,
			      struct kinperf_total *totals, uint64_t *turns, uint64_t time,
			      uint64_t *time_enabled)
{
	const struct kinperf_total *base = baseline(family, row);

	for (size_t i = 0; i < family->nr_events; i++) {
		totals[i].value -= base[i].value;
		totals[i].time_running -= base[i].time_running;
		if (turns)
			turns[i] -= family->baseline_turns[row * family->nr_events + i];
	}
	if (time_enabled)
		*time_enabled = time - family->baseline_times[row];
}

/*
 * For a sum of the slots. They have no levels. Nor do they have the waits that were under way at the
 * last reset, although the baseline does.
 */
static void complete_resources(const struct kinperf_family *family, struct kinperf_total *totals)
{
	const struct kinperf_status *status = family->status;

	for (size_t i = 0; i < family->nr_events; i++) {
		const struct kinperf_event *event = &family->events->array[i];

		if (kinperf_event_is_level(event))
			totals[i].value = __atomic_load_n(event->config == KINPERF_RESOURCE_RSS ?
								  &status->rss :
								  &status->peak_rss,
							  __ATOMIC_RELAXED);
		else if (kinperf_event_is_wait(event) && (int64_t)totals[i].value < 0)
			totals[i].value = 0;
	}
}

static int mapped_result(const struct kinperf_family *family)
{
	return lkp_status_flags(family) & KINPERF_STATUS_FAILED ? -ENODATA : 0;
}

static int read_in_full(const struct kinperf_family *family, struct kinperf_total *totals,
			uint64_t *turns, uint64_t *time_enabled)
{
	unsigned int nr_cpus = family->layout->nr_cpus;
	struct kinperf_total share[family->nr_events];
	uint64_t turns_share[family->nr_events], time = copy_slot(family, 0, totals, turns);

	for (unsigned int cpu = 1; cpu < nr_cpus; cpu++) {
		time += copy_slot(family, cpu, share, turns ? turns_share : NULL);
		add_totals(totals, share, family->nr_events);
		add_turns(turns, turns_share, family->nr_events);
	}
	subtract_baseline(family, nr_cpus, totals, turns, time, time_enabled);
	if (family->has_waits_or_levels)
		complete_resources(family, totals);
	return mapped_result(family);
}

int lkp_totals_init(struct kinperf_family *family)
{
	const struct kinperf_mapping *layout = family->layout;
	size_t rows = layout->nr_cpus + 1, count = family->nr_events;

	family->slots = lkp_mapped(family, layout->slot_offset);
	family->slot_stride = layout->slot_stride;
	family->baseline_times = calloc(rows, sizeof(*family->baseline_times));
	family->baseline_totals = calloc(rows * count, sizeof(*family->baseline_totals));
	family->value_biases = calloc(count, sizeof(*family->value_biases));
	if (!family->baseline_times || !family->baseline_totals || !family->value_biases)
		return -ENOMEM;
	if (lkp_shares_pmu(family)) {
		family->slot_turns_offset = layout->slot_turns_offset;
		family->baseline_turns = calloc(rows * count, sizeof(*family->baseline_turns));
		if (!family->baseline_turns)
			return -ENOMEM;
	}
	for (size_t i = 0; i < count; i++)
		family->has_waits_or_levels |= kinperf_event_is_wait(&family->events->array[i]) ||
					       kinperf_event_is_level(&family->events->array[i]);
	return 0;
}

/*
 * Set @sum to @before plus a slot's values, and return its time enabled. They are two arrays, so
 * that a slot which changed under the reader can simply be added again.
 */
static uint64_t add_values(const struct kinperf_slot *slot, const uint64_t *values, size_t count,
			   const uint64_t *before, uint64_t *sum)
{
	uint32_t sequence;
	uint64_t time;

	do {
		sequence = begin_slot(slot);
		time = slot->time_enabled;
		for (size_t i = count; i--;)
			sum[i] = before[i] + values[i];
	} while (slot_changed(slot, sequence));
	return time;
}

/* Gaps are rare, and reading them would double the work. */
int kinperf_read_mapped(const struct kinperf_family *family, struct kinperf_total *totals,
			uint64_t *time_enabled)
{
	const size_t count = family->nr_events, nr_cpus = family->layout->nr_cpus;
	const size_t stride = family->slot_stride, values = family->layout->slot_values_offset;
	const char *const end = family->slots + nr_cpus * stride;
	uint64_t even[count], odd[count], *next = even, time = -family->baseline_times[nr_cpus];
	const uint64_t *sum = family->value_biases;

	if (family->has_waits_or_levels)
		return read_in_full(family, totals, NULL, time_enabled);
	for (const char *slot = family->slots; slot != end; slot += stride) {
		time += add_values((const void *)slot, (const void *)(slot + values), count, sum,
				   next);
		sum = next;
		next = next == even ? odd : even;
	}
	/* Only now: the module raises the flag before it publishes a slot with a gap. */
	if (lkp_status_flags(family) & (KINPERF_STATUS_GAP | KINPERF_STATUS_FAILED))
		return read_in_full(family, totals, NULL, time_enabled);
	for (size_t i = 0; i < count; i++)
		totals[i] = (struct kinperf_total){ sum[i], time };
	if (time_enabled)
		*time_enabled = time;
	return 0;
}

static int read_cpu(const struct kinperf_family *family, unsigned int cpu,
		    struct kinperf_total *totals, uint64_t *turns, uint64_t *time_enabled)
{
	if (cpu >= family->layout->nr_cpus)
		return -EINVAL;
	subtract_baseline(family, cpu, totals, turns, copy_slot(family, cpu, totals, turns),
			  time_enabled);
	return mapped_result(family);
}

int lkp_read(const struct kinperf_family *family, struct kinperf_total *totals, uint64_t *turns,
	     uint64_t *time_enabled)
{
	const size_t length = family->nr_events * sizeof(*totals);
	const size_t turns_length = turns ? family->nr_events * sizeof(*turns) : 0;
	uint64_t buffer[(TOTALS_HEADER_ROOM + length + turns_length) / sizeof(uint64_t)];
	struct kinperf_totals header;

	if (read(family->fd, buffer, sizeof(buffer)) < 0)
		return -errno;
	memcpy(&header, buffer, KINPERF_FIRST_SIZE_TOTALS);
	memcpy(totals, (const char *)buffer + header.size, length);
	if (turns)
		memcpy(turns, (const char *)buffer + header.size + length, turns_length);
	subtract_baseline(family, family->layout->nr_cpus, totals, turns, header.time_enabled,
			  time_enabled);
	return 0;
}

static int read_partial(struct kinperf_family *family, struct kinperf_total *totals,
			uint64_t *turns, uint64_t *time_enabled)
{
	int result = lkp_read(family, totals, turns, time_enabled);

	for (int acks = 0; result == -ENODATA && acks < MAX_ACKS; acks++)
		result = kinperf_ack(family) ?: lkp_read(family, totals, turns, time_enabled);
	if (result == -ENODATA)
		read_in_full(family, totals, turns, time_enabled);
	else if (result)
		return result;
	return mapped_result(family) == -ENODATA;
}

int kinperf_read_cpu(const struct kinperf_family *family, unsigned int cpu,
		     struct kinperf_total *totals, uint64_t *time_enabled)
{
	return read_cpu(family, cpu, totals, NULL, time_enabled);
}

int kinperf_read(struct kinperf_family *family, struct kinperf_total *totals,
		 uint64_t *time_enabled)
{
	return lkp_read(family, totals, NULL, time_enabled);
}

int kinperf_read_partial(struct kinperf_family *family, struct kinperf_total *totals,
			 uint64_t *time_enabled)
{
	return read_partial(family, totals, NULL, time_enabled);
}

int kinperf_read_turns(struct kinperf_family *family, int source, struct kinperf_total *totals,
		       uint64_t *turn_times, uint64_t *time_enabled)
{
	uint64_t *turns = lkp_shares_pmu(family) ? turn_times : NULL;

	if (turn_times && !turns)
		memset(turn_times, 0, family->nr_events * sizeof(*turn_times));
	switch (source) {
	case KINPERF_READ_EXACT:
		return lkp_read(family, totals, turns, time_enabled);
	case KINPERF_READ_PARTIAL:
		return read_partial(family, totals, turns, time_enabled);
	case KINPERF_READ_MAPPED:
		return read_in_full(family, totals, turns, time_enabled);
	default:
		return read_cpu(family, source, totals, turns, time_enabled);
	}
}

int kinperf_reset(struct kinperf_family *family)
{
	unsigned int nr_cpus = family->layout->nr_cpus;
	struct kinperf_total *sum = baseline(family, nr_cpus), whole[family->nr_events];
	int result = kinperf_read(family, whole, NULL);
	uint64_t time = 0, *turns = baseline_turns(family, nr_cpus);

	if (result)
		return result;
	/* read() took the last baseline off. */
	add_totals(whole, sum, family->nr_events);
	/* From the slots that read() has brought up to date, so that the CPUs' shares add up. */
	memset(sum, 0, sizeof(whole));
	if (turns)
		memset(turns, 0, family->nr_events * sizeof(*turns));
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		family->baseline_times[cpu] =
			copy_slot(family, cpu, baseline(family, cpu), baseline_turns(family, cpu));
		add_turns(turns, baseline_turns(family, cpu), family->nr_events);
		time += family->baseline_times[cpu];
		add_totals(sum, baseline(family, cpu), family->nr_events);
	}
	family->baseline_times[nr_cpus] = time;
	for (size_t i = 0; i < family->nr_events; i++) {
		if (kinperf_event_is_wait(&family->events->array[i]))
			sum[i].value = whole[i].value;
		family->value_biases[i] = -sum[i].value;
	}
	return 0;
}
