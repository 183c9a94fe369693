// SPDX-License-Identifier: GPL-2.0
#include "newer_perf.h"
#include "backlog.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/thread.h"

/* No file has that path, so a reader cannot take another file's names for this one's. */
#define UNIDENTIFIED " (unidentified)"

struct backlog {
	struct sink *sink;
	struct lookups *lookups;
	pthread_t thread;

	_Atomic size_t cost;

	pthread_mutex_t lock; /* for these */
	pthread_cond_t changed;
	struct block *first, *last;
	bool ending;
};

static void write_unidentified(struct sink *sink, const struct perf_map_record *record)
{
	const size_t length = strnlen(record->path, PATH_MAX - sizeof(UNIDENTIFIED));
	const size_t path_size = (length + strlen(UNIDENTIFIED)) / WORD * WORD + WORD;
	const struct kinperf_record_trailer *trailer = kinperf_record_trailer(&record->header);
	const size_t size = sizeof(*record) + path_size + sizeof(*trailer);
	struct perf_map_record *copy = xcalloc(1, size);

	*copy = *record;
	copy->header.size = size;
	memcpy(mempcpy(copy->path, record->path, length), UNIDENTIFIED, sizeof(UNIDENTIFIED));
	memcpy(copy->path + path_size, trailer, sizeof(*trailer));
	sink_write(sink, copy, size);
	free(copy);
}

/* The table at the file's end has one id for each path, but a path can hold several builds. */
static void set_build_id(struct perf_map_record *record, const struct build_id *id)
{
	record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	record->map.build_id_size = id->size;
	memset(record->map.reserved, 0, sizeof(record->map.reserved));
	memcpy(record->map.build_id, id->bytes, sizeof(id->bytes));
}

static void write_block(struct backlog *backlog, struct block *block)
{
	size_t written = 0;

	if (block->mappings.count)
		lookups_wait(backlog->lookups, &block->mappings);
	for (size_t i = 0; i < block->mappings.count; i++) {
		const struct lookup *lookup = &block->mappings.lookups[i];
		struct perf_map_record *record = (void *)(block->records + lookup->offset);

		if (lookup->finding.error) {
			sink_write(backlog->sink, block->records + written,
				   lookup->offset - written);
			write_unidentified(backlog->sink, record);
			written = lookup->offset + record->header.size;
		} else if (lookup->finding.id.size) {
			set_build_id(record, &lookup->finding.id);
		}
	}
	sink_write(backlog->sink, block->records + written, block->size - written);
	sink_end_round(backlog->sink);
}

static struct block *next_block(struct backlog *backlog)
{
	struct block *block;

	pthread_mutex_lock(&backlog->lock);
	while (!backlog->first && !backlog->ending)
		pthread_cond_wait(&backlog->changed, &backlog->lock);
	block = backlog->first;
	if (block)
		backlog->first = block->next;
	pthread_mutex_unlock(&backlog->lock);
	return block;
}

static void *write_blocks(void *context)
{
	struct backlog *backlog = context;
	struct block *block;

	while ((block = next_block(backlog))) {
		write_block(backlog, block);
		backlog->cost -= block->cost;
		free(block->mappings.lookups);
		free(block);
	}
	return NULL;
}

struct backlog *backlog_start(struct sink *sink, struct lookups *lookups)
{
	struct backlog *backlog = xcalloc(1, sizeof(*backlog));

	backlog->sink = sink;
	backlog->lookups = lookups;
	pthread_mutex_init(&backlog->lock, NULL);
	pthread_cond_init(&backlog->changed, NULL);
	backlog->thread = thread_start(write_blocks, backlog);
	return backlog;
}

void backlog_end(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	backlog->ending = true;
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_signal(&backlog->changed);
	pthread_join(backlog->thread, NULL);
	free(backlog);
}

void backlog_add(struct backlog *backlog, struct block *block)
{
	backlog->cost += block->cost;
	block->mappings.records = block->records;
	if (block->mappings.count)
		lookups_submit(backlog->lookups, &block->mappings);
	pthread_mutex_lock(&backlog->lock);
	*(backlog->first ? &backlog->last->next : &backlog->first) = block;
	backlog->last = block;
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_signal(&backlog->changed);
}

size_t backlog_cost(const struct backlog *backlog)
{
	return backlog->cost;
}
