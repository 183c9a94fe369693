// SPDX-License-Identifier: GPL-2.0
/* Sorts a table's rows, and leaves out the small ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/compare.h"

#include "idle.h"
#include "table.h"

static struct process_times times_of(const struct table *table, const struct node *node)
{
	struct process_times times = {
		.alive = table_extra(table, node, EXTRA_TIME_ALIVE),
		.with_children = node->row.with_children_ns,
		.running = table_extra(table, node, EXTRA_TIME_ENABLED),
	};

	for (size_t i = 0; i < table->width; i++)
		process_times_set_wait(&times, table->kinds[i], node->counts[i]);
	return times;
}

/* The part of a wait during which no other thread of the process was busy, and no child lived. */
static uint64_t idle_time(const struct table *table, const struct node *node, size_t event)
{
	const enum column_kind kind = table->kinds[event];

	if (table->view == BREAKDOWN_THREAD)
		return time_less(node->counts[event], node->row.with_children_ns);
	/* A row by name may have only some of a process's threads. */
	if (table->view == BREAKDOWN_COMM)
		return MIN(node->counts[event],
			   table_extra(table, node,
				       kind == COLUMN_SLEEP ? EXTRA_IDLE_SLEEP :
							      EXTRA_IDLE_OFFCPU));

	const struct process_times times = times_of(table, node);

	return process_times_idle(&times, kind);
}

static uint64_t figure_of(const struct breakdown_table *table, const uint64_t *counts, size_t event)
{
	if (!table->has_turns || !table->ranks_estimates)
		return counts[event];
	return (uint64_t)fminl(tally_estimate(breakdown_tally(table, counts, event)), UINT64_MAX);
}

static void weigh(const struct table *table, struct node *node, size_t key)
{
	if (key == BREAKDOWN_BY_NAME || key == BREAKDOWN_BY_WALL) {
		node->row.weight = key == BREAKDOWN_BY_WALL ? node->row.wall_ns : 0;
		node->inclusive_weight = node->row.weight;
	} else if (table->kinds[key] == COLUMN_SLEEP || table->kinds[key] == COLUMN_OFFCPU) {
		node->row.weight = idle_time(table, node, key);
		node->inclusive_weight += node->row.weight;
		node->parent->inclusive_weight += node->inclusive_weight;
	} else {
		node->row.weight = figure_of(&table->public, node->row.own, key);
		node->inclusive_weight = figure_of(&table->public, node->row.inclusive, key);
	}
}

static int compare_rows(const void *left, const void *right, void *by_own)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	int order = a->row.lost - b->row.lost;

	if (*(const bool *)by_own)
		order = order ?: compare_numbers(b->row.weight, a->row.weight);
	else
		order = order ?: compare_numbers(b->inclusive_weight, a->inclusive_weight);
	order = order ?: strcmp(a->row.name, b->row.name);
	order = order ?: command_line_compare(a->row.command, b->row.command);
	return order ?: compare_numbers(a->row.id, b->row.id);
}

static void rank(struct table *table, size_t key, bool by_own)
{
	for (struct node *node = table->newest; node; node = node->older)
		node->inclusive_weight = 0;
	for (struct node *node = table->newest; node; node = node->older)
		weigh(table, node, key);
	qsort_r(table->sorted, table->nr_nodes, sizeof(struct node *), compare_rows, &by_own);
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
