// SPDX-License-Identifier: GPL-2.0
#include "perf_data.h"

#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

static void begin_block(struct perf_data *data)
{
	data->block = must_have(malloc(sizeof(*data->block) + BLOCK_SIZE));
	*data->block = (struct block){};
}

void perf_data_start(struct perf_data *data, struct sink *sink, struct lookups *lookups,
		     const struct perf_origin *origin, size_t backlog_limit)
{
	*data = (struct perf_data){
		.backlog = backlog_start(sink, lookups),
		.lookups = lookups,
		.backlog_limit = backlog_limit,
		.sample_parts = origin->options->sample_parts,
		.parents = xcalloc(NR_PARENTS, sizeof(*data->parents)),
	};
	/* Otherwise each written block goes back to the kernel, and the next is faulted in anew. */
	mallopt(M_TRIM_THRESHOLD, 8 * BLOCK_SIZE);
	begin_block(data);
}

void perf_data_end(struct perf_data *data)
{
	backlog_end(data->backlog);
	free(data->block->mappings.lookups);
	free(data->block);
	free(data->parents);
}

/* As in a ring, samples give way first, since the other records are what names them. */
static void weigh_backlog(struct perf_data *data)
{
	const size_t cost = backlog_cost(data->backlog), quarter = data->backlog_limit / 4;

	if (data->lookups)
		lookups_set_pace(data->lookups, cost > quarter ? LOOKUPS_HURRIED : LOOKUPS_PATIENT);
	data->drops_samples = cost > 3 * quarter;
	data->drops_all = cost > data->backlog_limit;
}

/* One that is far from full is copied. Shrinking it in place would leave the heap full of holes. */
static struct block *take_block(struct perf_data *data)
{
	struct block *block = data->block;
	const size_t size = sizeof(*block) + block->size;

	if (block->size > BLOCK_SIZE / 2) {
		block->cost += sizeof(*block) + BLOCK_SIZE;
		begin_block(data);
		return block;
	}
	block = memcpy(must_have(malloc(size)), block, size);
	block->cost += size;
	*data->block = (struct block){};
	return block;
}

static void hand_on(struct perf_data *data)
{
	if (data->block->size)
		backlog_add(data->backlog, take_block(data));
	weigh_backlog(data);
}

static inline void *append(struct perf_data *data, size_t size)
{
	if (data->block->size + size > BLOCK_SIZE)
		hand_on(data);
	data->block->size += size;
	return data->block->records + data->block->size - size;
}

static bool is_dropped(struct perf_data *data)
{
	data->dropped += data->drops_all;
	return data->drops_all;
}

/* Even a short path may be compared that far, since the record's trailer follows it. */
#define PATH_BEGINS_WITH(record, text) (!memcmp((record)->path, text, strlen(text)))

/* The others are anonymous memory, even those that the kernel gives an inode. */
static bool is_of_a_file(const struct perf_map_record *record)
{
	return record->map.inode && record->path[0] == '/' &&
	       !PATH_BEGINS_WITH(record, "/dev/zero") &&
	       !PATH_BEGINS_WITH(record, "/anon_hugepage") && !PATH_BEGINS_WITH(record, "/SYSV");
}

static struct lookup *add_lookup(struct block *block)
{
	struct lookup_batch *batch = &block->mappings;

	/* The room doubles when the count reaches a power of two. */
	if (!(batch->count & (batch->count - 1))) {
		const size_t more = batch->count ?: 1;

		batch->lookups =
			xreallocarray(batch->lookups, batch->count + more, sizeof(*batch->lookups));
		block->cost += more * sizeof(*batch->lookups);
	}
	return &batch->lookups[batch->count++];
}

/* @record is the last one in the block. */
static __attribute__((noinline)) void look_up(struct perf_data *data,
					      const struct perf_map_record *record, bool from_proc)
{
	uint32_t pid = record->map.pid;
	struct lookup *lookup;

	if (!data->lookups || !is_of_a_file(record))
		return;
	lookup = add_lookup(data->block);
	*lookup = (struct lookup){
		.offset = (const char *)record - data->block->records,
		.from_proc = from_proc,
		.time = from_proc ? now_ns() : kinperf_record_time(&record->header),
	};
	for (size_t i = 0; i < MAX_ANCESTORS && pid; i++)
		pid = lookup->ancestors[i] = data->parents[pid % NR_PARENTS];
}

bool perf_data_is_urgent(const struct perf_data *data, const struct perf_map_record *record)
{
	return data->lookups && is_of_a_file(record) &&
	       !lookups_is_steady(data->lookups, &record->map);
}

void perf_data_put_record(struct perf_data *data, const struct perf_event_header *record)
{
	const void *copy;

	if (is_dropped(data))
		return;
	copy = memcpy(append(data, record->size), record, record->size);
	if (record->type == PERF_RECORD_MMAP2)
		look_up(data, copy, false);
}

static char *put_word(char *to, uint64_t word)
{
	return mempcpy(to, &word, WORD);
}

/*
 * The copy of the stack is cut to the part that is in use. And perf unwinds only samples that have
 * a call chain, so one that was taken without the kernel's gets an empty chain.
 */
