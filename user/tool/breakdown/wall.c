// SPDX-License-Identifier: GPL-2.0
#include "wall.h"

#include <stdlib.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/compare.h"

struct wall_entry {
	struct wall *wall;
	struct life life;
};

void wall_batch_add(struct wall_batch *batch, struct wall *wall, struct life life,
		    struct life period)
{
	life = (struct life){ MAX(life.start, period.start), MIN(life.end, period.end) };
	if (life.start >= life.end)
		return;
	if (powerof2(batch->count))
		batch->entries = xreallocarray(batch->entries, 2 * batch->count ?: 1,
					       sizeof(*batch->entries));
	batch->entries[batch->count++] = (struct wall_entry){ wall, life };
}

static int compare_starts(const void *left, const void *right)
{
	const struct wall_entry *a = left, *b = right;

	return compare_numbers(a->life.start, b->life.start);
}

void wall_batch_finish(struct wall_batch *batch)
{
	if (!batch->count)
		return;
	qsort(batch->entries, batch->count, sizeof(*batch->entries), compare_starts);
	for (size_t i = 0; i < batch->count; i++) {
		const struct life life = batch->entries[i].life;
		struct wall *wall = batch->entries[i].wall;

		if (life.end > wall->until) {
			wall->ns += life.end - MAX(life.start, wall->until);
			wall->until = life.end;
		}
	}
	free(batch->entries);
	*batch = (struct wall_batch){};
}
