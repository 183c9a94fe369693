/* SPDX-License-Identifier: GPL-2.0 */
/* A table's rows, as a tree under one root. In all views but one, that tree is flat. */
#ifndef KINPERF_TOOL_BREAKDOWN_TABLE_H
#define KINPERF_TOOL_BREAKDOWN_TABLE_H

#include "breakdown.h"
#include "columns.h"
#include "wall.h"

/* A row. Its parent and its owner tell it from the others, or with no owner its name and command. */
struct node {
	struct breakdown_row row;
	const void *owner; /* a task, process or command line, in those views; only ever compared */
	bool is_omitted;
	uint64_t inclusive_weight;
	struct wall wall;
	struct node *parent;
	struct node *older; /* the one made before it, so a parent comes after its children */
	struct node *first_child;
	struct node *next_sibling;
	uint64_t counts[]; /* own, then inclusive */
};

struct table {
	struct breakdown_table public;
	size_t nr_events;
	size_t width;
	enum column_kind *kinds;
	enum breakdown_view view;
	size_t nr_nodes;
	struct node *root; /* its inclusive counts are the total */
	uint64_t *exited;
	uint64_t *omitted;
	void *nodes; /* for tsearch() */
	struct node *newest;
	struct node **sorted;
	struct breakdown_row *rows;
};

static inline uint64_t table_extra(const struct table *table, const struct node *node,
				   enum extra_column column)
{
	return node->counts[table->nr_events + column];
}

/* For rows of @width counts, of which the first @nr_events are the events'. */
struct table *table_new(size_t nr_events, size_t width, const enum column_kind *kinds);
/* The row of that description, which is added if it is new. */
struct node *table_get_node(struct table *table, struct node *parent, const void *owner,
			    const char name[KINPERF_NAME_SIZE], struct command_line *command);
/* Add the rss to a row's own, and raise its peak. */
void table_add_levels(const struct table *table, struct node *node, struct levels levels);
/* Once every row has its own counts: add them up, and sort. @levels has the totals of levels. */
struct breakdown_table *table_finish(struct table *table, const uint64_t *levels);

#endif
