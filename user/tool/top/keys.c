// SPDX-License-Identifier: GPL-2.0
#include "keys.h"

#include <ctype.h>
#include <curses.h>
#include <limits.h>

static void set_view(struct top_display *display, enum breakdown_view view)
{
	display->view = view;
	display->first_row = 0;
}

/* The columns are the events and then the name, and wrap around. */
static void move_sort(struct top_display *display, bool forward)
{
	const size_t nr_events = kinperf_events_count(display->events);
	size_t column = display->sort == BREAKDOWN_BY_NAME ? nr_events : display->sort;

	column = (column + (forward ? 1 : nr_events)) % (nr_events + 1);
	display->sort = column == nr_events ? BREAKDOWN_BY_NAME : column;
	display->first_row = 0;
}

static void take_scroll_key(struct top_display *display, int key)
{
	if (key == KEY_UP || key == KEY_DOWN)
		display->first_row += key == KEY_UP ? -1 : 1;
	else if (key == KEY_PPAGE || key == KEY_NPAGE)
		display->first_row += key == KEY_PPAGE ? -display->page_rows : display->page_rows;
	else if (key == KEY_HOME || key == KEY_END)
		display->first_row = key == KEY_HOME ? 0 : INT_MAX;
}

static void take_table_key(struct top_display *display, int key)
{
	switch (key) {
	case 't':
		set_view(display, BREAKDOWN_TREE);
		break;
	case 'p':
		set_view(display, BREAKDOWN_PROCESS);
		break;
	case 'r':
		set_view(display, BREAKDOWN_THREAD);
		break;
	case 'n':
		set_view(display, BREAKDOWN_COMM);
		break;
	case '\t':
		set_view(display, (display->view + 1) % TOP_VIEWS);
		break;
	case '<':
	case KEY_LEFT:
		move_sort(display, false);
		break;
	case '>':
	case 's':
	case KEY_RIGHT:
		move_sort(display, true);
		break;
	case ' ':
		display->paused = !display->paused;
		break;
	case '?':
	case 'h':
	case KEY_F(1):
		display->help = true;
		break;
	default:
		take_scroll_key(display, key);
	}
}

bool top_take_key(struct top_display *display, int key)
{
	if (display->help) {
		display->help = false;
		return true;
	}
	if (key == 'q' || key == 'Q')
		return false;
	take_table_key(display, isascii(key) ? tolower(key) : key);
	return true;
}
