// SPDX-License-Identifier: GPL-2.0
/* Keeps rows, and adds them up. Nothing recurses, since a chain of processes can be of any depth. */
#include "table.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/compare.h"

static int compare_nodes(const void *left, const void *right)
{
	const struct node *a = left, *b = right;
	int order = compare_numbers((uintptr_t)a->parent, (uintptr_t)b->parent);

	order = order ?: compare_numbers((uintptr_t)a->owner, (uintptr_t)b->owner);
	if (order || a->owner)
		return order;
	order = compare_numbers((uintptr_t)a->row.command, (uintptr_t)b->row.command);
	return order ?: strcmp(a->row.name, b->row.name);
}

static struct node *new_node(const struct table *table, const struct node *key)
{
	struct node *node = xcalloc(1, sizeof(*node) + 2 * table->width * sizeof(uint64_t));

	*node = *key;
	node->row.own = node->counts;
	node->row.inclusive = node->counts + table->width;
	return node;
}

struct table *table_new(size_t nr_events, size_t width, const enum column_kind *kinds)
{
	struct table *table = xcalloc(1, sizeof(*table));

	table->nr_events = nr_events;
	table->width = width;
	table->kinds = memcpy(xcalloc(width, sizeof(*kinds)), kinds, width * sizeof(*kinds));
	table->root = new_node(table, &(struct node){});
	table->exited = xcalloc(width, sizeof(*table->exited));
	table->omitted = xcalloc(width, sizeof(*table->omitted));
	return table;
}

struct node *table_get_node(struct table *table, struct node *parent, const void *owner,
			    const char name[KINPERF_NAME_SIZE], struct command_line *command)
{
	struct node key = { .parent = parent, .owner = owner, .older = table->newest };
	struct node **found, *node;

	memcpy(key.row.name, name, sizeof(key.row.name));
	key.row.command = command;
	found = tfind(&key, &table->nodes, compare_nodes);
	if (found)
		return *found;
	key.row.depth = parent == table->root ? 0 : parent->row.depth + 1;
	node = new_node(table, &key);
	command_line_get(command);
	table->newest = node;
	table->nr_nodes++;
	must_have(tsearch(node, &table->nodes, compare_nodes));
	return node;
}

static void combine(uint64_t *into, uint64_t value, enum column_kind kind)
{
	*into = kind == COLUMN_PEAK ? MAX(*into, value) : *into + value;
}

void table_add_levels(const struct table *table, struct node *node, struct levels levels)
{
	for (size_t i = 0; i < table->width; i++) {
		const enum column_kind kind = table->kinds[i];

		if (column_is_level(kind))
			combine(&node->counts[i], kind == COLUMN_RSS ? levels.rss : levels.peak,
				kind);
	}
}

struct breakdown_table *table_finish(struct table *table, const uint64_t *levels)
{
	const size_t width = table->width;
	size_t index = 0;

	table->sorted = xcalloc(table->nr_nodes, sizeof(struct node *));
	table->rows = xcalloc(table->nr_nodes, sizeof(*table->rows));
	for (struct node *node = table->newest; node; node = node->older) {
		for (size_t i = 0; i < width; i++) {
			combine(&node->counts[width + i], node->counts[i], table->kinds[i]);
			combine(&node->parent->counts[width + i], node->counts[width + i],
				table->kinds[i]);
		}
		node->row.wall_ns = node->wall.ns;
		node->row.with_children_ns = table_extra(table, node, EXTRA_TIME_WITH_CHILDREN);
		table->sorted[index++] = node;
	}
	for (size_t i = 0; i < width; i++)
		if (column_is_level(table->kinds[i]))
			table->root->counts[width + i] = levels[i];
	table->public = (struct breakdown_table){
		.rows = table->rows,
		.has_turns = width > table->nr_events + NR_EXTRA_COLUMNS,
		.total = table->root->row.inclusive,
		.exited = table->exited,
		.omitted = table->omitted,
	};
	breakdown_table_sort(&table->public, 0);
	return &table->public;
}

struct tally breakdown_tally(const struct breakdown_table *table, const uint64_t *counts,
			     size_t event)
{
	const size_t nr_events = ((const struct table *)table)->nr_events;

	return (struct tally){
		.value = counts[event],
		.time_running = counts[column_of_time_running(nr_events, event)],
		.turn_time = counts[column_of_turn_time(nr_events, event)],
	};
}

static void free_node(void *node)
{
	command_line_put(((struct node *)node)->row.command);
	free(node);
}

void breakdown_table_free(struct breakdown_table *table)
{
	struct table *whole = (struct table *)table;

	tdestroy(whole->nodes, free_node);
	free(whole->kinds);
	free(whole->omitted);
	free(whole->root);
	free(whole->exited);
	free(whole->sorted);
	free(whole->rows);
	free(whole);
}
