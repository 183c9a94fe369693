/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The ledger remembers how each of this process's events was opened, by the number of its fd. It does
 * not see close(), so an entry holds only while the fd still has the entry's id. Callers take turns.
 */
#ifndef LKP_BACKEND_LEDGER_H
#define LKP_BACKEND_LEDGER_H

#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#include "request.h"

/* Each is a hash table, so a walk also meets entries with other keys. */
enum lkp_index {
	LKP_BY_GROUP, /* served events, newest first, by the id of their leader */
	LKP_BY_RING, /* served events that may still move, by the rings that they could share */
	LKP_BY_COPY, /* those of them that are for one CPU, by attr and task */
	LKP_NATIVE_BY_RING, /* native events that can write records */
	LKP_FRESH, /* native events whose partners and copies have yet to follow; it has no key */
	LKP_NR_INDEXES
};

struct lkp_entry {
	struct perf_event_attr attr;
	uint64_t id;
	uint64_t leader_id; /* its own id if it leads */
	int fd;
	int cpu;
	pid_t pid; /* never 0, since another thread may reopen it */
	bool must_stay; /* the rest of the entry is not enough to reopen it */

	LIST_ENTRY(lkp_entry) links[LKP_NR_INDEXES];
};

/* As much of the caller's attr as this library knows. Returns false if that leaves something out. */
bool lkp_copy_attr(struct perf_event_attr *copy, const struct perf_event_attr *attr);
/* The task that a pid argument names. */
pid_t lkp_task_of(pid_t pid);
/* Whether perf would let the two write to one ring. */
bool lkp_could_share_ring(const struct lkp_entry *one, const struct lkp_entry *other);
bool lkp_are_copies(const struct lkp_entry *one, const struct lkp_entry *other);

/* Replaces whatever @fd had, with an entry that has no ids and is in no index. NULL: no memory. */
struct lkp_entry *lkp_ledger_add(int fd, const struct lkp_request *request);
void lkp_ledger_link(struct lkp_entry *entry, enum lkp_index index);
/* Both accept an entry that is not there. */
void lkp_ledger_unlink(struct lkp_entry *entry, enum lkp_index index);
void lkp_ledger_forget(struct lkp_entry *entry);

/* The start of the chain in which an entry such as @like would be. */
struct lkp_entry *lkp_ledger_first(enum lkp_index index, const struct lkp_entry *like);

static inline struct lkp_entry *lkp_ledger_next(const struct lkp_entry *entry, enum lkp_index index)
{
	return LIST_NEXT(entry, links[index]);
}

#endif
