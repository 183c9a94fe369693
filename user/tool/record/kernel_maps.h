/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's code: where it lies, which builds it is of, and which parts were sampled. */
#ifndef KINPERF_TOOL_RECORD_KERNEL_MAPS_H
#define KINPERF_TOOL_RECORD_KERNEL_MAPS_H

#include "perf_data.h"

#define KERNEL_SYMBOL_SIZE 64

struct kernel_module {
	char name[KERNEL_SYMBOL_SIZE];
	char *path; /* of its file, or else its name in brackets */
	uint64_t start, length;
	struct build_id id;
	bool sampled;
};

/* All zeros stands for a kernel that is not sampled. */
struct kernel_maps {
	struct build_id id;
	const char *first_symbol;
	uint64_t start, length; /* 0 if the addresses are hidden */
	bool sampled;
	struct kernel_module *modules; /* in the order of their addresses */
	size_t nr_modules;
};

/* It warns if the addresses cannot be had. With @module_files it finds their paths and ids. */
void kernel_maps_read(struct kernel_maps *kernel, bool module_files);
void kernel_maps_free(struct kernel_maps *kernel);

void kernel_maps_write(const struct kernel_maps *kernel, struct perf_data *data);
/* For a sample in kernel mode, which may have a call chain. */
void kernel_maps_mark(struct kernel_maps *kernel, const struct kinperf_sample *sample,
		      bool has_chain);

#endif
