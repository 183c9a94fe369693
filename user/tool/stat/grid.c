// SPDX-License-Identifier: GPL-2.0
/*
 * An event that an option names always has a column. The others have one as far as there is room
 * beside the labels, and command lines are then cut to what is left.
 */
#include "grid.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/text.h"
#include "label.h"

#define CELL_GAP 2
#define NARROW_SCREEN 80
#define FILE_WIDTH 100
/* No optional column is worth cutting a command line to less than this. */
#define USEFUL_LABEL_WIDTH 38
#define MIN_LABEL_WIDTH 16

/* Lower ranks get their columns first. */
enum rank {
	RANK_ALWAYS,
	RANK_MAIN,
	RANK_USEFUL,
	RANK_SPARE,
	RANK_NEVER,
};

static const enum rank resource_ranks[NR_RESOURCES] = {
	[RESOURCE_RUNNING] = RANK_ALWAYS,  [RESOURCE_USER] = RANK_NEVER,
	[RESOURCE_SYSTEM] = RANK_NEVER,	   [RESOURCE_QUEUED] = RANK_MAIN,
	[RESOURCE_BLOCKED] = RANK_MAIN,	   [RESOURCE_ASLEEP] = RANK_ALWAYS,
	[RESOURCE_READ] = RANK_SPARE,	   [RESOURCE_WRITTEN] = RANK_SPARE,
	[RESOURCE_DISK_READ] = RANK_NEVER, [RESOURCE_DISK_WRITTEN] = RANK_NEVER,
	[RESOURCE_MEMORY] = RANK_USEFUL,   [RESOURCE_PEAK] = RANK_ALWAYS,
};

static const char *const label_titles[] = {
	[SPLIT_COMM] = "name",	   [SPLIT_COMMAND] = "command", [SPLIT_PROCESS] = "process",
	[SPLIT_THREAD] = "thread", [SPLIT_TREE] = "program",
};

/* NR_RESOURCES if the event is not one of those of --resources. */
static enum resource resource_at(const struct printer *printer, size_t event)
{
	for (enum resource i = 0; printer->config->resources && i < NR_RESOURCES; i++)
		if (printer->sheet->selection->resources[i] == event)
			return i;
	return NR_RESOURCES;
}

static bool shows_commands(const struct stat_config *config)
{
	return config->split != SPLIT_COMM && config->split != SPLIT_THREAD;
}

static enum rank rank_of(const struct printer *printer, size_t event)
{
	const struct stat_config *config = printer->config;
	const struct selection *selection = printer->sheet->selection;

	if (event == COLUMN_WALL)
		return shows_commands(config) || selection->sort == SORT_BY_WALL ? RANK_ALWAYS :
										   RANK_NEVER;

	const struct selected_event *selected = &selection->events[event];
	const enum resource resource = resource_at(printer, event);

	if (selected->source != SOURCE_FAMILY)
		return RANK_NEVER;
	if (!selected->by_default)
		return RANK_ALWAYS;
	if (resource == RESOURCE_MEMORY && !printer->sheet->has_members)
		return RANK_NEVER;
	if (config->resources)
		return resource == NR_RESOURCES ? RANK_NEVER : resource_ranks[resource];
	if (!event || !shows_commands(config))
		return RANK_ALWAYS;
	if (selected->event.type != PERF_TYPE_SOFTWARE)
		return RANK_SPARE;
	return selected->event.config == PERF_COUNT_SW_CPU_MIGRATIONS ? RANK_USEFUL : RANK_MAIN;
}

bool grid_marks_cell(const struct grid *grid, const struct column *column, const struct part *row)
{
	return column->event != COLUMN_WALL &&
	       selected_includes_sleep(&grid->printer->sheet->selection->events[column->event]) &&
	       2 * row->with_children.value > row->figures[column->event].count.value &&
	       row->figures[column->event].count.value > 0;
}

/* It frees @count. Rounding never makes a share 0 or 100. */
static char *add_share(char *count, const struct figure *figure)
{
	const double share = figure_share(figure);

	if (figure->state != FIGURE_COUNTED)
		return count;

	char *mark = share < 1 ? xstrdup("(<1%)") : xasprintf("(%d%%)", (int)share);
	char *text = xasprintf("%s %6s", count, mark);

	free(mark);
	free(count);
	return text;
}

char *grid_cell(const struct grid *grid, const struct column *column, const struct part *row,
		bool inclusive)
{
	if (column->event == COLUMN_WALL)
		return row->lost ? xstrdup("") :
				   scaled_text("", scale_time((double)row->wall.value));

	const struct sheet *sheet = grid->printer->sheet;
	const struct figure *figures = inclusive ? row->inclusive : row->figures;
	const struct figure *figure = &figures[column->event];
	const struct selected_event *selected = &sheet->selection->events[column->event];

	const long double count = figure->count.value;

	if (!column->scaled) {
		char *text = print_table_count(grid->printer, selected, figure->state, count);

		return sheet->whole.figures[column->event].turn_time ? add_share(text, figure) :
								       text;
	}
	return scaled_text(!inclusive && grid_marks_cell(grid, column, row) ? "*" : "",
			   print_scaled(selected, figure->state, count));
}

