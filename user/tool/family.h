/* SPDX-License-Identifier: GPL-2.0 */
/* Reaching the module, and creating families. */
#ifndef KINPERF_TOOL_FAMILY_H
#define KINPERF_TOOL_FAMILY_H

#include <libkinperf.h>

/* Say why the module refused or cannot be reached, and exit. Every such failure ends here. */
_Noreturn void cannot_start(const struct kinperf_error *error);

/* What the module offered at the first call. Does not return if it cannot be reached. */
const struct kinperf_info *module_info(void);

/*
 * Create a family or die. Rings that would pass the locked-memory limit are halved until they fit,
 * with a note; @options then has the size and watermark that were used.
 */
struct kinperf_family *family_create(const struct kinperf_events *events,
				     struct kinperf_options *options);

/* kinperf_attach(), called again while the tree outgrows it. Adds to @attached->joined. */
int family_attach(struct kinperf_family *family, pid_t pid, enum kinperf_scope scope,
		  struct kinperf_attached *attached, struct kinperf_error *error);

#endif
