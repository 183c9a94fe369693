/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Attaching the trees of all the processes that have a name or a user. The module looks at every
 * process to attach one tree, so the trees are walked here, and attached a process at a time.
 */
#ifndef KINPERF_TOOL_EXPORT_SEARCH_H
#define KINPERF_TOOL_EXPORT_SEARCH_H

#include "roster.h"

/* The caller sets @name or @user, and zeros the rest. */
struct search {
	const char *name;
	uid_t user;
	struct roster roster;
	uint64_t pass;
	size_t next_review; /* an index into the roster */
};

void search_attach(struct search *search, struct kinperf_family *family, struct finding *finding);
/* The name of a process that differs from the wanted one only in its letters' case, or NULL. */
const char *search_similar_name(const struct search *search);

#endif
