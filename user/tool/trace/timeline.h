/* SPDX-License-Identifier: GPL-2.0 */
/* A trace as trace-event JSON, for Perfetto and speedscope: a slice for each task. */
#ifndef KINPERF_TOOL_TRACE_TIMELINE_H
#define KINPERF_TOOL_TRACE_TIMELINE_H

#include "run/run.h"
#include "util/result_file.h"
#include "history.h"

struct timeline;

/* Times are given from @origin. Dies if @path cannot be written. */
struct timeline *timeline_open(const char *path, const char *title, const struct run *run,
			       struct history *history, uint64_t origin);
/* For the caller to publish and flush. */
struct result_file *timeline_file(const struct timeline *timeline);

/* Start the slices of members that have none, at @time. */
void timeline_add_members(struct timeline *timeline, uint64_t time);
void timeline_put_member(struct timeline *timeline, const struct kinperf_member_record *record);
void timeline_put_lost(struct timeline *timeline, uint64_t count, uint64_t time);
/* Give the tree's memory as @rss, from @time on. */
void timeline_put_memory(struct timeline *timeline, uint64_t rss, uint64_t time);
/* End the slices that are open. Returns how many tasks the timeline has. */
uint64_t timeline_finish(struct timeline *timeline);

/* As result_file_close(). */
bool timeline_close(struct timeline *timeline);

#endif
