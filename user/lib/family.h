/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LKP_FAMILY_H
#define LKP_FAMILY_H

#include "events.h"

/* The reader's side of one ring. */
struct lkp_ring {
	const struct kinperf_ring_state *state;
	const char *data;
	uint64_t *shared_tail;
	uint64_t tail;
	uint64_t head; /* as of the start of the pass */
};

struct lkp_pending {
	struct lkp_ring *ring;
	const struct perf_event_header *record; /* at the ring's tail */
	uint64_t time; /* of that record */
};

struct lkp_merge {
	struct lkp_ring *rings;
	/* A min-heap. While it is not empty, a pass is on and the caller holds its top record. */
	struct lkp_pending *heap;
	size_t nr_rings;
	size_t nr_pending;
	uint64_t ring_size;
	uint64_t horizon; /* the pass ends at this time */
	uint64_t discards; /* times that a ring was skipped because its tail was not at a record */
};

struct kinperf_family {
	int fd;
	uint32_t nr_events;
	struct kinperf_events *events;
	struct kinperf_options options;
	bool from_fd; /* so its creator is unknown */
	ino_t pid_namespace; /* the creator's, or 0 if that is unknown */

	const struct kinperf_mapping *layout; /* the start of the mapping */
	size_t mapping_length;
	const struct kinperf_status *status;
	const char *slots;
	size_t slot_stride;
	size_t slot_turns_offset; /* 0 unless it shares the PMU */

	/* At the last reset: an element or a row for each CPU, then one for their sum. */
	uint64_t *baseline_times;
	struct kinperf_total *baseline_totals;
	uint64_t *baseline_turns;
	uint64_t *value_biases; /* minus that sum's values: where a mapped read starts */
	bool has_waits_or_levels; /* which the slots do not have whole */
	uint64_t *budgets;
	bool has_budget_on_wait;
	struct lkp_merge merge;
};

/* @offset is one of the layout's. */
static inline const void *lkp_mapped(const struct kinperf_family *family, uint64_t offset)
{
	return (const char *)family->layout + offset;
}

static inline uint32_t lkp_status_flags(const struct kinperf_family *family)
{
	return __atomic_load_n(&family->status->flags, __ATOMIC_ACQUIRE);
}

static inline bool lkp_shares_pmu(const struct kinperf_family *family)
{
	return family->options.flags & KINPERF_CREATE_SHARE_PMU;
}

/* These give 0 or a negative errno. kinperf_close() releases what they take, also then. */
int lkp_map(struct kinperf_family *family);
int lkp_totals_init(struct kinperf_family *family);
int lkp_budgets_init(struct kinperf_family *family);
int lkp_merge_init(struct kinperf_family *family);

/* As kinperf_read(), and with the turn times unless @turns is NULL. */
int lkp_read(const struct kinperf_family *family, struct kinperf_total *totals, uint64_t *turns,
	     uint64_t *time_enabled);

/* Append the events of the family behind @fd to @events, and fill in @options. */
int lkp_describe_family(int fd, struct kinperf_events *events, struct kinperf_options *options,
			struct kinperf_error *error);

/* One page of MEMBERS. Its size doubles until it holds an entry, so its buffer needs this room. */
int lkp_fetch_members(const struct kinperf_family *family, struct kinperf_members *request);
size_t lkp_members_room(const struct kinperf_family *family);

/* 0 without /proc. */
ino_t lkp_pid_namespace(void);

#endif
