// SPDX-License-Identifier: GPL-2.0
#include "tracks.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct free_lane {
	uint32_t lane;
	uint64_t since;
};

/* A lane that has been empty since @start. */
static uint32_t take_lane(struct lanes *lanes, uint64_t start)
{
	for (size_t i = lanes->nr_free; i-- > 0;) {
		const struct free_lane found = lanes->free[i];

		if (found.since < start) {
			lanes->nr_free--;
			memmove(&lanes->free[i], &lanes->free[i + 1],
				(lanes->nr_free - i) * sizeof(found));
			return found.lane;
		}
	}
	lanes->free = xreallocarray(lanes->free, lanes->count + 1, sizeof(*lanes->free));
	return ++lanes->count;
}

void lanes_enter(struct lanes *lanes, struct lane_place *place, struct lane_place *creator,
		 uint64_t start)
{
	*place = (struct lane_place){ .start = start };
	if (creator && !creator->inner && creator->start <= start) {
		place->lane = creator->lane;
		place->outer = creator;
		creator->inner = place;
	} else {
		place->lane = take_lane(lanes, start);
	}
}

/* A child that outlives its creator no longer fits inside it. */
static void move_out(struct lanes *lanes, struct lane_place *orphan)
{
	const uint32_t lane = take_lane(lanes, orphan->start);

	orphan->outer = NULL;
	for (struct lane_place *place = orphan; place; place = place->inner)
		place->lane = lane;
}

void lanes_leave(struct lanes *lanes, const struct lane_place *place, uint64_t end)
{
	if (place->inner)
		move_out(lanes, place->inner);
	if (place->outer)
		place->outer->inner = NULL;
	else
		lanes->free[lanes->nr_free++] = (struct free_lane){ place->lane, end };
}

void lanes_free(struct lanes *lanes)
{
	free(lanes->free);
}
