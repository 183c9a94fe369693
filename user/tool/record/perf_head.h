/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All of a perf.data but its records:
 *
 *	header, event ids, attributes, feature sections | records | index of the feature sections
 *
 * perf puts the sections last, but finds them through the index. Here they are written before the
 * recording starts, so a full disk cannot cost them.
 */
#ifndef KINPERF_TOOL_RECORD_PERF_HEAD_H
#define KINPERF_TOOL_RECORD_PERF_HEAD_H

#include <libkinperf.h>

#define PERF_HEAD_NR_FEATURES 11

struct perf_section {
	uint64_t offset;
	uint64_t size;
};

struct perf_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size;
	struct perf_section attrs;
	struct perf_section data;
	struct perf_section event_types;
	uint64_t features[4];
};

/* What a file says about how it was made. */
struct perf_origin {
	struct kinperf_events *events;
	const struct kinperf_options *options;
	uint64_t user_regs_mask;
	bool samples_kernel;
	char *const *argv; /* from the subcommand's name on */
};

struct perf_head {
	char *bytes; /* the caller's to free; they begin with a header for an unfinished file */
	size_t size;
	uint64_t features; /* the bits to set once the index is in place */
	struct perf_section index[PERF_HEAD_NR_FEATURES];
	uint64_t sample_times_offset; /* of the first and the last sample's time */
};

void perf_head_build(struct perf_head *head, const struct perf_origin *origin);

#endif
