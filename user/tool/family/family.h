/* SPDX-License-Identifier: GPL-2.0 */
/* Reaching the module, and the library's calls on a family as the whole tool makes them. */
#ifndef KINPERF_TOOL_FAMILY_H
#define KINPERF_TOOL_FAMILY_H

#include <libkinperf.h>

/* What the module offered at the first call. Does not return if it cannot be reached. */
const struct kinperf_info *module_info(void);

/*
 * Create a family or die. Rings that would pass the locked-memory limit are halved until they fit,
 * with a note; @options then has the size and watermark that were used.
 */
struct kinperf_family *family_create(const struct kinperf_events *events,
				     struct kinperf_options *options);
/* Its two halves, for a caller that may ask for less after a refusal. */
struct kinperf_family *family_try(const struct kinperf_events *events,
				  struct kinperf_options *options, struct kinperf_error *error);
_Noreturn void family_give_up(const struct kinperf_error *error);

bool family_shares_pmu(const struct kinperf_family *family);

/* The next record, or NULL at the end of a pass. Dies if the rings cannot be read. */
const struct perf_event_header *family_next_record(struct kinperf_family *family);

struct kinperf_status family_status(const struct kinperf_family *family);
/* kinperf_list_members() to the end, or die. */
void family_visit_members(struct kinperf_family *family, kinperf_member_fn *visit, void *context);

#endif
