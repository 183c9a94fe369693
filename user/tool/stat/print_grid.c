// SPDX-License-Identifier: GPL-2.0
/* A breakdown for people: a name, and then a column for each event. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"
#include "print.h"

#define TIMESTAMP_WIDTH 16
#define CELL_GAP 2
#define NARROW_SCREEN 80
#define INCLUSIVE "inclusive"

static const char *const label_titles[] = {
	[SPLIT_COMM] = "name",
	[SPLIT_PROCESS] = "process",
	[SPLIT_THREAD] = "thread",
	[SPLIT_TREE] = "program",
};

/* An event's cells. Widths include the gap before them, and 0 leaves a cell out. */
struct column {
	int own_width;
	int inclusive_width;
	char *title;
	size_t title_break; /* where its second line begins, or 0 */
};

struct grid {
	const struct printer *printer;
	bool is_tree;
	bool has_broken_titles;
	bool lacks_events;
	int label_width;
	char **labels; /* for each part, escaped */
	struct column *columns; /* for each event */
};

static char *make_label(const struct grid *grid, const struct part *part)
{
	char *name = text_indented(part->label, part->depth);
	char *text = part->merged < 2 ? xstrdup(name) :
		     grid->is_tree    ? xasprintf("%s x%" PRIu64, name, part->merged) :
					xasprintf("%s (%" PRIu64 " tasks)", name, part->merged);
	char *label = text_for_terminal(text);

	free(text);
	free(name);
	return label;
}

static int total_width(const struct printer *printer, size_t index)
{
	const struct figure *total = &printer->sheet->whole.figures[index];
	char *count = print_table_count(printer, &printer->sheet->selection->events[index],
					total->state, total->count.value);
	const int width = (int)text_width(count);

	free(count);
	return width;
}

/* With no events named, a tree has own counts of the first alone, so that it fits on a screen. */
static struct column make_column(const struct grid *grid, size_t index)
{
	const struct selected_event *selected = &grid->printer->sheet->selection->events[index];
	const char *unit = selected_unit(selected);
	/* No count is wider than the total. */
	const int count_width = total_width(grid->printer, index);
	struct column column = { .title = xasprintf("%s%s%s", selected->name, *unit ? "/" : "",
						    unit) };
	const char *hyphen = strchr(column.title, '-');
	int title_width = (int)text_width(column.title);

	if (!grid->is_tree) {
		column.own_width = MAX(count_width, title_width) + CELL_GAP;
		return column;
	}
	if (!selected->by_default || !index) {
		column.own_width = MAX(count_width, (int)strlen("own")) + CELL_GAP;
	} else if (hyphen) {
		column.title_break = hyphen + 1 - column.title;
		title_width = MAX((int)column.title_break, (int)strlen(hyphen + 1));
	}
	column.inclusive_width = MAX(count_width, (int)strlen(INCLUSIVE)) + CELL_GAP;
	column.inclusive_width =
		MAX(column.inclusive_width, title_width + CELL_GAP - column.own_width);
	return column;
}

static int column_width(const struct column *column)
{
	return column->own_width + column->inclusive_width;
}

static int screen_width(const struct stat_config *config)
{
	struct winsize size = {};

	if (!config->output_path && config->log_fd < 0)
		ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	return MAX(size.ws_col - (config->interval_ns ? TIMESTAMP_WIDTH + 1 : 0), NARROW_SCREEN);
}

/* In a tree, the default hardware events get a column only as far as there is room. */
static void choose_columns(struct grid *grid)
{
	const struct selection *selection = grid->printer->sheet->selection;
	int room = screen_width(grid->printer->config) - grid->label_width;

	for (size_t i = 0; i < selection->nr_events; i++) {
		const struct selected_event *selected = &selection->events[i];
		struct column *column = &grid->columns[i];

		if (selected->source != SOURCE_FAMILY)
			continue;
		*column = make_column(grid, i);
		room -= column_width(column);
		if (room < 0 && grid->is_tree && selected->by_default &&
		    selected->event.type != PERF_TYPE_SOFTWARE) {
			column->own_width = column->inclusive_width = 0;
			grid->lacks_events = true;
		}
		grid->has_broken_titles |= column_width(column) && column->title_break;
	}
}

