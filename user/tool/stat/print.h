/* SPDX-License-Identifier: GPL-2.0 */
/* Sheets in each of stat's formats. */
#ifndef KINPERF_TOOL_STAT_PRINT_H
#define KINPERF_TOOL_STAT_PRINT_H

#include <stdio.h>

#include "util/units.h"
#include "sheet.h"

/* Among the parts, the name for a figure of the whole family, such as duration_time. */
#define WHOLE_LABEL "(all)"

struct printer {
	FILE *file;
	int fd; /* behind it */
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
	int cpu; /* -1 unless the part is one */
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
/* The error of a mean, and how much of the truth the count holds. The caller frees it. */
char *print_table_remarks(const struct printer *printer, const struct line *line);
/* The start of a line, up to where the event's name goes. */
void print_table_start(const struct printer *printer, const struct line *line, bool scaled);
/* A count as the table shows it, or why there is none. The caller frees it. */
char *print_table_count(const struct printer *printer, const struct selected_event *selected,
			enum figure_state state, long double count);
/* That count's unit, which may be its PMU's. */
const char *print_table_unit(const struct selected_event *selected);

/* A time or a size, with a unit that suits it. */
struct scaled print_scaled(const struct selected_event *selected, enum figure_state state,
			   long double count);

/* The family's figures for --resources. */
void print_block(const struct printer *printer);
/* A breakdown, with a row for each part and a column for each event. */
void print_grid(const struct printer *printer);

#endif
