// SPDX-License-Identifier: GPL-2.0
#include "rows.h"

#include "util/alloc.h"
#include "util/message.h"

static const enum breakdown_view views[] = {
	[SPLIT_COMM] = BREAKDOWN_COMM,	     [SPLIT_COMMAND] = BREAKDOWN_COMMAND,
	[SPLIT_PROCESS] = BREAKDOWN_PROCESS, [SPLIT_THREAD] = BREAKDOWN_THREAD,
	[SPLIT_TREE] = BREAKDOWN_TREE,
};

/* -x has no field for a command line, unless that is the row's name. */
static bool wants_commands(const struct stat_config *config)
{
	if (config->split == SPLIT_PROCESS || config->split == SPLIT_TREE)
		return !config->no_argv && config->format != FORMAT_CSV;
	return config->split == SPLIT_COMMAND;
}

void rows_shape_family(const struct stat_config *config, struct kinperf_options *options)
{
	if (wants_commands(config) && !breakdown_ask_for_commands(options) &&
	    config->split == SPLIT_COMMAND)
		die("the loaded module is too old to give command lines; load this release's module, or use --per-comm");
	breakdown_configure(options, config_splits_by_name(config) || config->split == SPLIT_TREE);
}

static enum breakdown_keep what_to_keep(const struct stat_config *config)
{
	if (config->split == SPLIT_COMM)
		return BREAKDOWN_KEEP_NAMES;
	if (config->interval_ns)
		return BREAKDOWN_KEEP_INTERVAL;
	return config->split == SPLIT_COMMAND ? BREAKDOWN_KEEP_COMMANDS : BREAKDOWN_KEEP_ALL;
}

struct breakdown *rows_new_breakdown(const struct stat_config *config, const struct run *run)
{
	return breakdown_new(run, what_to_keep(config));
}

static size_t sort_key(const struct selection *selection)
{
	if (selection->sort == SORT_BY_WALL)
		return BREAKDOWN_BY_WALL;
	/* With no event to show, the family's only one is task-clock. */
	return selection->sort == SORT_BY_NOTHING ? 0 : selection->events[selection->sort].index;
}

struct breakdown_table *rows_take(const struct breakdown *breakdown,
				  const struct stat_config *config,
				  const struct selection *selection)
{
	struct breakdown_table *table =
		breakdown_table_new(breakdown, views[config->split],
				    config->interval_ns ? BREAKDOWN_INTERVAL : BREAKDOWN_RUN);

	/* Rows that may yet be averaged are left to average_finish(). */
	if (config->top && (config->interval_ns || !config_splits_by_name(config)))
		breakdown_table_keep_top(table, sort_key(selection), config->top);
	else
		breakdown_table_sort(table, sort_key(selection));
	return table;
}

static char *name_row(const struct breakdown_row *row, const struct stat_config *config)
{
	if (config->split == SPLIT_COMMAND && row->command)
		return command_line_text(row->command);
	return row->id ? xasprintf("%s-%u", row->name, row->id) : xstrdup(row->name);
}

static void fill_figures(const struct sheet *sheet, struct part *part,
			 const struct breakdown_row *row)
{
	const struct selection *selection = sheet->selection;
	const uint64_t time_enabled = row->own[kinperf_events_count(selection->family_events)];

	for (size_t i = 0; i < selection->nr_events; i++) {
		const struct selected_event *selected = &selection->events[i];
		const struct figure *whole = &sheet->whole.figures[i];
		struct figure *figure = &part->figures[i];

		if (selected->source != SOURCE_TOOL)
			figure->state = whole->state;
		if (selected->source != SOURCE_FAMILY)
			continue;
		/* A level is no sum, so the totals cannot tell what the lost records held. */
		if (row->lost && kinperf_event_is_level(&selected->event))
			figure->state = FIGURE_NOT_COUNTED;
		figure->count.value = row->own[selected->index];
		figure->inclusive = row->inclusive[selected->index];
		figure->time_enabled = time_enabled;
		/* Gaps are not kept by task, so each row is marked with the family's share. */
		figure->time_running =
			(uint64_t)((long double)time_enabled * figure_share(whole) / 100);
		if (figure_is_whole(whole))
			figure->time_running = time_enabled;
	}
}

void rows_fill(struct sheet *sheet, const struct breakdown_table *table,
	       const struct stat_config *config)
{
	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct breakdown_row *row = &table->rows[i];
		struct part *part = &sheet->parts[i];

		part->label = name_row(row, config);
		part->command = command_line_get(row->command);
		part->lost = row->lost;
		part->depth = row->depth;
		part->merged.value = row->merged;
		part->wall.value = row->wall_ns;
		part->with_children.value = row->with_children_ns;
		part->weight.value = row->weight;
		fill_figures(sheet, part, row);
	}
	sheet->nr_omitted = table->nr_omitted;

	/* The rows were read a moment later than the family, and must add up to what is shown. */
	for (size_t i = 0; i < sheet->selection->nr_events; i++) {
		const struct selected_event *selected = &sheet->selection->events[i];

		if (selected->source == SOURCE_FAMILY && !kinperf_event_is_level(&selected->event))
			sheet->whole.figures[i].count.value = table->total[selected->index];
	}
}
