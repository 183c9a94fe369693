// SPDX-License-Identifier: GPL-2.0
/* Keeps, adds up and sorts rows. Nothing recurses, since a chain of processes can be of any depth. */
#include "table.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	return compare_numbers((uintptr_t)a->parent, (uintptr_t)b->parent)	 ?:
		       compare_numbers((uintptr_t)a->owner, (uintptr_t)b->owner) ?:
		       strcmp(a->row.name, b->row.name);
}

static struct node *new_node(const struct table *table, const struct node *key)
{
	struct node *node = xcalloc(1, sizeof(*node) + 2 * table->width * sizeof(uint64_t));

	*node = *key;
	node->row.own = node->counts;
	node->row.inclusive = node->counts + table->width;
	return node;
}

struct table *table_new(size_t width)
{
	struct table *table = xcalloc(1, sizeof(*table));

	table->width = width;
	table->root = new_node(table, &(struct node){});
	table->exited = xcalloc(width, sizeof(*table->exited));
	return table;
}

struct node *table_get_node(struct table *table, struct node *parent, const void *owner,
			    const char name[KINPERF_NAME_SIZE])
{
	struct node key = { .parent = parent, .owner = owner, .older = table->newest };
	struct node **found, *node;

	memcpy(key.row.name, name, sizeof(key.row.name));
	found = tfind(&key, &table->nodes, compare_nodes);
	if (found)
		return *found;
	key.row.depth = parent == table->root ? 0 : parent->row.depth + 1;
	node = new_node(table, &key);
	table->newest = node;
	table->nr_nodes++;
	must_have(tsearch(node, &table->nodes, compare_nodes));
	return node;
}

struct breakdown_table *table_finish(struct table *table)
{
	const size_t width = table->width;
	size_t index = 0;

	table->sorted = xcalloc(table->nr_nodes, sizeof(struct node *));
	table->rows = xcalloc(table->nr_nodes, sizeof(*table->rows));
	for (struct node *node = table->newest; node; node = node->older) {
		for (size_t i = 0; i < width; i++) {
			node->counts[width + i] += node->counts[i];
			node->parent->counts[width + i] += node->counts[width + i];
		}
		table->sorted[index++] = node;
	}
	table->public = (struct breakdown_table){
		.rows = table->rows,
		.nr_rows = table->nr_nodes,
		.total = table->root->row.inclusive,
		.exited = table->exited,
	};
	breakdown_table_sort(&table->public, 0);
	return &table->public;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct breakdown_row *a = &(*(struct node *const *)left)->row;
	const struct breakdown_row *b = &(*(struct node *const *)right)->row;
	const size_t event = *(const size_t *)context;

	if (a->lost != b->lost)
		return a->lost - b->lost;
	if (event != BREAKDOWN_BY_NAME && a->inclusive[event] != b->inclusive[event])
		return compare_numbers(b->inclusive[event], a->inclusive[event]);
	return strcmp(a->name, b->name) ?: compare_numbers(a->id, b->id);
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
	struct breakdown_row *row = whole->rows;

	qsort_r(whole->sorted, whole->nr_nodes, sizeof(struct node *), compare_rows, &event);
	for (size_t i = 0; i < whole->nr_nodes; i++)
		whole->sorted[i]->parent->first_child = NULL;
	for (size_t i = whole->nr_nodes; i--;) {
		struct node *node = whole->sorted[i];

		node->next_sibling = node->parent->first_child;
		node->parent->first_child = node;
	}
	for (const struct node *node = whole->root->first_child; node;
	     node = next_in_preorder(node))
		*row++ = node->row;
}

void breakdown_table_free(struct breakdown_table *table)
{
	struct table *whole = (struct table *)table;

	tdestroy(whole->nodes, free);
	free(whole->root);
	free(whole->exited);
	free(whole->sorted);
	free(whole->rows);
	free(whole);
}
