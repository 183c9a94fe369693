/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's processes, remembered so that a look for a name or a user reads only what is new. */
#ifndef KINPERF_TOOL_EXPORT_ROSTER_H
#define KINPERF_TOOL_EXPORT_ROSTER_H

#include "process.h"

struct roster_entry {
	struct process process; /* only its pid, until it has been read */
	ino_t inode; /* of its directory in /proc, which another process of that pid will not have */
	/* The rest is the caller's, and begins as zero. */
	enum {
		ENTRY_NEW,
		ENTRY_OUTSIDE,
		ENTRY_REFUSED, /* it belongs to the target, but could not be attached */
		ENTRY_TAKEN,
		ENTRY_IGNORED, /* it has exited, or is a kernel thread */
	} state;
	uint64_t taken_at;
};

/* Start with zeros. */
struct roster {
	struct roster_entry *entries; /* by rising pid */
	size_t count;
	uint64_t births; /* the machine's, just before the last listing */
};

/* Add the processes that are new, and then drop those that are gone. False with errno. */
bool roster_update(struct roster *roster);
/* NULL if it is not listed. */
struct roster_entry *roster_find(const struct roster *roster, pid_t pid);
void roster_free(struct roster *roster);

#endif
