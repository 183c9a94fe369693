/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording says about itself: its events' attributes, and what perf calls features. */
#ifndef KINPERF_TOOL_RECORD_PERF_FEATURES_H
#define KINPERF_TOOL_RECORD_PERF_FEATURES_H

#include <libkinperf.h>
#include <stdio.h>

#include "util/machine.h"
#include "perf_format.h"

/* The shortest attribute with all that is set here, so that an old perf reads it too. */
#define FILE_ATTR_SIZE PERF_ATTR_SIZE_VER5
/* No compressed record holds more than this, and a reader sets that much aside for each. */
#define MAX_UNCOMPRESSED_SIZE (60 << 10)

enum perf_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCKID = 23,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_LIMIT
};

#define FEATURE_BIT(feature) (UINT64_C(1) << (feature))

/* What is known at the start. */
struct perf_origin {
	struct kinperf_events *events;
	const struct kinperf_options *options;
	uint64_t user_regs_mask;
	char *const *argv; /* from the subcommand's name on */
	uint32_t argc; /* how many of those the recording tells of */
	int compression_level; /* 0 for none */
	struct machine machine;
	const struct named_build_id *kernel_ids; /* of the kernel, its modules and the vdso */
	size_t nr_kernel_ids;
};

/* What is known at the end. Only the programs change the features' size. */
struct perf_outcome {
	uint64_t sample_times[2]; /* the first and the last */
	uint32_t compression_ratio;
	const struct named_build_id *programs;
	size_t nr_programs;
};

uint64_t perf_features_of(const struct perf_origin *origin);

void put_u64(FILE *stream, uint64_t value);
void put_zeros(FILE *stream, size_t count);
void put_attr(FILE *stream, const struct perf_origin *origin, size_t event, uint32_t size);
/* It has the shape of a record, whose @type is 0 in a file's feature. */
void put_build_id(FILE *stream, const struct named_build_id *file, uint32_t type);
void put_feature(FILE *stream, enum perf_feature feature, const struct perf_origin *origin,
		 const struct perf_outcome *outcome);

#endif