static void put_cut_sample(struct perf_data *data, const struct kinperf_sample *sample,
			   const struct kinperf_sample_parts *parts)
{
	const char *const sample_end = (const char *)sample + sample->header.size;
	const char *const stack = parts->stack ? parts->stack : sample_end;
	/* The chain and the registers: all up to the word that gives the stack's size. */
	const size_t middle_size = stack - WORD - (const char *)(sample + 1);
	const bool add_chain = !(data->sample_parts & KINPERF_SAMPLE_KERNEL_CHAIN);
	const size_t bare_size = sizeof(*sample) + add_chain * WORD + middle_size + WORD;
	const size_t stack_size =
		MIN(parts->stack_size / WORD * WORD, MAX_RECORD_SIZE - bare_size - WORD);
	const size_t size = bare_size + (stack_size ? stack_size + WORD : 0);
	struct kinperf_sample *copy = append(data, size);
	char *to = (char *)(copy + 1);

	*copy = *sample;
	copy->header.size = size;
	if (add_chain)
		to = put_word(to, 0);
	to = mempcpy(to, sample + 1, middle_size);
	to = put_word(to, stack_size);
	if (stack_size)
		put_word(mempcpy(to, stack, stack_size), stack_size);
}

/* Not inlined, so that other samples do not pay for its stack frame. */
static __attribute__((noinline)) void put_stack_sample(struct perf_data *data,
						       const struct kinperf_family *family,
						       const struct kinperf_sample *sample)
{
	struct kinperf_sample_parts parts = { .size = sizeof(parts) };

	if (kinperf_parse_sample(family, sample, &parts))
		die("cannot parse a sample; install a kinperf and a module of the same release");
	put_cut_sample(data, sample, &parts);
}

void perf_data_put_sample(struct perf_data *data, const struct kinperf_family *family,
			  const struct kinperf_sample *sample)
{
	if (data->drops_samples) {
		data->dropped++;
		return;
	}
	if (!data->samples++)
		data->sample_times[0] = sample->time;
	data->sample_times[1] = sample->time;

	if (data->sample_parts & KINPERF_SAMPLE_USER_STACK)
		put_stack_sample(data, family, sample);
	else
		memcpy(append(data, sample->header.size), sample, sample->header.size);
}

/* A record of @fields, then @text unless that is NULL, then @trailer. */
static const void *put_made(struct perf_data *data, struct perf_event_header header,
			    const void *fields, size_t fields_size, const char *text,
			    const struct kinperf_record_trailer *trailer)
{
	const size_t length = text ? strnlen(text, PATH_MAX - 1) : 0;
	const size_t text_size = text ? (length / WORD + 1) * WORD : 0;
	char *record, *to;

	header.size = sizeof(header) + fields_size + text_size + sizeof(*trailer);
	record = memset(append(data, header.size), 0, header.size);
	to = mempcpy(record, &header, sizeof(header));
	to = mempcpy(to, fields, fields_size);
	if (text)
		memcpy(to, text, length);
	memcpy(to + text_size, trailer, sizeof(*trailer));
	return record;
}

void perf_data_put_name(struct perf_data *data, uint32_t pid, uint32_t tid, const char *name,
			uint64_t time)
{
	const struct perf_event_header header = { .type = PERF_RECORD_COMM };
	const struct kinperf_record_trailer trailer = { .pid = pid, .tid = tid, .time = time };
	const uint32_t ids[] = { pid, tid };

	if (!is_dropped(data))
		put_made(data, header, ids, sizeof(ids), name, &trailer);
}

void perf_data_put_user_map(struct perf_data *data, const struct perf_map *map, const char *path,
			    uint64_t time)
{
	const struct perf_event_header header = {
		.type = PERF_RECORD_MMAP2,
		.misc = PERF_RECORD_MISC_USER |
			(map->protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA),
	};
	const struct kinperf_record_trailer trailer = {
		.pid = map->pid,
		.tid = map->tid,
		.time = time,
	};

	if (!is_dropped(data))
		look_up(data, put_made(data, header, map, sizeof(*map), path, &trailer), true);
}

/* In the older of the two forms, where some readers look for the kernel. */
void perf_data_put_kernel_map(struct perf_data *data, const struct perf_map *map, const char *path)
{
	const struct perf_event_header header = { PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, 0 };

	put_made(data, header, map, offsetof(struct perf_map, major), path,
		 &(struct kinperf_record_trailer){ .pid = map->pid });
}

void perf_data_set_parent(struct perf_data *data, uint32_t pid, uint32_t parent)
{
	if (pid != parent)
		data->parents[pid % NR_PARENTS] = parent;
}

bool perf_data_has_mappings(const struct perf_data *data)
{
	return data->block->mappings.count;
}

static void announce_losses(struct perf_data *data, uint64_t more, uint64_t time)
{
	const struct perf_event_header header = { .type = PERF_RECORD_LOST };
	const struct kinperf_record_trailer trailer = { .time = time };
	const uint64_t id_and_count[] = { 0, data->dropped - data->announced_drops + more };

	if (id_and_count[1])
		put_made(data, header, id_and_count, sizeof(id_and_count), NULL, &trailer);
	data->announced_drops = data->dropped;
}

void perf_data_flush(struct perf_data *data, uint64_t time)
{
	if (!data->drops_samples)
		announce_losses(data, 0, time);
	hand_on(data);
}

void perf_data_finish(struct perf_data *data, uint64_t lost, uint64_t time)
{
	announce_losses(data, lost, time);
	hand_on(data);
}
