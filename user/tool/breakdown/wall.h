/* SPDX-License-Identifier: GPL-2.0 */
/* Wall time: for how long any of several things lived, so that lives which overlap count once. */
#ifndef KINPERF_TOOL_BREAKDOWN_WALL_H
#define KINPERF_TOOL_BREAKDOWN_WALL_H

#include <stddef.h>
#include <stdint.h>

/* From the first that was heard of something until the last. */
struct life {
	uint64_t start;
	uint64_t end;
};

struct wall {
	uint64_t ns;
	uint64_t until; /* the time before this is accounted for */
};

/* Lives that have yet to be added to their walls. Start with zeros. */
struct wall_batch {
	struct wall_entry *entries;
	size_t count;
};

/* Only the part of @life that is within @period counts. */
void wall_batch_add(struct wall_batch *batch, struct wall *wall, struct life life,
		    struct life period);
/* Bring the walls up to date, and empty the batch. */
void wall_batch_finish(struct wall_batch *batch);

#endif
