/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding out, in a thread, which file each mapping is of. Every lookup ends within a bounded time.
 * Each mapping needs its own, since a path or even an inode may hold another build the next time.
 */
#ifndef KINPERF_TOOL_RECORD_LOOKUPS_H
#define KINPERF_TOOL_RECORD_LOOKUPS_H

#include "finder.h"

enum lookup_pace {
	LOOKUPS_PATIENT,
	LOOKUPS_HURRIED, /* the records that wait for them are piling up */
	LOOKUPS_CANCELLED,
};

struct lookup {
	struct lookup *next; /* in its batch */
	size_t offset; /* the caller's */
	struct file_mapping mapping;
	bool from_proc; /* it was read there, so the file has no generation */
	struct finding finding;
	char path[];
};

/* A list of lookups, in the order of their times. */
struct lookup_batch {
	struct lookup *first, *last;
	struct lookup_batch *next;
	bool done;
};

struct lookups;

struct lookups *lookups_start(struct finder *finder);
/* Once they are idle: warn of the files that could not be had, and free all. */
void lookups_end(struct lookups *lookups);

/* The batch stays the caller's, who must not free it before lookups_wait() has returned. */
void lookups_submit(struct lookups *lookups, struct lookup_batch *batch);
void lookups_wait(struct lookups *lookups, const struct lookup_batch *batch);
void lookups_set_pace(struct lookups *lookups, enum lookup_pace pace);
bool lookups_are_idle(struct lookups *lookups);
/* Whether the file keeps its build, and has been found after its task had gone. Then a lookup can wait. */
bool lookups_is_steady(const struct lookups *lookups, const struct perf_map *map);

/* Once they are idle: each program that was found. Valid until lookups_end(). */
const struct named_build_id *lookups_programs(const struct lookups *lookups, size_t *count);

#endif
