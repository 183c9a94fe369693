/* SPDX-License-Identifier: GPL-2.0 */
/* --summary: one JSON object with each run's values, and their median and minimum. */
#ifndef KINPERF_TOOL_STAT_SUMMARY_H
#define KINPERF_TOOL_STAT_SUMMARY_H

#include "run/run.h"
#include "sheet.h"

struct json_object;
struct summary;

struct summary *summary_new(const struct stat_config *config, const struct selection *selection);
/* After every run, also one for warming up. It @passed that event's budget, unless that is NULL. */
void summary_note_ending(struct summary *summary, const struct run *run,
			 const struct selected_event *passed);
/* After that, for a run that is measured. */
void summary_add_run(struct summary *summary, const struct sheet *sheet, bool complete);
/* Frees @summary. The caller drops the reference to the result. */
struct json_object *summary_finish(struct summary *summary, int exit_code);

#endif