static int cells_width(const struct grid *grid, const struct column *column, bool inclusive)
{
	const struct sheet *sheet = grid->printer->sheet;
	size_t width = !grid->is_tree ? 0 : inclusive ? strlen(INCLUSIVE) : strlen("own");

	for (size_t i = 0; i < sheet->nr_parts; i++) {
		char *cell = grid_cell(grid, column, &sheet->parts[i], inclusive);

		width = MAX(width, text_width(cell));
		free(cell);
	}
	return (int)width + CELL_GAP;
}

static void give_title(const struct grid *grid, struct column *column)
{
	const enum resource resource = resource_at(grid->printer, column->event);

	if (column->event == COLUMN_WALL || resource != NR_RESOURCES) {
		column->title =
			xstrdup(resource == NR_RESOURCES ? "wall" : resource_word(resource));
		column->scaled = true;
		return;
	}

	const struct selected_event *selected =
		&grid->printer->sheet->selection->events[column->event];
	const char *unit = selected_is_resource(selected) ? "" : print_table_unit(selected);
	const char *hyphen = strchr(selected->name, '-');

	column->title = xasprintf("%s%s%s", selected->name, *unit ? "/" : "", unit);
	column->scaled = selected_is_resource(selected);
	if (hyphen && selected->by_default && column->event &&
	    shows_commands(grid->printer->config))
		column->title_break = hyphen + 1 - selected->name;
}

/* So that a tree fits on a screen, an event that nobody named has only one of its two counts. */
static struct column make_column(const struct grid *grid, size_t event)
{
	const struct selected_event *events = grid->printer->sheet->selection->events;
	const bool is_plain =
		event == COLUMN_WALL ||
		(resource_at(grid->printer, event) != NR_RESOURCES && !events[event].is_typed);
	const bool has_own = !grid->is_tree || is_plain || !event || !events[event].by_default;
	struct column column = { .event = event };

	give_title(grid, &column);
	if (has_own)
		column.own_width = cells_width(grid, &column, false);
	if (grid->is_tree && !is_plain)
		column.inclusive_width = cells_width(grid, &column, true);

	const size_t title_width =
		MAX(column.title_break, text_width(column.title + column.title_break));
	const int lack = MAX((int)title_width + CELL_GAP - column_width(&column), 0);

	if (column.inclusive_width)
		column.inclusive_width += lack;
	else
		column.own_width += lack;
	return column;
}

static int screen_width(const struct printer *printer)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size = {};

	if (ioctl(printer->fd, TIOCGWINSZ, &size) || !size.ws_col)
		size.ws_col = MIN(strtoul(columns ?: "", NULL, 10), USHRT_MAX) ?: FILE_WIDTH;
	return MAX(size.ws_col, NARROW_SCREEN) -
	       (printer->config->interval_ns ? TIMESTAMP_WIDTH : 0);
}

/* Of the widest, when they are given @room. */
static int labels_width(const struct grid *grid, int room)
{
	const struct sheet *sheet = grid->printer->sheet;
	size_t width = strlen(grid->label_title);

	for (size_t i = 0; i < sheet->nr_parts; i++) {
		char *label = label_new(grid->printer, &sheet->parts[i], room - 1);

		width = MAX(width, text_width(label));
		free(label);
	}
	return 1 + (int)width;
}

/* Returns what is left of @room. */
static int add_columns(struct grid *grid, enum rank rank, int room)
{
	for (size_t i = 0; i < grid->nr_columns; i++) {
		const size_t event = i ? i - 1 : COLUMN_WALL;
		struct column *column = &grid->columns[i];

		if (rank_of(grid->printer, event) != rank)
			continue;
		*column = make_column(grid, event);
		if (rank != RANK_ALWAYS && (grid->lacks_events || column_width(column) > room)) {
			column->own_width = column->inclusive_width = 0;
			grid->lacks_events = true;
		}
		room -= column_width(column);
		grid->has_broken_titles |= column_width(column) && column->title_break;
	}
	return room;
}

void grid_init(struct grid *grid, const struct printer *printer)
{
	*grid = (struct grid){
		.printer = printer,
		.is_tree = printer->config->split == SPLIT_TREE,
		.label_title = label_titles[printer->config->split],
		.nr_columns = 1 + printer->sheet->selection->nr_events,
	};
	grid->columns = xcalloc(grid->nr_columns, sizeof(*grid->columns));

	const int reserved = MAX(labels_width(grid, 0),
				 MIN(labels_width(grid, LABEL_WHOLE), USEFUL_LABEL_WIDTH));
	int room = screen_width(printer) - reserved;

	for (enum rank rank = RANK_ALWAYS; rank < RANK_NEVER; rank++)
		room = add_columns(grid, rank, room);
	/* A command line is still worth having when the named events alone overflow the screen. */
	grid->label_room = reserved + room < MIN_LABEL_WIDTH ? reserved : reserved + room;
	grid->label_width = labels_width(grid, grid->label_room);
}

void grid_clear(struct grid *grid)
{
	for (size_t i = 0; i < grid->nr_columns; i++)
		free(grid->columns[i].title);
	free(grid->columns);
}
