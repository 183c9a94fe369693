/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All of a recording but its records, in perf's two layouts:
 *
 *	file	header, event ids, attributes | records | index of the features, features
 *	pipe	header, a record for each attribute, feature and build id | records
 */
#ifndef KINPERF_TOOL_RECORD_PERF_HEAD_H
#define KINPERF_TOOL_RECORD_PERF_HEAD_H

#include "perf_features.h"

/* The caller frees the data. */
struct bytes {
	char *data;
	size_t size;
};

/* Its header is that of an unfinished file, with neither records nor features. */
struct bytes perf_file_head(const struct perf_origin *origin);
/* What follows records that end at @offset. Sets the features' bits in @features. */
struct bytes perf_file_tail(const struct perf_origin *origin, const struct perf_outcome *outcome,
			    uint64_t offset, uint64_t *features);
struct bytes perf_pipe_head(const struct perf_origin *origin);

#endif
