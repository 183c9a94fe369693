/* SPDX-License-Identifier: GPL-2.0 */
/* The build ids and the cache entries of the kernel, its modules and the vdso. */
#ifndef KINPERF_TOOL_RECORD_KERNEL_FILES_H
#define KINPERF_TOOL_RECORD_KERNEL_FILES_H

#include "kernel_maps.h"

/* The caller frees the array. Its names are valid as long as @kernel. */
struct named_build_id *kernel_files_ids(const struct kernel_maps *kernel, bool with_vdso,
					size_t *count);
/* Copy the vdso and what was sampled, or warn. */
void kernel_files_cache(const struct kernel_maps *kernel, const char *cache);

#endif
