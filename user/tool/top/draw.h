/* SPDX-License-Identifier: GPL-2.0 */
/* Drawing a snapshot: a summary, a line for each event, and a table. */
#ifndef KINPERF_TOOL_TOP_DRAW_H
#define KINPERF_TOOL_TOP_DRAW_H

#include "snapshot.h"

/* What the user has chosen to see. */
struct top_display {
	struct kinperf_events *events;
	char *title; /* escaped */
	enum breakdown_view view;
	size_t sort; /* an event's index, or BREAKDOWN_BY_NAME */
	long first_row; /* top_draw() brings it into range */
	long page_rows; /* as of the last top_draw() */
	bool paused;
	bool help;
};

void top_draw(struct top_display *display, const struct top_snapshot *snapshot);

#endif
