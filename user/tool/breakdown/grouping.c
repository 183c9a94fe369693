// SPDX-License-Identifier: GPL-2.0
/* Groups a ledger into rows: stints by name or by place in the tree, and tasks by who they are. */
#include <search.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "ledger.h"
#include "table.h"

/* The row of the tree that a program was merged into. */
struct placement {
	const struct program *program;
	struct node *node;
	struct placement *child; /* the way back down, while @node is not known */
};

struct builder {
	struct table *table;
	enum breakdown_view view;
	enum breakdown_span span;
	void *placements; /* for tsearch() */
};

static int compare_placements(const void *left, const void *right)
{
	const uintptr_t a = (uintptr_t)((const struct placement *)left)->program;
	const uintptr_t b = (uintptr_t)((const struct placement *)right)->program;

	return (a > b) - (a < b);
}

static struct placement *get_placement(struct builder *builder, const struct program *program)
{
	const struct placement key = { .program = program };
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
static struct node *place_in_tree(struct builder *builder, const struct program *program)
{
	struct node *node = builder->table->root;
	struct placement *unplaced = NULL;

	for (; program && program->is_member; program = program->parent) {
		struct placement *placement = get_placement(builder, program);

		if (placement->node) {
			node = placement->node;
			break;
		}
		placement->child = unplaced;
		unplaced = placement;
	}
	for (; unplaced; unplaced = unplaced->child) {
		program = unplaced->program;
		if (!program_is_launcher(program)) {
			node = table_get_node(builder->table, node, NULL, program->name);
			node->row.id = node->row.merged++ ? 0 : program->pid;
		}
		unplaced->node = node;
	}
	return node;
}

static uint64_t in_span(const struct builder *builder, const struct ledger_counts *counts, size_t i)
{
	return counts->now[i] - (builder->span == BREAKDOWN_INTERVAL ? counts->before[i] : 0);
}

static bool is_before_span(const struct builder *builder, bool past)
{
	return builder->span == BREAKDOWN_INTERVAL && past;
}

static void add_counts(const struct builder *builder, struct node *node,
		       const struct ledger_counts *counts)
{
	for (size_t i = 0; i < builder->table->width; i++)
		node->counts[i] += in_span(builder, counts, i);
}

static struct node *top_row(const struct builder *builder, const void *owner, const char *name)
{
	return table_get_node(builder->table, builder->table->root, owner, name);
}

static void add_stint(struct builder *builder, const struct ledger_stint *stint)
{
	struct node *node;

	if (is_before_span(builder, stint->past))
		return;
	if (builder->view == BREAKDOWN_TREE) {
		node = place_in_tree(builder, stint->program);
	} else {
		node = top_row(builder, NULL, stint->name);
		node->row.merged += !stint->is_launch;
	}
	node->row.living += !stint->over;
	add_counts(builder, node, &stint->counts);
}

static void add_stints(struct builder *builder, const struct ledger *ledger)
{
	for (const struct ledger_task *task = ledger->tasks; task; task = task->next)
		add_stint(builder, task->stint);
	for (const struct ledger_stint *stint = ledger->earlier_stints; stint; stint = stint->next)
		add_stint(builder, stint);
	for (const struct ledger_name *entry = ledger->names; entry; entry = entry->next) {
		struct node *node;

		if (is_before_span(builder, entry->past))
			continue;
		node = top_row(builder, NULL, entry->name);
		node->row.merged +=
			entry->nr_tasks -
			(builder->span == BREAKDOWN_INTERVAL ? entry->nr_past_tasks : 0);
		add_counts(builder, node, &entry->counts);
	}
}

static void add_tasks(const struct builder *builder, const struct ledger *ledger)
{
	for (const struct ledger_task *task = ledger->tasks; task; task = task->next) {
		const struct ledger_stint *stint = task->stint;
		const struct process *process = stint->program->process;
		const bool by_thread = builder->view == BREAKDOWN_THREAD;
		struct node *node;

		if (is_before_span(builder, stint->past))
			continue;
		node = by_thread ? top_row(builder, task, stint->name) :
				   top_row(builder, process, process->name);
		node->row.id = by_thread ? task->tid : stint->program->pid;
		node->row.merged++;
		node->row.living += !stint->over;
		add_counts(builder, node, &task->counts);
	}
}

static void add_lost(const struct builder *builder, const struct ledger *ledger)
{
	static const char name[KINPERF_NAME_SIZE] = BREAKDOWN_LOST_NAME;
	struct node *node;
	bool any = false;

	for (size_t i = 0; i < ledger->width; i++)
		any |= in_span(builder, &ledger->lost, i) != 0;
	if (!any)
		return;
	/* With an owner, so that it is not merged with tasks that give themselves this name. */
	node = top_row(builder, &ledger->lost, name);
	node->row.lost = true;
	add_counts(builder, node, &ledger->lost);
}

/* A program that an exec ended is not gone in this sense, as long as its task lives. */
static void find_exited_part(const struct builder *builder, const struct ledger *ledger)
{
	const struct table *table = builder->table;

	for (size_t i = 0; i < table->width; i++)
		table->exited[i] = table->public.total[i];
	for (const struct ledger_task *task = ledger->tasks; task; task = task->next)
		for (size_t i = 0; !task->stint->over && i < table->width; i++)
			table->exited[i] -= in_span(builder, &task->counts, i);
}

struct breakdown_table *breakdown_table_new(const struct breakdown *breakdown,
					    enum breakdown_view view, enum breakdown_span span)
{
	const struct ledger *ledger = breakdown_ledger(breakdown);
	struct builder builder = { .table = table_new(ledger->width), .view = view, .span = span };
	struct breakdown_table *table;

	if (view == BREAKDOWN_TREE || view == BREAKDOWN_COMM)
		add_stints(&builder, ledger);
	else
		add_tasks(&builder, ledger);
	add_lost(&builder, ledger);
	tdestroy(builder.placements, free);
	table = table_finish(builder.table);
	find_exited_part(&builder, ledger);
	return table;
}
