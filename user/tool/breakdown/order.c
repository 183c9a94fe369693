// SPDX-License-Identifier: GPL-2.0
/* Sorts a table's rows, and leaves out the small ones. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "table.h"

struct ranking {
	const struct table *table;
	size_t key;
	bool by_own;
};

static uint64_t value_of(const struct breakdown_row *row, const struct ranking *ranking)
{
	if (ranking->key == BREAKDOWN_BY_NAME)
		return 0;
	if (ranking->key == BREAKDOWN_BY_WALL)
		return row->wall_ns;

	const uint64_t *counts = ranking->by_own ? row->own : row->inclusive;
	const uint64_t count = counts[ranking->key];

	if (ranking->table->kinds[ranking->key] != COLUMN_SLEEP)
		return count;
	return count - MIN(count, counts[ranking->table->width - 1]);
}

static int compare_rows(const void *left, const void *right, void *ranking)
{
	const struct breakdown_row *a = &(*(struct node *const *)left)->row;
	const struct breakdown_row *b = &(*(struct node *const *)right)->row;
	int order = a->lost - b->lost;

	order = order ?: compare_numbers(value_of(b, ranking), value_of(a, ranking));
	order = order ?: strcmp(a->name, b->name);
	order = order ?: command_line_compare(a->command, b->command);
	return order ?: compare_numbers(a->id, b->id);
}

static void rank(struct table *table, size_t key, bool by_own)
{
	struct ranking ranking = { table, key, by_own };

	qsort_r(table->sorted, table->nr_nodes, sizeof(struct node *), compare_rows, &ranking);
}

static const struct node *next_in_preorder(const struct node *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->next_sibling)
		node = node->parent;
	return node ? node->next_sibling : NULL;
}

void breakdown_table_sort(struct breakdown_table *table, size_t event)
{
	struct table *whole = (struct table *)table;

	rank(whole, event, false);
	for (size_t i = 0; i < whole->nr_nodes; i++)
		whole->sorted[i]->parent->first_child = NULL;
	for (size_t i = whole->nr_nodes; i--;) {
		struct node *node = whole->sorted[i];

		node->next_sibling = node->parent->first_child;
		node->parent->first_child = node;
	}
	table->nr_rows = 0;
	for (const struct node *node = whole->root->first_child; node;
	     node = next_in_preorder(node))
		if (!node->is_omitted)
			whole->rows[table->nr_rows++] = node->row;
	table->nr_omitted = whole->nr_nodes - table->nr_rows;
}

static void add_up_omitted(struct table *table)
{
	memset(table->omitted, 0, table->width * sizeof(*table->omitted));
	for (const struct node *node = table->newest; node; node = node->older) {
		for (size_t i = 0; node->is_omitted && i < table->width; i++) {
			if (!column_is_level(table->kinds[i]))
				table->omitted[i] += node->counts[i];
			else
				table->omitted[i] = MAX(table->omitted[i], node->counts[i]);
		}
	}
}

void breakdown_table_keep_top(struct breakdown_table *table, size_t event, size_t count)
{
	struct table *whole = (struct table *)table;

	/* By inclusive counts, the top of a tree would be its trunk, whoever did the work. */
	rank(whole, event, true);
	for (size_t i = 0; i < whole->nr_nodes; i++)
		whole->sorted[i]->is_omitted = i >= count && !whole->sorted[i]->row.lost;
	for (const struct node *node = whole->newest; node; node = node->older)
		node->parent->is_omitted &= node->is_omitted;
	add_up_omitted(whole);
	breakdown_table_sort(table, event);
}
