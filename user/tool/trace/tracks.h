/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Packing lifetimes into the rows of a timeline. A task is drawn inside the one that created it
 * if that has no other child there, and otherwise gets a free track. So a build with four jobs takes
 * about four tracks, however many tasks it has. Within a track, lifetimes nest or do not meet.
 */
#ifndef KINPERF_TOOL_TRACE_TRACKS_H
#define KINPERF_TOOL_TRACE_TRACKS_H

#include <stddef.h>
#include <stdint.h>

struct track_place {
	uint32_t track; /* from 1; it may change until the task leaves */
	uint64_t start;
	struct track_place *outer;
	struct track_place *inner;
};

/* Start with zeros. */
struct tracks {
	uint32_t count;
	struct free_track *free; /* the most recently freed is last */
	size_t nr_free;
};

/* @creator may be NULL. */
void tracks_enter(struct tracks *tracks, struct track_place *place, struct track_place *creator,
		  uint64_t start);
void tracks_leave(struct tracks *tracks, const struct track_place *place, uint64_t end);
void tracks_free(struct tracks *tracks);

#endif
