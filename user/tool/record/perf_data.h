/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting records into a recording, in time order. Nothing here waits: when the backlog is at its
 * limit, records are dropped, and the recording says how many.
 */
#ifndef KINPERF_TOOL_RECORD_PERF_DATA_H
#define KINPERF_TOOL_RECORD_PERF_DATA_H

#include "backlog.h"

#define NR_PARENTS 32768

struct perf_data {
	struct backlog *backlog;
	struct lookups *lookups; /* NULL without build ids */
	size_t backlog_limit;
	uint32_t sample_parts;

	struct block *block; /* the one being filled */
	uint32_t *parents; /* by pid % NR_PARENTS; only hints at where to look for a file */
	bool drops_samples, drops_all;
	uint64_t dropped, announced_drops;
	uint64_t samples;
	uint64_t sample_times[2]; /* the first and the last */
};

void perf_data_start(struct perf_data *data, struct sink *sink, struct lookups *lookups,
		     const struct perf_origin *origin, size_t backlog_limit);
/* It waits until all that was flushed is written. */
void perf_data_end(struct perf_data *data);

/* From a ring: a sample, or another record of a type that perf has. */
void perf_data_put_sample(struct perf_data *data, const struct kinperf_family *family,
			  const struct kinperf_sample *sample);
/* Whether that mapping's file may be out of reach once its process has gone. */
bool perf_data_is_urgent(const struct perf_data *data, const struct perf_map_record *record);
void perf_data_put_record(struct perf_data *data, const struct perf_event_header *record);

/* Records that the tool makes. A @time of 0 is before everything. */
void perf_data_put_name(struct perf_data *data, uint32_t pid, uint32_t tid, const char *name,
			uint64_t time);
/* For a mapping that the task has now. */
void perf_data_put_user_map(struct perf_data *data, const struct perf_map *map, const char *path,
			    uint64_t time);
void perf_data_put_kernel_map(struct perf_data *data, const struct perf_map *map, const char *path);

void perf_data_set_parent(struct perf_data *data, uint32_t pid, uint32_t parent);
/* Whether a file waits for a flush to be looked up. */
bool perf_data_has_mappings(const struct perf_data *data);
/* Hand on what was put. Call it at least once a second, with the latest record's time. */
void perf_data_flush(struct perf_data *data, uint64_t time);
/* The last flush. It announces the drops, and @lost more. */
void perf_data_finish(struct perf_data *data, uint64_t lost, uint64_t time);

#endif
