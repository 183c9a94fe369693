// SPDX-License-Identifier: GPL-2.0
/* Groups a ledger into rows: stints by name, command or place in the tree, and tasks by who they are. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/compare.h"
#include "ledger.h"
#include "table.h"

/* The row of the tree that a program was merged into. */
struct placement {
	const struct program *program;
	struct node *node;
	struct placement *child; /* the way back down, while @node is not known */
};

/* A row that has a program's rss already. */
struct residence {
	const struct node *node;
	const struct program *program;
};

struct builder {
	struct table *table;
	enum breakdown_view view;
	enum breakdown_span span;
	struct life period; /* the span's */
	struct wall_batch lives;
	/* For tsearch() */
	void *placements;
	void *residences;
};

static void add_life(struct builder *builder, struct node *node, struct life life)
{
	wall_batch_add(&builder->lives, &node->wall, life, builder->period);
}

static int compare_placements(const void *left, const void *right)
{
	const struct placement *a = left, *b = right;

	return compare_numbers((uintptr_t)a->program, (uintptr_t)b->program);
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
			node = table_get_node(builder->table, node, NULL, program->name,
					      program->invocation.line);
			add_life(builder, node,
				 (struct life){ program->start, program->process->life.end });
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

static int compare_residences(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct residence));
}

static bool is_new_resident(struct builder *builder, const struct node *node,
			    const struct program *program)
{
	struct residence *residence = xcalloc(1, sizeof(*residence)), **slot;

	*residence = (struct residence){ node, program };
	slot = must_have(tsearch(residence, &builder->residences, compare_residences));
	if (*slot == residence)
		return true;
	free(residence);
	return false;
}

static void add_levels(struct builder *builder, struct node *node, const struct ledger_stint *stint)
{
	struct levels levels = stint->program->levels;

	if (stint->over || !levels.rss || !is_new_resident(builder, node, stint->program))
		levels.rss = 0;
	table_add_levels(builder->table, node, levels);
}

static struct node *top_row(const struct builder *builder, const void *owner, const char *name,
			    struct command_line *command)
{
	return table_get_node(builder->table, builder->table->root, owner, name, command);
}

static struct node *group_row(const struct builder *builder, const char *name,
			      struct command_line *command)
{
	return top_row(builder, command, name, command);
}

static void add_stint(struct builder *builder, const struct ledger_stint *stint)
{
	const struct program *program = stint->program;
	struct node *node;

	if (is_before_span(builder, stint->past))
		return;
	if (builder->view == BREAKDOWN_TREE) {
		node = place_in_tree(builder, program);
	} else {
		node = builder->view == BREAKDOWN_COMMAND ?
			       group_row(builder, program->name, program->invocation.line) :
			       group_row(builder, stint->name, NULL);
		node->row.merged += !stint->is_launch;
		add_life(builder, node, stint->life);
	}
	node->row.living += !stint->over;
	add_counts(builder, node, &stint->counts);
	add_levels(builder, node, stint);
}

static void add_forgotten(const struct builder *builder, const struct ledger_name *entry)
{
	const bool is_recent = builder->span == BREAKDOWN_INTERVAL;
	struct node *node;

	if (is_before_span(builder, entry->past))
		return;
	node = group_row(builder, entry->name, entry->command);
	node->row.merged += entry->nr_tasks - (is_recent ? entry->nr_past_tasks : 0);
	node->wall = is_recent ? entry->recent_wall : entry->wall;
	add_counts(builder, node, &entry->counts);
	table_add_levels(builder->table, node,
			 (struct levels){ .peak = is_recent ? entry->recent_peak : entry->peak });
}

static void add_stints(struct builder *builder, const struct ledger *ledger)
{
	for (const struct ledger_task *task = ledger->tasks; task; task = task->next)
		add_stint(builder, task->stint);
	for (const struct ledger_stint *stint = ledger->earlier_stints; stint; stint = stint->next)
		add_stint(builder, stint);
	for (const struct ledger_name *entry = ledger->names; entry; entry = entry->next)
		add_forgotten(builder, entry);
}

static void add_task(struct builder *builder, const struct ledger_task *task)
{
	const struct ledger_stint *stint = task->stint;
	const struct program *program = stint->program;
	const struct process *process = program->process;
	const bool by_thread = builder->view == BREAKDOWN_THREAD;
	const struct life life = by_thread ? task->life : process->life;
	struct node *node;

	if (is_before_span(builder, stint->past))
		return;
	node = by_thread ? top_row(builder, task, stint->name, program->invocation.line) :
			   top_row(builder, process, process->name,
				   process->last ? process->last->invocation.line : NULL);
	node->row.id = by_thread ? task->tid : program->pid;
	if (!node->row.merged++)
		add_life(builder, node, life);
	node->row.living += !stint->over;
	add_counts(builder, node, &task->counts);
	add_levels(builder, node, stint);
	table_add_levels(builder->table, node, (struct levels){ .peak = process->earlier_peak });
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
	node = top_row(builder, &ledger->lost, name, NULL);
	node->row.lost = true;
	add_counts(builder, node, &ledger->lost);
}

/* A program that an exec ended is not gone in this sense, as long as its task lives. */
static void find_exited_part(const struct builder *builder, const struct ledger *ledger)
{
	const struct table *table = builder->table;

	for (size_t i = 0; i < table->width; i++)
		table->exited[i] = !column_is_level(table->kinds[i]) ? table->public.total[i] : 0;
	for (const struct ledger_task *task = ledger->tasks; task; task = task->next)
		for (size_t i = 0; !task->stint->over && i < table->width; i++)
			table->exited[i] -= in_span(builder, &task->counts, i);
}

struct breakdown_table *breakdown_table_new(const struct breakdown *breakdown,
					    enum breakdown_view view, enum breakdown_span span)
{
	const struct ledger *ledger = breakdown_ledger(breakdown);
	struct builder builder = {
		.table = table_new(ledger->nr_events, ledger->width, ledger->kinds),
		.view = view,
		.span = span,
		.period = span == BREAKDOWN_INTERVAL ? ledger_interval(ledger) : ledger->run,
	};
	struct breakdown_table *table;

	builder.table->view = view;
	if (view == BREAKDOWN_PROCESS || view == BREAKDOWN_THREAD)
		for (const struct ledger_task *task = ledger->tasks; task; task = task->next)
			add_task(&builder, task);
	else
		add_stints(&builder, ledger);
	add_lost(&builder, ledger);
	wall_batch_finish(&builder.lives);
	tdestroy(builder.placements, free);
	tdestroy(builder.residences, free);
	table = table_finish(builder.table, ledger->family_levels);
	find_exited_part(&builder, ledger);
	return table;
}
