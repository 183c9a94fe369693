/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the terminal for top, keeping other output off it meanwhile, and giving it back. */
#ifndef KINPERF_TOOL_TOP_TERMINAL_H
#define KINPERF_TOOL_TOP_TERMINAL_H

/*
 * Start curses, or die, and return the fd that keys come from. Until the terminal is given back,
 * what this process and its children would have written to it is held.
 */
int top_terminal_take(void);
/* Restore it and print what was held. Also runs at exit. */
void top_terminal_give_back(void);
void top_terminal_resize(void);
/* Drop held output that is too old to be printed. */
void top_terminal_trim(void);

#endif
