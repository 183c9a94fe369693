// SPDX-License-Identifier: GPL-2.0
#include "ring.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define require(condition, format, ...)                                             \
	do {                                                                        \
		if (!(condition)) {                                                 \
			fprintf(stderr, "# ring: not %s: " format "\n", #condition, \
				##__VA_ARGS__);                                     \
			abort();                                                    \
		}                                                                   \
	} while (0)

struct rings rings_of(const struct family *family)
{
	struct rings rings = {
		.family = *family,
		.latest_times = calloc(family->map->nr_cpus, sizeof(__u64)),
	};

	must(rings.latest_times && family->tails);
	return rings;
}

void rings_free(struct rings *rings)
{
	rings_forget(rings);
	free(rings->records);
	free(rings->latest_times);
}

const char *ring_bytes(const struct rings *rings, unsigned int cpu)
{
	const struct kinperf_mapping *mapping = rings->family.map;

	return (const char *)mapping + mapping->ring_offset + cpu * mapping->ring_stride;
}

__u64 *ring_tail(const struct rings *rings, unsigned int cpu)
{
	return rings->family.tails + cpu * rings->family.map->tail_stride;
}

__u64 ring_head(const struct rings *rings, unsigned int cpu)
{
	return load(family_ring_state(&rings->family, cpu)->head);
}

__u64 ring_unread(const struct rings *rings, unsigned int cpu)
{
	return ring_head(rings, cpu) - *ring_tail(rings, cpu);
}

__u64 rings_lost(const struct rings *rings)
{
	__u64 sum = 0;

	for (unsigned int cpu = 0; cpu < rings->family.map->nr_cpus; cpu++)
		sum += load(family_ring_state(&rings->family, cpu)->lost);
	return sum;
}

__u64 rings_throttles(const struct rings *rings)
{
	__u64 sum = 0;

	for (unsigned int cpu = 0; cpu < rings->family.map->nr_cpus; cpu++)
		sum += load(family_ring_state(&rings->family, cpu)->throttles);
	return sum;
}

static void decode_sample(struct record *record)
{
	const struct kinperf_sample *sample = record_as(kinperf_sample, record);

	require(sample->header.size >= sizeof(*sample), "%u bytes", sample->header.size);
	require(!sample->reserved, "%#x", sample->reserved);
	record->pid = sample->pid;
	record->tid = sample->tid;
	record->cpu = sample->cpu;
	record->time = sample->time;
	record->id = sample->id;
}

static void decode_trailer(struct record *record)
{
	const struct perf_event_header *header = record->header;
	const struct kinperf_record_trailer *trailer;

	require(header->size >= sizeof(*header) + sizeof(*trailer), "type %u has %u bytes",
		header->type, header->size);
	trailer = (const void *)header + header->size - sizeof(*trailer);
	require(!trailer->reserved, "%#x in type %u", trailer->reserved, header->type);
	record->pid = trailer->pid;
	record->tid = trailer->tid;
	record->cpu = trailer->cpu;
	record->time = trailer->time;
	record->id = trailer->id;
}

struct record *rings_append(struct rings *rings, const struct perf_event_header *header)
{
	struct record *record;
	void *copy = malloc(header->size);

	if (rings->nr_records == rings->capacity) {
		rings->capacity = rings->capacity * 2 + 256;
		record = reallocarray(rings->records, rings->capacity, sizeof(*record));
		must(record);
		rings->records = record;
	}
	must(copy);
	record = &rings->records[rings->nr_records++];
	record->header = memcpy(copy, header, header->size);
	record->type = header->type;
	if (record->type == PERF_RECORD_SAMPLE)
		decode_sample(record);
	else
		decode_trailer(record);
	return record;
}

/* Returns the record's size. */
static size_t take_record(struct rings *rings, unsigned int cpu, __u64 tail, __u64 head)
{
	const struct perf_event_header *header =
		(const void *)ring_bytes(rings, cpu) + tail % rings->family.map->ring_size;
	struct record *record;

	require(header->size && header->size % 8 == 0 && header->size <= head - tail,
		"CPU %u, type %u, %u bytes at %llu, head %llu", cpu, header->type, header->size,
		tail, head);
	record = rings_append(rings, header);
	record->position = tail;

	require(record->cpu == cpu, "type %u names CPU %u in ring %u", record->type, record->cpu,
		cpu);
	require(record->time >= rings->latest_times[cpu], "CPU %u, type %u at %llu after %llu", cpu,
		record->type, record->time, rings->latest_times[cpu]);
	rings->latest_times[cpu] = record->time;
	require(record->time >= rings->complete_before, "type %u at %llu, after SYNC said %llu",
		record->type, record->time, rings->complete_before);

	if (record->type == PERF_RECORD_LOST)
		rings->announced_lost += record_as(lost_record, record)->lost;
	else
		rings->delivered++;
	return header->size;
}

size_t ring_drain(struct rings *rings, unsigned int cpu, size_t at_most)
{
	__u64 head = ring_head(rings, cpu);
	__u64 tail = *ring_tail(rings, cpu);
	size_t taken;

	require(head - tail <= rings->family.map->ring_size, "CPU %u, head %llu, tail %llu", cpu,
		head, tail);
	for (taken = 0; taken < at_most && tail < head; taken++)
		tail += take_record(rings, cpu, tail, head);
	store(*ring_tail(rings, cpu), tail);
	return taken;
}

size_t rings_drain(struct rings *rings)
{
	size_t taken = 0;

	for (unsigned int cpu = 0; cpu < rings->family.map->nr_cpus; cpu++)
		taken += ring_drain(rings, cpu, SIZE_MAX);
	return taken;
}

static int compare_times(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	return (a->position > b->position) - (a->position < b->position);
}

void rings_sort_by_time(struct rings *rings)
{
	if (rings->nr_records)
		qsort(rings->records, rings->nr_records, sizeof(*rings->records), compare_times);
}

__u64 family_sync(const struct family *family)
{
	struct kinperf_sync request = { .size = sizeof(request) };

	must(!try_ioctl(family->fd, KINPERF_IOC_SYNC, &request));
	return request.time;
}

size_t rings_merge(struct rings *rings)
{
	__u64 time = family_sync(&rings->family);
	size_t ready = 0;

	rings_drain(rings);
	rings->complete_before = time;
	rings_sort_by_time(rings);
	while (ready < rings->nr_records && rings->records[ready].time < time)
		ready++;
	return ready;
}

void rings_forget_first(struct rings *rings, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		free((void *)rings->records[i].header);
	rings->nr_records -= count;
	memmove(rings->records, rings->records + count, rings->nr_records * sizeof(struct record));
}

void rings_forget(struct rings *rings)
{
	rings_forget_first(rings, rings->nr_records);
}

size_t rings_count(const struct rings *rings, __u32 type)
{
	size_t count = 0;

	for_each_record(record, rings)
		count += record->type == type;
	return count;
}

const struct record *rings_find_from(const struct rings *rings, __u32 type,
				     const struct record *from)
{
	for (; from < rings->records + rings->nr_records; from++)
		if (from->type == type)
			return from;
	return NULL;
}

const struct record *rings_find(const struct rings *rings, __u32 type)
{
	return rings_find_from(rings, type, rings->records);
}
