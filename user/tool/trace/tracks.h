/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Packing lifetimes into the rows of a timeline. A task is drawn inside the one that created it
 * if that has no other child there, and otherwise gets a free lane. So a build with four jobs takes
 * about four lanes, however many tasks it has. Within a lane, lifetimes nest or do not meet.
 */
#ifndef KINPERF_TOOL_TRACE_TRACKS_H
#define KINPERF_TOOL_TRACE_TRACKS_H

#include <stddef.h>
#include <stdint.h>

struct lane_place {
	uint32_t lane; /* from 1; it may change until the task leaves */
	uint64_t start;
	struct lane_place *outer;
	struct lane_place *inner;
};

/* Start with zeros. */
struct lanes {
	uint32_t count;
	struct free_lane *free; /* the most recently freed is last */
	size_t nr_free;
};

/* @creator may be NULL. */
void lanes_enter(struct lanes *lanes, struct lane_place *place, struct lane_place *creator,
		 uint64_t start);
void lanes_leave(struct lanes *lanes, const struct lane_place *place, uint64_t end);
void lanes_free(struct lanes *lanes);

#endif
