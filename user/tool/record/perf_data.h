/* SPDX-License-Identifier: GPL-2.0 */
/* Writing records into a perf.data. Give them in time order. */
#ifndef KINPERF_TOOL_RECORD_PERF_DATA_H
#define KINPERF_TOOL_RECORD_PERF_DATA_H

#include "util/result_file.h"
#include "perf_head.h"

struct perf_data {
	struct result_file *file;
	struct perf_head head;
	uint32_t sample_parts;
	bool round_is_empty;
	uint64_t samples;
	uint64_t sample_times[2]; /* the first and the last */
};

/* The fields of PERF_RECORD_MMAP2 between its header and its file name. */
struct perf_map {
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t length;
	uint64_t offset;
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint64_t inode_generation;
	uint32_t protection;
	uint32_t flags;
};

/* Dies if @path cannot be written. Publish data->file once there is something to record. */
void perf_data_open(struct perf_data *data, const char *path, const struct perf_origin *origin);

/* From a ring: a sample, or another record of a type that perf has. */
void perf_data_put_sample(struct perf_data *data, const struct kinperf_family *family,
			  const struct kinperf_sample *sample);
void perf_data_put_record(struct perf_data *data, const struct perf_event_header *record);

/* Records that the tool makes. A @time of 0 is before everything. */
void perf_data_put_name(struct perf_data *data, uint32_t pid, uint32_t tid, const char *name,
			uint64_t time);
void perf_data_put_map(struct perf_data *data, uint16_t misc, const struct perf_map *map,
		       const char *path, uint64_t time);
void perf_data_put_lost(struct perf_data *data, uint64_t count, uint64_t time);

/* Make the file readable as it stands. False if it could not all be written. */
bool perf_data_flush(struct perf_data *data);
/* Flush for the last time, and return the file's size. The caller then closes data->file. */
uint64_t perf_data_finish(struct perf_data *data);

#endif
