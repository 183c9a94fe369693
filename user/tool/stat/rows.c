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

	table->ranks_estimates = config_scales(config);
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

/* Without turns, gaps are not kept by task, so each row is marked with the family's share. */
static void fill_plain_figure(struct figure *figure, const struct figure *whole, uint64_t value,
			      uint64_t time_enabled)
{
	*figure = (struct figure){
		.state = whole->state,
		.count.value = value,
		.time_running = time_enabled,
		.time_enabled = time_enabled,
	};
	if (!figure_is_whole(whole))
		figure->time_running =
			(uint64_t)((long double)time_enabled * figure_share(whole) / 100);
}

struct filling {
	const struct sheet *sheet;
	const struct breakdown_table *table;
	bool scale;
};

/* From a row's own or inclusive @counts, or the table's total. */
static void fill_figure(const struct filling *filling, struct figure *figure, size_t index,
			const uint64_t *counts)
{
	const struct selection *selection = filling->sheet->selection;
	const uint64_t time_enabled = counts[kinperf_events_count(selection->family_events)];
	const struct figure *whole = &filling->sheet->whole.figures[index];
	const size_t event = selection->events[index].index;

	/* A family that was switched off has no times to tell that by. */
	if (!filling->table->has_turns || (whole->state != FIGURE_COUNTED && !whole->time_enabled))
		fill_plain_figure(figure, whole, counts[event], time_enabled);
	else
		figure_fill(figure, breakdown_tally(filling->table, counts, event), time_enabled,
			    filling->scale);
}

static void fill_figures(const struct filling *filling, struct figure *figures,
			 const uint64_t *counts, bool lost)
{
	const struct sheet *sheet = filling->sheet;

	for (size_t i = 0; i < sheet->selection->nr_events; i++) {
		const struct selected_event *selected = &sheet->selection->events[i];

		if (selected->source == SOURCE_UNSUPPORTED)
			figures[i].state = FIGURE_NOT_SUPPORTED;
		if (selected->source != SOURCE_FAMILY)
			continue;
		fill_figure(filling, &figures[i], i, counts);
		/* A level is no sum, so the totals cannot tell what the lost records held. */
		if (lost && kinperf_event_is_level(&selected->event))
			figures[i].state = FIGURE_NOT_COUNTED;
	}
}

/* The rows were read a moment later than the family, and must add up to what is shown. */
static void update_whole(const struct filling *filling, struct part *whole)
{
	const struct selection *selection = filling->sheet->selection;

	for (size_t i = 0; i < selection->nr_events; i++) {
		const struct selected_event *selected = &selection->events[i];

		if (selected->source != SOURCE_FAMILY || kinperf_event_is_level(&selected->event))
			continue;
		if (filling->table->has_turns)
			fill_figure(filling, &whole->figures[i], i, filling->table->total);
		else
			whole->figures[i].count.value = filling->table->total[selected->index];
	}
}

void rows_fill(struct sheet *sheet, const struct breakdown_table *table,
	       const struct stat_config *config)
{
	const struct filling filling = { sheet, table, config_scales(config) };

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
		fill_figures(&filling, part->figures, row->own, row->lost);
		if (config->split != SPLIT_TREE)
			continue;
		part->inclusive = xcalloc(sheet->selection->nr_events, sizeof(struct figure));
		fill_figures(&filling, part->inclusive, row->inclusive, row->lost);
	}
	sheet->nr_omitted = table->nr_omitted;
	update_whole(&filling, &sheet->whole);
}
