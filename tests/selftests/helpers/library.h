/* SPDX-License-Identifier: GPL-2.0 */
/* A family through libkinperf, for the tests that link it. These calls must succeed. */
#ifndef HELPERS_LIBRARY_H
#define HELPERS_LIBRARY_H

#include <libkinperf.h>

#include "test.h"

#define OPEN(events, ...) open_family(events, (struct kinperf_options){ __VA_ARGS__ })

static inline struct kinperf_family *open_family(const char *events, struct kinperf_options options)
{
	struct kinperf_family *family;
	struct kinperf_error error;

	options.size = sizeof(options);
	family = kinperf_open(events, &options, &error);
	if (!family)
		printf("# %s\n", error.message);
	must(family);
	return family;
}

static inline void attach(struct kinperf_family *family, const struct child *child)
{
	must(!kinperf_attach(family, child->pid, KINPERF_SCOPE_TREE, NULL, NULL));
}

static inline __u64 read_first(struct kinperf_family *family)
{
	struct kinperf_total totals[MAX_EVENTS];

	must(!kinperf_read(family, totals, NULL));
	return totals[0].value;
}

static inline __u64 mapped_first(const struct kinperf_family *family)
{
	struct kinperf_total totals[MAX_EVENTS];

	must(!kinperf_read_mapped(family, totals, NULL));
	return totals[0].value;
}

#endif
