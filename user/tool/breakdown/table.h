/* SPDX-License-Identifier: GPL-2.0 */
/* A table's rows, as a tree under one root. In all views but one, that tree is flat. */
#ifndef KINPERF_TOOL_BREAKDOWN_TABLE_H
#define KINPERF_TOOL_BREAKDOWN_TABLE_H

#include "breakdown.h"

/* A row. Its parent, its name and its owner tell it from the others. */
struct node {
	struct breakdown_row row;
	const void *owner; /* the ledger's task or process, in those views; only ever compared */
	struct node *parent;
	struct node *older; /* the one made before it, so a parent comes after its children */
	struct node *first_child;
	struct node *next_sibling;
	uint64_t counts[]; /* own, then inclusive */
};

struct table {
	struct breakdown_table public;
	size_t width;
	size_t nr_nodes;
	struct node *root; /* its inclusive counts are the total */
	uint64_t *exited;
	void *nodes; /* for tsearch() */
	struct node *newest;
	struct node **sorted;
	struct breakdown_row *rows;
};

/* For rows of @width counts. */
struct table *table_new(size_t width);
/* The row with this parent, owner and name, which is added if it is new. */
struct node *table_get_node(struct table *table, struct node *parent, const void *owner,
			    const char name[KINPERF_NAME_SIZE]);
/* Once every row has its own counts: add them up, and sort. */
struct breakdown_table *table_finish(struct table *table);

#endif
