/* SPDX-License-Identifier: GPL-2.0 */
/* A wait is sampled when it ends, so those that outlast the recording have to be asked for. */
#ifndef KINPERF_TOOL_RECORD_WAITS_H
#define KINPERF_TOOL_RECORD_WAITS_H

#include "sink.h"

/*
 * Sample the waits that are under way, while the family is still enabled. Another thread must read
 * the rings meanwhile, unless @sink has failed. It gives up with a warning if they stay full.
 */
void waits_sample_unfinished(struct kinperf_family *family, const struct sink *sink);

#endif
