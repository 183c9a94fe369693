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

/* A script makes thousands of these a second, so nothing that the record has is copied here. */
struct lookup {
	uint32_t offset; /* of the mapping's record, among the batch's records */
	bool from_proc; /* it was read there, so the file has no generation */
	uint64_t time;
	uint32_t ancestors[MAX_ANCESTORS];
	struct finding finding;
};

struct lookup_batch {
	const char *records;
	struct lookup *lookups; /* in the order of their times */
	size_t count;
	struct lookup_batch *next;
	bool done;
};

struct lookups;

struct lookups *lookups_start(struct finder *finder);
/* Once they are idle: warn of the files that could not be had, and free all. */
void lookups_end(struct lookups *lookups);

/* The batch and its records stay the caller's, and must not change until lookups_wait() returns. */
void lookups_submit(struct lookups *lookups, struct lookup_batch *batch);
void lookups_wait(struct lookups *lookups, const struct lookup_batch *batch);
void lookups_set_pace(struct lookups *lookups, enum lookup_pace pace);
bool lookups_are_idle(struct lookups *lookups);
/* Whether the file keeps its build, and has been found after its task had gone. Then a lookup can wait. */
bool lookups_is_steady(const struct lookups *lookups, const struct perf_map *map);

/* Once they are idle: each program that was found. Valid until lookups_end(). */
const struct named_build_id *lookups_programs(const struct lookups *lookups, size_t *count);

#endif
