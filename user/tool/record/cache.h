/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf's build-id cache. An entry is a directory, which perf finds through a link:
 *
 *	CACHE/usr/bin/ls/1234abcd/elf
 *	CACHE/.build-id/12/34abcd -> ../../usr/bin/ls/1234abcd
 *
 * Nothing that is there is ever replaced, and no link below CACHE is followed to write.
 */
#ifndef KINPERF_TOOL_RECORD_CACHE_H
#define KINPERF_TOOL_RECORD_CACHE_H

#include "build_id.h"

struct cache_item {
	struct build_id id;
	const char *path; /* under which it is filed; any bytes */
	const char *kind; /* the file's name in the entry: "elf", "debug", "vdso" or "kallsyms" */
	/* Write the content to @fd. Returns 0 or an errno. */
	int (*fill)(int fd, const void *context);
	const void *context;
};

/* These return 0 or an errno. */

/* Create the directory if it is missing, and check that it can be written. */
int cache_prepare(const char *cache);
/* It appears whole or not at all. */
int cache_store(const char *cache, const struct cache_item *item);
/* For a fill function: all of @from. It adds to *@progress as it goes, unless that is NULL. */
int cache_copy(int to, int from, _Atomic uint64_t *progress);

bool cache_has(const char *cache, const struct build_id *id, const char *kind);
void cache_warn_of_failure(const char *cache, const char *path, int error);

#endif
