/* SPDX-License-Identifier: GPL-2.0 */
/* Where records go: a perf.data or a pipe, compressed or not. Writing may block for ever. */
#ifndef KINPERF_TOOL_RECORD_SINK_H
#define KINPERF_TOOL_RECORD_SINK_H

#include "perf_features.h"

struct sink;

/*
 * "-" is standard output, which then leads to standard error for a COMMAND. Dies if @path cannot
 * be written. @origin must outlive the sink.
 */
struct sink *sink_open(const char *path, const struct perf_origin *origin);
/* A file takes its name once there is something to record. */
void sink_publish(struct sink *sink);

/* From one thread: whole records, at most RESULT_FILE_MAX_ENTRY bytes of them. */
void sink_write(struct sink *sink, const void *records, size_t size);
/* Make it readable as it stands. */
void sink_end_round(struct sink *sink);

/* From any thread. */
bool sink_has_failed(const struct sink *sink);
uint64_t sink_size(const struct sink *sink);
const char *sink_name(const struct sink *sink);

/* Add what follows the records. */
void sink_finish(struct sink *sink, struct perf_outcome outcome);
/* Free it. If anything was lost, say so on stderr and return false. */
bool sink_close(struct sink *sink);

#endif
