// SPDX-License-Identifier: GPL-2.0
#include "tracks.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct free_track {
	uint32_t track;
	uint64_t since;
};

/* A track that has been empty since @start. */
static uint32_t take_track(struct tracks *tracks, uint64_t start)
{
	for (size_t i = tracks->nr_free; i-- > 0;) {
		const struct free_track found = tracks->free[i];

		if (found.since < start) {
			tracks->nr_free--;
			memmove(&tracks->free[i], &tracks->free[i + 1],
				(tracks->nr_free - i) * sizeof(found));
			return found.track;
		}
	}
	tracks->free = xreallocarray(tracks->free, tracks->count + 1, sizeof(*tracks->free));
	return ++tracks->count;
}

void tracks_enter(struct tracks *tracks, struct track_place *place, struct track_place *creator,
		  uint64_t start)
{
	*place = (struct track_place){ .start = start };
	if (creator && !creator->inner && creator->start <= start) {
		place->track = creator->track;
		place->outer = creator;
		creator->inner = place;
	} else {
		place->track = take_track(tracks, start);
	}
}

/* A child that outlives its creator no longer fits inside it. */
static void move_out(struct tracks *tracks, struct track_place *orphan)
{
	const uint32_t track = take_track(tracks, orphan->start);

	orphan->outer = NULL;
	for (struct track_place *place = orphan; place; place = place->inner)
		place->track = track;
}

void tracks_leave(struct tracks *tracks, const struct track_place *place, uint64_t end)
{
	if (place->inner)
		move_out(tracks, place->inner);
	if (place->outer)
		place->outer->inner = NULL;
	else
		tracks->free[tracks->nr_free++] = (struct free_track){ place->track, end };
}

void tracks_free(struct tracks *tracks)
{
	free(tracks->free);
}
