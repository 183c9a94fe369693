/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of a recording, started and ended in the right order. Records take this way:
 *
 *	perf_data -> backlog -> sink		the backlog's thread writes
 *	                |
 *	             lookups -> finder -> copies -> cache
 */
#ifndef KINPERF_TOOL_RECORD_RECORDING_H
#define KINPERF_TOOL_RECORD_RECORDING_H

#include "config.h"
#include "kernel_maps.h"

struct recording {
	struct perf_origin origin;
	struct kernel_maps kernel;
	struct named_build_id *kernel_ids;
	struct perf_data data;
	struct sink *sink;
	/* NULL without build ids: */
	struct finder *finder;
	struct lookups *lookups;
	/* NULL without a cache: */
	char *cache;
	struct copies *copies;
};

/* The first step, before the family is created. Both may die. */
void recording_prepare(struct recording *recording, const struct record_config *config);
void recording_open(struct recording *recording, const struct record_config *config,
		    const struct kinperf_family *family, char *const *argv);
/*
 * After the last flush: complete the output and the cache. Once an interrupt has come, it dies
 * rather than wait long for an output that takes nothing.
 */
void recording_complete(struct recording *recording);
/* Warn of files that could not be identified or kept. Only the sink is left afterwards. */
void recording_end(struct recording *recording);

#endif
