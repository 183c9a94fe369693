// SPDX-License-Identifier: GPL-2.0
#include "perf_data.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/message.h"

/* perf's own type: it may stop sorting what came before the previous one, and free it. */
#define PERF_RECORD_FINISHED_ROUND 68

#define WORD sizeof(uint64_t)
#define MAX_RECORD_SIZE (UINT16_MAX / WORD * WORD)

static size_t whole_records(const char *records, size_t size)
{
	size_t whole = 0;

	while (size - whole >= sizeof(struct perf_event_header)) {
		const struct perf_event_header *record = (const void *)(records + whole);

		if (record->size > size - whole)
			break;
		whole += record->size;
	}
	return whole;
}

void perf_data_open(struct perf_data *data, const char *path, const struct perf_origin *origin)
{
	/* Private, as perf's are: it may hold kernel addresses and copies of stacks. */
	struct result_format format = { .mode = 0600, .whole_bytes = whole_records };

	*data = (struct perf_data){ .sample_parts = origin->options->sample_parts };
	perf_head_build(&data->head, origin);
	format.head = data->head.bytes;
	format.head_size = data->head.size;
	format.tail = data->head.index;
	format.tail_size = sizeof(data->head.index);
	data->file = result_file_open(path, &format);
	free(data->head.bytes);
	data->head.bytes = NULL;
	/* perf takes a file with no records for a damaged one, so end an empty round. */
	perf_data_flush(data);
}

static void *append(struct perf_data *data, size_t size)
{
	data->round_is_empty = false;
	return result_file_append(data->file, size);
}

void perf_data_put_record(struct perf_data *data, const struct perf_event_header *record)
{
	memcpy(append(data, record->size), record, record->size);
}

static char *put_word(char *to, uint64_t word)
{
	return mempcpy(to, &word, WORD);
}

/*
 * The copy of the stack is cut to the part that is in use. And perf unwinds only samples that have
 * a call chain, so one that was taken without the kernel's gets an empty chain.
 */
static void put_stack_sample(struct perf_data *data, const struct kinperf_sample *sample,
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

void perf_data_put_sample(struct perf_data *data, const struct kinperf_family *family,
			  const struct kinperf_sample *sample)
{
	struct kinperf_sample_parts parts = { .size = sizeof(parts) };

	if (!data->samples++)
		data->sample_times[0] = sample->time;
	data->sample_times[1] = sample->time;

	if (!(data->sample_parts & KINPERF_SAMPLE_USER_STACK))
		perf_data_put_record(data, &sample->header);
	else if (!kinperf_parse_sample(family, sample, &parts))
		put_stack_sample(data, sample, &parts);
	else
		die("cannot parse a sample; install a kinperf and a module of the same release");
}

/* A record of @fields, then @text unless that is NULL, then @trailer. */
static void put_made(struct perf_data *data, struct perf_event_header header, const void *fields,
		     size_t fields_size, const char *text,
		     const struct kinperf_record_trailer *trailer)
{
	const size_t length = text ? strnlen(text, PATH_MAX - 1) : 0;
	const size_t text_size = text ? (length / WORD + 1) * WORD : 0;
	char *to;

	header.size = sizeof(header) + fields_size + text_size + sizeof(*trailer);
	to = memset(append(data, header.size), 0, header.size);
	to = mempcpy(to, &header, sizeof(header));
	to = mempcpy(to, fields, fields_size);
	if (text)
		memcpy(to, text, length);
	memcpy(to + text_size, trailer, sizeof(*trailer));
}

void perf_data_put_name(struct perf_data *data, uint32_t pid, uint32_t tid, const char *name,
			uint64_t time)
{
	const struct perf_event_header header = { .type = PERF_RECORD_COMM };
	const struct kinperf_record_trailer trailer = { .pid = pid, .tid = tid, .time = time };
	const uint32_t ids[] = { pid, tid };

	put_made(data, header, ids, sizeof(ids), name, &trailer);
}

void perf_data_put_map(struct perf_data *data, uint16_t misc, const struct perf_map *map,
		       const char *path, uint64_t time)
{
	const struct perf_event_header header = { .type = PERF_RECORD_MMAP2, .misc = misc };
	const struct kinperf_record_trailer trailer = {
		.pid = map->pid,
		.tid = map->tid,
		.time = time,
	};

	put_made(data, header, map, sizeof(*map), path, &trailer);
}

void perf_data_put_lost(struct perf_data *data, uint64_t count, uint64_t time)
{
	const struct perf_event_header header = { .type = PERF_RECORD_LOST };
	const struct kinperf_record_trailer trailer = { .time = time };
	const uint64_t id_and_count[] = { 0, count };

	put_made(data, header, id_and_count, sizeof(id_and_count), NULL, &trailer);
}

bool perf_data_flush(struct perf_data *data)
{
	const struct perf_event_header round_end = {
		.type = PERF_RECORD_FINISHED_ROUND,
		.size = sizeof(round_end),
	};
	uint64_t data_size;

	if (!data->round_is_empty) {
		perf_data_put_record(data, &round_end);
		data->round_is_empty = true;
		result_file_flush(data->file);
		data_size = result_file_end(data->file) - data->head.size;
		result_file_patch(data->file, offsetof(struct perf_header, data.size), &data_size,
				  sizeof(data_size));
	}
	return result_file_flush(data->file);
}

uint64_t perf_data_finish(struct perf_data *data)
{
	perf_data_flush(data);
	/* Only now: while records are written over the index, a kill must not leave it promised. */
	if (result_file_has_tail(data->file)) {
		result_file_patch(data->file, data->head.sample_times_offset, data->sample_times,
				  sizeof(data->sample_times));
		result_file_patch(data->file, offsetof(struct perf_header, features),
				  &data->head.features, sizeof(data->head.features));
	}
	return result_file_end(data->file) + sizeof(data->head.index);
}
