/* SPDX-License-Identifier: GPL-2.0 */
/* What each key does to the display. */
#ifndef KINPERF_TOOL_TOP_KEYS_H
#define KINPERF_TOOL_TOP_KEYS_H

#include "draw.h"

/* @key is from curses' getch(). Returns false if it asks to quit. */
bool top_take_key(struct top_display *display, int key);

#endif
