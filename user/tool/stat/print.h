/* SPDX-License-Identifier: GPL-2.0 */
/* Sheets in each of stat's formats. */
#ifndef KINPERF_TOOL_STAT_PRINT_H
#define KINPERF_TOOL_STAT_PRINT_H

#include <stdio.h>

#include "sheet.h"

struct printer {
	FILE *file;
	const struct stat_config *config;
	const struct sheet *sheet;
	uint64_t nr_printed; /* sheets before this one */
};

/* One line of perf's: an event's figure for one part. */
struct line {
	const struct part *part;
	size_t index;
	const struct selected_event *selected;
	const struct figure *figure;
	int cpu; /* -1 without -A */
};

void print_sheet(struct printer *printer, const struct sheet *sheet);

/* Between the formats' files. */

void print_timestamp(const struct printer *printer);
int print_decimals(const struct selected_event *selected);

void print_csv_line(const struct printer *printer, const struct line *line);
void print_json_line(const struct printer *printer, const struct line *line);

void print_table_line(const struct printer *printer, const struct line *line);
void print_table_title(const struct printer *printer);
void print_table_heading(const struct printer *printer);
void print_table_footer(const struct printer *printer);
/* A count as the table shows it, or why there is none. The caller frees it. */
char *print_table_count(const struct printer *printer, const struct selected_event *selected,
			enum figure_state state, long double count);

/* A breakdown, with a row for each part and a column for each event. */
void print_grid(const struct printer *printer);

#endif
