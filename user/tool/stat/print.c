// SPDX-License-Identifier: GPL-2.0
#include "print.h"

#include <inttypes.h>

#include "util/clock.h"

#define INTERVALS_A_HEADING 25

typedef void line_fn(const struct printer *printer, const struct line *line);

void print_timestamp(const struct printer *printer)
{
	const uint64_t time = printer->sheet->timestamp;

	fprintf(printer->file, "%6" PRIu64 ".%09" PRIu64, time / NSEC_PER_SEC, time % NSEC_PER_SEC);
}

int print_decimals(const struct selected_event *selected)
{
	return selected_is_in_msec(selected) ? 2 : 0;
}

static void print_part(const struct printer *printer, line_fn *print_line, const struct part *part,
		       size_t index, int cpu)
{
	const struct line line = {
		.part = part,
		.index = index,
		.selected = &printer->sheet->selection->events[index],
		.figure = &part->figures[index],
		.cpu = cpu,
	};

	if (!part->hidden && line.figure->state != FIGURE_ABSENT)
		print_line(printer, &line);
}

/* Whether the parts' figures leave the family's unknown, so that it needs a line beside them. */
static bool needs_whole(const struct stat_config *config, const struct selected_event *selected)
{
	return config_has_breakdown(config) && (config->top || selected->source == SOURCE_TOOL ||
						kinperf_event_is_level(&selected->event));
}

/* By event and then by part, as perf does. */
static void print_lines(const struct printer *printer, line_fn *print_line, bool by_part)
{
	const struct sheet *sheet = printer->sheet;
	const bool by_cpu = printer->config->split == SPLIT_CPU;

	for (size_t index = 0; index < sheet->selection->nr_events; index++) {
		const struct selected_event *selected = &sheet->selection->events[index];
		const bool in_block = printer->config->format == FORMAT_TABLE && selected->in_block;

		if ((!by_part || needs_whole(printer->config, selected)) && !in_block)
			print_part(printer, print_line, &sheet->whole, index, -1);
		for (size_t i = 0; by_part && i < sheet->nr_parts; i++)
			print_part(printer, print_line, &sheet->parts[i], index,
				   by_cpu && !sheet->parts[i].label ? (int)i : -1);
	}
}

static void print_table(const struct printer *printer)
{
	const struct stat_config *config = printer->config;

	if (!config->interval_ns)
		print_table_title(printer);
	if (config_has_breakdown(config))
		print_grid(printer);
	else if (config->interval_ns && printer->nr_printed % INTERVALS_A_HEADING == 0)
		print_table_heading(printer);
	print_lines(printer, print_table_line, config->split == SPLIT_CPU);
	if (config->resources)
		print_block(printer);
	if (!config->interval_ns)
		print_table_footer(printer);
	else if (config_has_breakdown(config) || config->resources)
		fputc('\n', printer->file);
}

void print_sheet(struct printer *printer, const struct sheet *sheet)
{
	const struct stat_config *config = printer->config;

	printer->sheet = sheet;
	if (config->format == FORMAT_TABLE)
		print_table(printer);
	else
		print_lines(printer,
			    config->format == FORMAT_CSV ? print_csv_line : print_json_line,
			    config->split != SPLIT_NONE);
	printer->sheet = NULL;
	printer->nr_printed++;
}