static void start_heading(const struct grid *grid, bool is_last)
{
	const struct printer *printer = grid->printer;

	if (printer->config->interval_ns)
		fprintf(printer->file, "#%*s", TIMESTAMP_WIDTH - 1, is_last ? "time" : "");
	fprintf(printer->file, " %-*s", grid->label_width - 1,
		is_last ? label_titles[printer->config->split] : "");
}

static void print_titles(const struct grid *grid, bool upper_halves)
{
	FILE *file = grid->printer->file;

	start_heading(grid, !grid->is_tree);
	for (size_t i = 0; i < grid->printer->sheet->selection->nr_events; i++) {
		const struct column *column = &grid->columns[i];

		if (!column_width(column))
			continue;
		if (upper_halves)
			fprintf(file, "%*.*s", column_width(column), (int)column->title_break,
				column->title);
		else
			text_put_terminal(file, column->title + column->title_break,
					  column_width(column));
	}
	fputc('\n', file);
}

static void print_headings(const struct grid *grid)
{
	if (grid->has_broken_titles)
		print_titles(grid, true);
	print_titles(grid, false);
	if (!grid->is_tree)
		return;
	start_heading(grid, true);
	for (size_t i = 0; i < grid->printer->sheet->selection->nr_events; i++) {
		const struct column *column = &grid->columns[i];

		fprintf(grid->printer->file, "%*s%*s", column->own_width,
			column->own_width ? "own" : "", column->inclusive_width,
			column->inclusive_width ? INCLUSIVE : "");
	}
	fputc('\n', grid->printer->file);
}

static void print_cell(const struct printer *printer, size_t index, enum figure_state state,
		       long double count, int width)
{
	if (!width)
		return;

	char *text =
		print_table_count(printer, &printer->sheet->selection->events[index], state, count);

	text_put_terminal(printer->file, text, width);
	free(text);
}

static void print_row(const struct grid *grid, size_t row)
{
	const struct printer *printer = grid->printer;

	if (printer->config->interval_ns)
		print_timestamp(printer);
	fputc(' ', printer->file);
	text_put_terminal(printer->file, grid->labels[row], 1 - grid->label_width);
	for (size_t i = 0; i < printer->sheet->selection->nr_events; i++) {
		const struct figure *figure = &printer->sheet->parts[row].figures[i];
		const struct column *column = &grid->columns[i];

		print_cell(printer, i, figure->state, figure->count.value, column->own_width);
		print_cell(printer, i, figure->state, figure->inclusive, column->inclusive_width);
	}
	fputc('\n', printer->file);
}

void print_grid(const struct printer *printer)
{
	const struct sheet *sheet = printer->sheet;
	struct grid grid = {
		.printer = printer,
		.is_tree = printer->config->split == SPLIT_TREE,
		.label_width = 1 + (int)strlen(label_titles[printer->config->split]),
		.labels = xcalloc(sheet->nr_parts, sizeof(*grid.labels)),
		.columns = xcalloc(sheet->selection->nr_events, sizeof(*grid.columns)),
	};

	for (size_t i = 0; i < sheet->nr_parts; i++) {
		grid.labels[i] = make_label(&grid, &sheet->parts[i]);
		grid.label_width = MAX(grid.label_width, 1 + (int)text_width(grid.labels[i]));
	}
	choose_columns(&grid);
	print_headings(&grid);
	for (size_t i = 0; i < sheet->nr_parts; i++) {
		print_row(&grid, i);
		free(grid.labels[i]);
	}
	if (grid.lacks_events)
		fputs(" (name the other events with -e to give them columns)\n", printer->file);
	fputc('\n', printer->file);
	for (size_t i = 0; i < sheet->selection->nr_events; i++)
		free(grid.columns[i].title);
	free(grid.columns);
	free(grid.labels);
}
