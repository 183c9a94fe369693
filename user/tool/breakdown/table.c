// SPDX-License-Identifier: GPL-2.0
/*
 * Groups a ledger's tasks into sorted rows. Every view is a tree under one root, and all but one
 * are flat. Nothing recurses, since a chain of processes can be of any depth.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "ledger.h"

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
	/* Its own counts are those of exited tasks, and its inclusive the total. */
	struct node *root;
	struct node *newest;
	struct node **sorted;
	struct breakdown_row *rows;
};

/* The row of the tree that a process was merged into. */
struct placement {
	const struct ledger_process *process;
	struct node *node;
	struct placement *child; /* the way back down, while @node is not known */
};

struct builder {
	struct table *table;
	enum breakdown_view view;
	enum breakdown_span span;
	/* For tsearch() */
	void *nodes;
	void *placements;
};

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

static int compare_placements(const void *left, const void *right)
{
	const struct placement *a = left, *b = right;

	return compare_numbers((uintptr_t)a->process, (uintptr_t)b->process);
}

static struct node *new_node(const struct table *table, const struct node *key)
{
	struct node *node = xcalloc(1, sizeof(*node) + 2 * table->width * sizeof(uint64_t));

	*node = *key;
	node->row.own = node->counts;
	node->row.inclusive = node->counts + table->width;
	return node;
}

static struct node *get_node(struct builder *builder, struct node *parent, const void *owner,
			     const char name[KINPERF_NAME_SIZE])
{
	struct table *table = builder->table;
	struct node key = { .parent = parent, .owner = owner, .older = table->newest };
	struct node **found, *node;

	memcpy(key.row.name, name, sizeof(key.row.name));
	found = tfind(&key, &builder->nodes, compare_nodes);
	if (found)
		return *found;
	key.row.depth = parent == table->root ? 0 : parent->row.depth + 1;
	node = new_node(table, &key);
	table->newest = node;
	table->nr_nodes++;
	must_have(tsearch(node, &builder->nodes, compare_nodes));
	return node;
}

static struct placement *get_placement(struct builder *builder,
				       const struct ledger_process *process)
{
	const struct placement key = { .process = process };
	struct placement **found = tfind(&key, &builder->placements, compare_placements);
	struct placement *placement;

	if (found)
		return *found;
	placement = xcalloc(1, sizeof(*placement));
	*placement = key;
	must_have(tsearch(placement, &builder->placements, compare_placements));
	return placement;
}

/* Climb to an ancestor that has a row, then make the rows on the way back down. */
static struct node *place_in_tree(struct builder *builder, const struct ledger_process *process)
{
	struct node *node = builder->table->root;
	struct placement *unplaced = NULL;

	for (; process && process->is_member; process = process->parent) {
		struct placement *placement = get_placement(builder, process);

		if (placement->node) {
			node = placement->node;
			break;
		}
		placement->child = unplaced;
		unplaced = placement;
	}
	for (; unplaced; unplaced = unplaced->child) {
		node = get_node(builder, node, NULL, unplaced->process->name);
		node->row.id = node->row.merged++ ? 0 : unplaced->process->pid;
		unplaced->node = node;
	}
	return node;
}

static struct node *place_task(struct builder *builder, const struct ledger_task *task)
{
	const struct ledger_process *process = task->process;
	struct node *root = builder->table->root, *node;
	uint32_t id = 0;

	switch (builder->view) {
	case BREAKDOWN_TREE:
		return place_in_tree(builder, process);
	case BREAKDOWN_PROCESS:
		node = get_node(builder, root, process, process->name);
		id = process->pid;
		break;
	case BREAKDOWN_THREAD:
		node = get_node(builder, root, task, task->name);
		id = task->tid;
		break;
	default:
		node = get_node(builder, root, NULL, task->name);
	}
	node->row.id = id;
	node->row.merged++;
	return node;
}

static uint64_t in_span(const struct builder *builder, const struct ledger_counts *counts, size_t i)
{
	return counts->now[i] - (builder->span == BREAKDOWN_INTERVAL ? counts->before[i] : 0);
}

static void add_counts(const struct builder *builder, struct node *node,
		       const struct ledger_counts *counts, bool exited)
{
	for (size_t i = 0; i < builder->table->width; i++) {
		node->counts[i] += in_span(builder, counts, i);
		if (exited)
			builder->table->root->counts[i] += in_span(builder, counts, i);
	}
}

static void add_tasks(struct builder *builder, const struct ledger *ledger)
{
	for (const struct ledger_task *task = ledger->tasks; task; task = task->next) {
		struct node *node;

		if (builder->span == BREAKDOWN_INTERVAL && task->past)
			continue;
		node = place_task(builder, task);
		node->row.living += !task->gone;
		add_counts(builder, node, &task->counts, task->gone);
	}
}

static void add_forgotten(struct builder *builder, const struct ledger *ledger)
{
	for (const struct ledger_name *entry = ledger->names; entry; entry = entry->next) {
		const uint64_t past = builder->span == BREAKDOWN_INTERVAL ? entry->nr_past_tasks :
									    0;
		struct node *node;

		if (entry->nr_tasks == past)
			continue;
		node = get_node(builder, builder->table->root, NULL, entry->name);
		node->row.merged += entry->nr_tasks - past;
		add_counts(builder, node, &entry->counts, true);
	}
}

static void add_lost(struct builder *builder, const struct ledger *ledger)
{
	static const char name[KINPERF_NAME_SIZE] = BREAKDOWN_LOST_NAME;
	struct node *node;
	bool any = false;

	for (size_t i = 0; i < ledger->width; i++)
		any |= in_span(builder, &ledger->lost, i) != 0;
	if (!any)
		return;
	/* With an owner, so that it is not merged with tasks that give themselves this name. */
	node = get_node(builder, builder->table->root, &ledger->lost, name);
	node->row.lost = true;
	add_counts(builder, node, &ledger->lost, true);
}

static void finish(struct table *table)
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
		.exited = table->root->row.own,
	};
	breakdown_table_sort(&table->public, 0);
}

static void leave_node(void *node)
{
}

struct breakdown_table *breakdown_table_new(const struct breakdown *breakdown,
					    enum breakdown_view view, enum breakdown_span span)
{
	const struct ledger *ledger = breakdown_ledger(breakdown);
	struct table *table = xcalloc(1, sizeof(*table));
	struct builder builder = { .table = table, .view = view, .span = span };

	table->width = ledger->width;
	table->root = new_node(table, &(struct node){});
	add_tasks(&builder, ledger);
	add_forgotten(&builder, ledger);
	add_lost(&builder, ledger);
	finish(table);
	tdestroy(builder.nodes, leave_node);
	tdestroy(builder.placements, free);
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

	while (whole->newest) {
		struct node *node = whole->newest;

		whole->newest = node->older;
		free(node);
	}
	free(whole->root);
	free(whole->sorted);
	free(whole->rows);
	free(whole);
}
