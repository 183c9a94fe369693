// SPDX-License-Identifier: GPL-2.0
/* A breakdown for people: a name, and then a column for each event. */
#include <stdlib.h>

#include "util/message.h"
#include "util/text.h"
#include "grid.h"
#include "label.h"

#define for_each_column(column, grid)                       \
	for (const struct column *column = (grid)->columns; \
	     column < (grid)->columns + (grid)->nr_columns; column++)

static void start_heading(const struct grid *grid, bool is_last)
{
	const struct printer *printer = grid->printer;

	if (printer->config->interval_ns)
		fprintf(printer->file, "#%*s", TIMESTAMP_WIDTH - 1, is_last ? "time" : "");
	fprintf(printer->file, " %-*s", grid->label_width - 1, is_last ? grid->label_title : "");
}

static void print_titles(const struct grid *grid, bool upper_halves)
{
	FILE *file = grid->printer->file;

	start_heading(grid, !grid->is_tree && !upper_halves);
	for_each_column(column, grid) {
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
	for_each_column(column, grid) {
		const char *own = column->event == COLUMN_WALL ? "time" : "own";

		fprintf(grid->printer->file, "%*s%*s", column->own_width,
			column->own_width ? own : "", column->inclusive_width,
			column->inclusive_width ? INCLUSIVE : "");
	}
	fputc('\n', grid->printer->file);
}

static void print_cell(const struct grid *grid, const struct column *column, const struct part *row,
		       bool inclusive)
{
	const int width = inclusive ? column->inclusive_width : column->own_width;

	if (!width)
		return;

	char *text = grid_cell(grid, column, row, inclusive);

	text_put_terminal(grid->printer->file, text, width);
	free(text);
}

/* Returns whether it marked a cell. */
static bool print_row(const struct grid *grid, const struct part *row)
{
	const struct printer *printer = grid->printer;
	char *label = label_new(printer, row, grid->label_room - 1);
	bool marked = false;

	if (printer->config->interval_ns)
		print_timestamp(printer);
	fputc(' ', printer->file);
	text_put_terminal(printer->file, label, 1 - grid->label_width);
	for_each_column(column, grid) {
		print_cell(grid, column, row, false);
		print_cell(grid, column, row, true);
		marked |= column->own_width && grid_marks_cell(grid, column, row);
	}
	fputc('\n', printer->file);
	free(label);
	return marked;
}

void print_grid(const struct printer *printer)
{
	const struct sheet *sheet = printer->sheet;
	FILE *file = printer->file;
	bool marked = false;
	struct grid grid;

	grid_init(&grid, printer);
	print_headings(&grid);
	for (size_t i = 0; i < sheet->nr_parts; i++)
		marked |= print_row(&grid, &sheet->parts[i]);
	if (sheet->nr_omitted)
		fprintf(file, " (and %zu more row%s)\n", sheet->nr_omitted,
			plural(sheet->nr_omitted));
	if (marked)
		fputs(" (* mostly while its children ran; sorting leaves that part out)\n", file);
	if (grid.lacks_events && !printer->config->resources)
		fputs(" (name the other events with -e to give them columns)\n", file);
	fputc('\n', file);
	grid_clear(&grid);
}
