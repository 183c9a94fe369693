/* SPDX-License-Identifier: GPL-2.0 */
/* The Trace Event Format: a JSON file of entries, whose times are in microseconds. */
#ifndef KINPERF_TOOL_TRACE_TRACE_EVENT_H
#define KINPERF_TOOL_TRACE_TRACE_EVENT_H

#include "util/json_output.h"
#include "util/result_file.h"

/* As result_file_open(). */
struct result_file *trace_event_open(const char *path);

/* @phase is the format's letter for the kind of entry. */
struct json_object *trace_event_new(const char *phase, const char *name, uint32_t track,
				    uint64_t timestamp);
/* Append @entry with its @arguments, and drop the references to both. */
void trace_event_put(struct result_file *file, struct json_object *entry,
		     struct json_object *arguments);
/* @kind is "process_name" or "thread_name". */
void trace_event_put_label(struct result_file *file, const char *kind, uint32_t track,
			   const char *label);
/* A viewer draws @value until the counter's next. */
void trace_event_put_counter(struct result_file *file, const char *name, const char *key,
			     uint64_t value, uint64_t timestamp);

#endif
