// SPDX-License-Identifier: GPL-2.0
/* A breakdown for people. Names come last, so that a deep tree leaves the columns straight. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/text.h"
#include "print.h"

#define TIMESTAMP_WIDTH 16
#define MIN_CELL_WIDTH 9
#define CELL_GAP 2
#define INDENT 2

static const char *const label_titles[] = {
	[SPLIT_COMM] = "name",
	[SPLIT_PROCESS] = "process",
	[SPLIT_THREAD] = "thread",
	[SPLIT_TREE] = "process",
};

/* In a tree, each event has a cell for its own count and one for the inclusive. */
static int cells_an_event(const struct printer *printer)
{
	return printer->config->split == SPLIT_TREE ? 2 : 1;
}

static char *event_title(const struct selected_event *selected)
{
	const char *unit = selected_unit(selected);

	return xasprintf("%s%s%s", selected->name, *unit ? "/" : "", unit);
}

/* No count is wider than the total. 0 leaves the event out. */
static int cell_width(const struct printer *printer, size_t index)
{
	const struct selected_event *selected = &printer->sheet->selection->events[index];
	const struct figure *total = &printer->sheet->whole.figures[index];

	if (selected->source != SOURCE_FAMILY)
		return 0;

	char *count = print_table_count(printer, selected, total->state, total->count.value);
	char *title = event_title(selected);
	const int count_width = MAX((int)text_width(count), MIN_CELL_WIDTH);
	const int title_width = (int)text_width(title) / cells_an_event(printer);

	free(title);
	free(count);
	return MAX(count_width, title_width) + CELL_GAP;
}

static void start_heading(const struct printer *printer, const char *time_title)
{
	if (printer->config->interval_ns)
		fprintf(printer->file, "#%*s", TIMESTAMP_WIDTH - 1, time_title);
}

static void print_headings(const struct printer *printer, const int *widths)
{
	const struct selection *selection = printer->sheet->selection;

	start_heading(printer, "time");
	for (size_t i = 0; i < selection->nr_events; i++) {
		char *title = event_title(&selection->events[i]);

		if (widths[i])
			text_put_terminal(printer->file, title,
					  widths[i] * cells_an_event(printer));
		free(title);
	}
	if (printer->config->split == SPLIT_TREE) {
		fputc('\n', printer->file);
		start_heading(printer, "");
		for (size_t i = 0; i < selection->nr_events; i++)
			if (widths[i])
				fprintf(printer->file, "%*s%*s", widths[i], "own", widths[i],
					"inclusive");
	}
	fprintf(printer->file, "%*s%s\n", CELL_GAP, "", label_titles[printer->config->split]);
}

static void print_cell(const struct printer *printer, size_t index, enum figure_state state,
		       long double count, int width)
{
	char *text =
		print_table_count(printer, &printer->sheet->selection->events[index], state, count);

	text_put_terminal(printer->file, text, width);
	free(text);
}

static void print_row(const struct printer *printer, const struct part *part, const int *widths)
{
	const enum stat_split split = printer->config->split;

	if (printer->config->interval_ns)
		print_timestamp(printer);
	for (size_t i = 0; i < printer->sheet->selection->nr_events; i++) {
		const struct figure *figure = &part->figures[i];

		if (widths[i])
			print_cell(printer, i, figure->state, figure->count.value, widths[i]);
		if (widths[i] && split == SPLIT_TREE)
			print_cell(printer, i, figure->state, figure->inclusive, widths[i]);
	}
	fprintf(printer->file, "%*s", CELL_GAP + INDENT * (int)part->depth, "");
	text_put_terminal(printer->file, part->label, 0);
	if (part->merged > 1)
		fprintf(printer->file, " (%" PRIu64 " %s)", part->merged,
			split == SPLIT_TREE ? "processes" : "tasks");
	fputc('\n', printer->file);
}

void print_grid(const struct printer *printer)
{
	const struct sheet *sheet = printer->sheet;
	int *widths = xcalloc(sheet->selection->nr_events, sizeof(*widths));

	for (size_t i = 0; i < sheet->selection->nr_events; i++)
		widths[i] = cell_width(printer, i);
	print_headings(printer, widths);
	for (size_t i = 0; i < sheet->nr_parts; i++)
		print_row(printer, &sheet->parts[i], widths);
	fputc('\n', printer->file);
	free(widths);
}
