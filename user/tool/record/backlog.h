/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Records on their way to the sink. A thread writes them, and puts each file's build id into its
 * mappings, so that the thread that drains the rings waits for neither.
 */
#ifndef KINPERF_TOOL_RECORD_BACKLOG_H
#define KINPERF_TOOL_RECORD_BACKLOG_H

#include "lookups.h"
#include "sink.h"

#define BLOCK_SIZE (120 << 10)

struct block {
	struct block *next;
	struct lookup_batch mappings;
	size_t cost; /* the memory that it takes */
	size_t size;
	char records[] __attribute__((aligned(8)));
};

struct backlog;

/* @lookups may be NULL if no block will have mappings. */
struct backlog *backlog_start(struct sink *sink, struct lookups *lookups);
/* It waits until all is written. */
void backlog_end(struct backlog *backlog);

/* Takes a block from malloc(), with its lookups. */
void backlog_add(struct backlog *backlog, struct block *block);
/* The memory of the blocks that are not written yet. */
size_t backlog_cost(const struct backlog *backlog);

#endif
