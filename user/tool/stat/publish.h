/* SPDX-License-Identifier: GPL-2.0 */
/* Where stat's sheets go. */
#ifndef KINPERF_TOOL_STAT_PUBLISH_H
#define KINPERF_TOOL_STAT_PUBLISH_H

#include "util/output.h"
#include "print.h"

/* Start with zeros. */
struct publisher {
	struct printer printer; /* its file is NULL if sheets go nowhere */
	struct output output;
	struct output fallback; /* stderr, once the output has failed */
};

/* Dies if the output cannot be written. Only the first call does anything. */
void publisher_open(struct publisher *publisher, const struct stat_config *config);
/* May stall. Returns false if every place that it could go to has failed. */
bool publish(struct publisher *publisher, const struct sheet *sheet);
/* Likewise, and it drops the reference to @summary. */
void publish_summary(struct publisher *publisher, struct json_object *summary);
/* Returns whether everything went where it was meant to. */
bool publisher_close(struct publisher *publisher);

#endif
