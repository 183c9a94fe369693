/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of a breakdown for people: which columns it has, and how wide they are. */
#ifndef KINPERF_TOOL_STAT_GRID_H
#define KINPERF_TOOL_STAT_GRID_H

#include "print.h"

#define TIMESTAMP_WIDTH 16
#define INCLUSIVE "inclusive"
/* In place of an event's index. */
#define COLUMN_WALL SIZE_MAX

/* An event's cells. Widths include the gap before them, and 0 leaves a cell out. */
struct column {
	size_t event;
	bool scaled; /* each cell has its own unit */
	int own_width;
	int inclusive_width;
	char *title;
	size_t title_break; /* where its second line begins, or 0 */
};

struct grid {
	const struct printer *printer;
	bool is_tree;
	bool has_broken_titles;
	bool lacks_events; /* for want of room */
	const char *label_title;
	/* These two include the space before a label. */
	int label_room; /* what command lines are cut to */
	int label_width;
	struct column *columns;
	size_t nr_columns;
};

void grid_init(struct grid *grid, const struct printer *printer);
void grid_clear(struct grid *grid);

static inline int column_width(const struct column *column)
{
	return column->own_width + column->inclusive_width;
}

/* Whether the row's own figure is marked as mostly a wait for its children. */
bool grid_marks_cell(const struct grid *grid, const struct column *column, const struct part *row);
/* The caller frees it. */
char *grid_cell(const struct grid *grid, const struct column *column, const struct part *row,
		bool inclusive);

#endif
