/* SPDX-License-Identifier: GPL-2.0 */
/* Reading from /proc what no record will tell: the mappings that a process has already. */
#ifndef KINPERF_TOOL_RECORD_USER_MAPS_H
#define KINPERF_TOOL_RECORD_USER_MAPS_H

#include "perf_data.h"

struct user_maps;

/* @records are the family's. Without MMAP records, /proc is read for each sampled process. */
struct user_maps *user_maps_new(struct perf_data *data, uint32_t records);
void user_maps_free(struct user_maps *maps);

/* Record the names and mappings of the members that the file does not know yet. May die. */
void user_maps_add_members(struct user_maps *maps, struct kinperf_family *family, uint64_t time);
/* Call it for each record that is not a sample, after writing it. */
void user_maps_follow(struct user_maps *maps, const struct perf_event_header *record);

/* Without MMAP records: call the first before writing a sample, and the second now and then. */
void user_maps_cover(struct user_maps *maps, const struct kinperf_sample *sample);
void user_maps_expire(struct user_maps *maps);

/* Warn of processes whose mappings could not be read. */
void user_maps_report(const struct user_maps *maps);

#endif
