/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of perf's format that linux/perf_event.h lacks. It is described in the kernel's
 * tools/perf/Documentation/perf.data-file-format.txt.
 */
#ifndef KINPERF_TOOL_RECORD_PERF_FORMAT_H
#define KINPERF_TOOL_RECORD_PERF_FORMAT_H

#include <kinperf.h>

#include "build_id.h"

#define PERF_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */
#define WORD sizeof(uint64_t)
#define MAX_RECORD_SIZE (UINT16_MAX / WORD * WORD)

#define HOST_PID UINT32_MAX /* in the kernel's mappings, and in all build ids */
#define KERNEL_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"

enum perf_own_record_type {
	PERF_RECORD_HEADER_ATTR = 64,
	PERF_RECORD_HEADER_BUILD_ID = 67,
	/* perf may stop sorting what came before the previous one, and free it. */
	PERF_RECORD_FINISHED_ROUND = 68,
	PERF_RECORD_HEADER_FEATURE = 80,
	PERF_RECORD_COMPRESSED = 81,
};

struct perf_section {
	uint64_t offset;
	uint64_t size;
};

/* A pipe has only the first two fields. */
struct perf_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size;
	struct perf_section attrs;
	struct perf_section data;
	struct perf_section event_types;
	uint64_t features[4];
};

/* The fields of PERF_RECORD_MMAP2 before its path. PERF_RECORD_MMAP has those up to the offset. */
struct perf_map {
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t length;
	uint64_t offset;
	union {
		struct {
			uint32_t major;
			uint32_t minor;
			uint64_t inode;
			uint64_t inode_generation;
		};
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			uint8_t build_id_size;
			uint8_t reserved[3];
			uint8_t build_id[BUILD_ID_MAX_SIZE];
		};
	};
	uint32_t protection;
	uint32_t flags;
};

/* PERF_RECORD_MMAP2. A struct kinperf_record_trailer follows the path and its padding. */
struct perf_map_record {
	struct perf_event_header header;
	struct perf_map map;
	char path[];
};

#endif
