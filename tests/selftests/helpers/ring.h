/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a family's rings as uapi/kinperf.h says to. Whatever breaks a rule that holds for every
 * ring, such as a malformed record or time that runs backwards, ends the process with a message.
 */
#ifndef HELPERS_RING_H
#define HELPERS_RING_H

#include "family.h"

/* A copy of one record, with the fields that samples and trailers have in common. */
struct record {
	const struct perf_event_header *header;
	__u32 type;
	__u32 pid;
	__u32 tid;
	__u32 cpu;
	__u64 time;
	__u64 id;
	__u64 position; /* in its ring's stream of bytes */
};

struct rings {
	struct family family;
	__u64 *latest_times;
	/* Since rings_of(): records but PERF_RECORD_LOST, and the sum of what those say */
	__u64 delivered;
	__u64 announced_lost;
	__u64 complete_before; /* as SYNC said in the last rings_merge() */
	/* What has been drained since rings_forget() */
	struct record *records;
	size_t nr_records;
	size_t capacity;
};

/* Records in perf's layout, without their trailers */

struct task_record {
	struct perf_event_header header;
	__u32 pid, ppid, tid, ptid;
	__u64 time;
};

struct comm_record {
	struct perf_event_header header;
	__u32 pid, tid;
	char name[];
};

struct mmap2_record {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 address, length, offset;
	__u32 major, minor;
	__u64 inode, inode_generation;
	__u32 protection, flags;
	char path[];
};

struct lost_record {
	struct perf_event_header header;
	__u64 id, lost;
};

struct throttle_record {
	struct perf_event_header header;
	__u64 time, id, stream_id;
};

#define record_as(name, record) ((const struct name *)(record)->header)

#define for_each_record(each, rings)                       \
	for (const struct record *each = (rings)->records; \
	     each < (rings)->records + (rings)->nr_records; each++)

#define for_each_record_of(type, each, rings)                           \
	for (const struct record *each = rings_find(rings, type); each; \
	     each = rings_find_from(rings, type, each + 1))

struct rings rings_of(const struct family *family);
void rings_free(struct rings *rings);

const char *ring_bytes(const struct rings *rings, unsigned int cpu);
__u64 *ring_tail(const struct rings *rings, unsigned int cpu);
__u64 ring_head(const struct rings *rings, unsigned int cpu);
__u64 ring_unread(const struct rings *rings, unsigned int cpu);
__u64 rings_lost(const struct rings *rings);
__u64 rings_throttles(const struct rings *rings);

/* These add to rings->records, move the tails, and return how many records they took. */
size_t ring_drain(struct rings *rings, unsigned int cpu, size_t at_most);
size_t rings_drain(struct rings *rings);

/* Calls SYNC, drains and sorts. Returns how many records are earlier than any still to come. */
size_t rings_merge(struct rings *rings);
__u64 family_sync(const struct family *family);

/* Adds a copy of a record from elsewhere. */
struct record *rings_append(struct rings *rings, const struct perf_event_header *header);
void rings_sort_by_time(struct rings *rings);
void rings_forget_first(struct rings *rings, size_t count);
void rings_forget(struct rings *rings);
size_t rings_count(const struct rings *rings, __u32 type);
/* The first drained record of that type, or NULL. */
const struct record *rings_find(const struct rings *rings, __u32 type);
const struct record *rings_find_from(const struct rings *rings, __u32 type,
				     const struct record *from);

#endif
